name: catalog

# Measures any PyTorch release that the catalog lacks, and proposes its rows in a pull request.
on:
  schedule:
    - cron: "17 5 * * 4"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: catalog

jobs:
  add-releases:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    steps:
      - name: Install what the other steps need
        run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates gh git python3-packaging python3-pip
      - uses: actions/checkout@v7
      - name: Measure the new releases
        run: |
          git config --global --add safe.directory "$PWD"
          ./dev build
          python3 -B scripts/add_release.py
      - name: Propose the change
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: catalog/new-releases
        run: |
          if git diff --quiet; then
            exit 0
          fi
          git config user.name "github-actions[bot]"
          git config user.email "github-actions[bot]@users.noreply.github.com"
          git switch --create "$BRANCH"
          git commit --all --message "Add PyTorch's new releases to the catalog" \
            --message "scripts/add_release.py measured these rows from the real wheels."
          git push --force origin "$BRANCH"
          if [ -z "$(gh pr list --head "$BRANCH" --json number --jq '.[].number')" ]; then
            gh pr create --fill --head "$BRANCH"
          fi
