name: Compare with the base
on: pull_request
permissions:
  contents: read
jobs:
  continuous:
    # A fork's code must not run on a lab's machines.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, gpu]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: git branch --force main origin/main
      - run: make setup VENV="$RUNNER_TOOL_CACHE/gpukernels"
      - run: |
          "$RUNNER_TOOL_CACHE/gpukernels/bin/asv" continuous --show-stderr "$BASE" HEAD
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
