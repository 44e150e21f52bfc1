name: wheels-pieces

# One build of wheels.yml, as a chain of jobs. Each goes on from the state that the last one packed.
on:
  workflow_call:
    inputs:
      name: { type: string, required: true }
      os: { type: string, required: true }
      options: { type: string, required: true }

permissions:
  contents: read

jobs:
  piece:
    strategy:
      max-parallel: 1
      matrix:
        piece: [1, 2, 3, 4]
    # The image of 2022 has the toolsets that CUDA 10 to 12 take.
    runs-on: ${{ inputs.os == 'windows' && 'windows-2022' || 'ubuntu-24.04' }}
    timeout-minutes: 360
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Make room
        if: inputs.os == 'linux'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - uses: actions/download-artifact@v8
        with:
          name: tool
          path: tool
      - uses: actions/download-artifact@v8
        with:
          pattern: work-${{ inputs.name }}
          merge-multiple: true
          path: work
      - run: scripts/hosted-build piece
        env:
          NAME: ${{ inputs.name }}
          OPTIONS: ${{ inputs.options }}
          MINUTES: 300
          IS_LAST: ${{ matrix.piece == 4 }}
      - uses: actions/upload-artifact@v7
        with:
          name: work-${{ inputs.name }}
          path: work
          overwrite: true
          compression-level: 0
          retention-days: 3
      - uses: actions/upload-artifact@v7
        with:
          name: done-${{ inputs.name }}
          path: done
          if-no-files-found: ignore
          compression-level: 0
