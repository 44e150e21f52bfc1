name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  packages:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install what the other steps need
        run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates gh git
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
          generate-run-shell: false
      - name: Build and test the packages
        run: |
          git config --global --add safe.directory "$PWD"
          CI=true ./dev fuzz
          CI=true ./dev test-packages
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist

  start:
    needs: packages
    strategy:
      matrix:
        include:
          - { runner: windows-latest, program: dist/oldflame.exe }
          - { runner: ubuntu-latest, program: dist/oldflame }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      - name: Start the executable that is shipped
        shell: bash
        env:
          PROGRAM: ${{ matrix.program }}
        run: |
          chmod +x "$PROGRAM"
          "$PROGRAM" --version | grep -F "${GITHUB_REF_NAME#v}"
          "$PROGRAM" plan --gpu "GTX 780"

  release:
    needs: start
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      - name: Draft the release
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
