PYTHON ?= python3
BIN := .venv/bin
LOWEST_VENV ?= .venv/lowest
# The install leaves compiling to first use, so its results must be kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-lowest lint install

demo: install
	$(BIN)/python run.py -m uq=mcd,ensemble,emcd sampling=none,ros,smote

test: install
	$(BIN)/pytest -n auto --dist worksteal

# The tests with every direct dependency at its lower bound. Use Python 3.11, which has their wheels.
test-lowest:
	$(PYTHON) -m venv $(LOWEST_VENV)
	$(PYTHON) scripts/print_lowest_pins.py >$(LOWEST_VENV)/pins.txt
	$(LOWEST_VENV)/bin/python -m pip install --quiet --no-compile -c $(LOWEST_VENV)/pins.txt -e ".[dev,kaggle]"
	$(LOWEST_VENV)/bin/python -m pytest -n auto --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile -c constraints.txt -e ".[dev]"
	touch $@
