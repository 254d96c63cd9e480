name: Site
on:
  push:
    branches: [main]
  # A workflow's own pushes start no other workflow.
  workflow_run:
    workflows: [Nightly]
    types: [completed]
permissions:
  contents: read
  pages: write
  id-token: write
concurrency: site
jobs:
  publish:
    runs-on: ubuntu-latest
    environment: github-pages
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install --editable '.[asv]'
      - run: asv publish
      - uses: actions/upload-pages-artifact@v3
        with:
          path: html
      - uses: actions/deploy-pages@v4
