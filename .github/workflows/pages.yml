# Publishes the lessons as live pages. In a fork, first enable workflows on the Actions tab.
# Then choose Settings > Pages > Source > GitHub Actions.
name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency: pages

jobs:
  export:
    runs-on: ubuntu-latest
    env:
      VOOMKIT_CACHE: ${{ github.workspace }}/.voomkit-cache
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/cache@v5 # the datasets and the sliders' frames
        with:
          path: .voomkit-cache
          key: voomkit-${{ github.sha }}
          restore-keys: voomkit-
      - run: pip install --constraint constraints.txt .
      - run: voomkit export site # add --student to leave out the solutions
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  publish:
    needs: export
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
