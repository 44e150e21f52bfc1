name: wheels

# Compiles PyTorch for old cards on hosted runners, and publishes it. See docs/build.md.
on:
  schedule:
    - cron: "43 3 * * 6"
  workflow_dispatch:
    inputs:
      card:
        description: Your card, like GTX 780, 3.5 or 10de:1281. Leave it empty for data/hosted-builds.toml.
      system:
        description: The system that it is in
        type: choice
        options: [windows, linux]
      torch:
        description: The release of PyTorch, like 2.3.1. Leave it empty for the best one.
      python:
        description: The version of Python, like 3.11
      with:
        description: Also build these
        default: torchvision
      licence:
        description: I accept NVIDIA's terms for CUDA and cuDNN, which the build fetches
        type: boolean

permissions:
  contents: read

jobs:
  list:
    # The schedule runs only where an owner has accepted NVIDIA's terms with this variable.
    if: github.event_name != 'schedule' || vars.ACCEPT_NVIDIA_LICENCE == 'true'
    runs-on: ubuntu-latest
    container: debian:12
    outputs:
      builds: ${{ steps.list.outputs.builds }}
    steps:
      - name: Install what the other steps need
        run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates gh git python3
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
          generate-run-shell: false
      - name: Build oldflame
        run: |
          git config --global --add safe.directory "$PWD"
          ./dev package
          mkdir tool && cp dist/oldflame dist/oldflame.exe tool
      - id: list
        run: scripts/hosted-build list
        env:
          CARD: ${{ inputs.card }}
          SYSTEM: ${{ inputs.system }}
          TORCH: ${{ inputs.torch }}
          PYTHON: ${{ inputs.python }}
          WITH: ${{ inputs.with }}
          ACCEPTS_NVIDIA_LICENCE: ${{ inputs.licence || vars.ACCEPT_NVIDIA_LICENCE }}
          GH_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@v7
        with:
          name: tool
          path: tool

  build:
    needs: list
    if: needs.list.outputs.builds != '[]'
    strategy:
      fail-fast: false
      matrix:
        build: ${{ fromJSON(needs.list.outputs.builds) }}
    name: ${{ matrix.build.name }}
    uses: ./.github/workflows/wheels-pieces.yml
    with:
      name: ${{ matrix.build.name }}
      os: ${{ matrix.build.os }}
      options: ${{ matrix.build.options }}

  publish:
    needs: [list, build]
    if: ${{ !cancelled() && needs.build.result != 'skipped' }}
    runs-on: ubuntu-latest
    concurrency: wheels-index
    permissions:
      attestations: write
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: tool
          path: tool
      - uses: actions/download-artifact@v8
        with:
          pattern: done-*
          merge-multiple: true
          path: done
      - uses: actions/attest-build-provenance@v4
        with:
          subject-path: done/*/*.whl
      - run: scripts/hosted-build publish
        env:
          GH_TOKEN: ${{ github.token }}
