name: Nightly
on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
permissions:
  contents: write
jobs:
  track:
    strategy:
      fail-fast: false
      matrix:
        # One entry for each lab machine: a label that only its runner has.
        runner: [gpu]
    runs-on: [self-hosted, "${{ matrix.runner }}"]
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
          fetch-depth: 0
      - run: make setup VENV="$RUNNER_TOOL_CACHE/gpukernels"
      - run: |
          "$RUNNER_TOOL_CACHE/gpukernels/bin/gpukernels" track --skip-existing-successful --show-stderr
      - name: Push the results, those of a failed run too
        if: ${{ !cancelled() }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "github-actions[bot]@users.noreply.github.com"
          git add results
          git diff --cached --quiet || git commit -m "Record the nightly run of $RUNNER_NAME"
          for _ in 1 2 3; do git pull --rebase && git push && exit 0; done
          exit 1
