PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The tested versions are pinned where they were tested; other systems may have no wheels of them.
PINS := $(shell $(PYTHON) -c "import sys; (sys.platform, sys.version_info[:2]) == ('linux', (3, 11)) and print('--constraint constraints.txt')")
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check $(PINS)

.PHONY: report lab test lint wheel-check conda-check benchmark

report: $(VENV)/with-base
	$(BIN)/voomkit report --dataset airway --out airway-report

lab: $(VENV)/with-base
	$(BIN)/jupyter lab --allow-root notebooks/00_start.ipynb

test: $(VENV)/with-test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadscope

lint: $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel-check: $(VENV)/with-base
	$(BIN)/python scripts/check_install.py

conda-check:
	$(PYTHON) scripts/check_install.py conda

benchmark: $(VENV)/with-bench
	$(BIN)/python benchmarks/speed.py

$(VENV)/with-base: pyproject.toml constraints.txt
	$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'voomkit needs Python 3.11 or later; try make PYTHON=python3.11')"
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/with-%: $(VENV)/with-base
	$(INSTALL) --editable ".[$*]"
	touch $@
