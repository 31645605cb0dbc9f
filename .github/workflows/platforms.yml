# Installs voomkit on Windows and macOS, makes a report there, and runs the tests that need neither R nor a browser.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python scripts/check_install.py
      - run: pip install --editable ".[test]"
      - run: pytest --numprocesses auto tests/inputs tests/method tests/analysis tests/report tests/test_staging.py
