PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/.installed
	$(BIN)/acquest demo --directory "$$(mkdir -p build && mktemp -d build/demo-XXXX)"

test: $(VENV)/.installed-test
	$(BIN)/python -m pytest -n 2

lint: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("acquest needs Python 3.15 or newer. Name one: make PYTHON=python3.15")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

# An editable install compiles no bytecode, and Python caches none under PYTHONDONTWRITEBYTECODE.
COMPILE = $(BIN)/python -m compileall -q src

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(COMPILE)
	@touch $@

$(VENV)/.installed-test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	$(COMPILE)
	@touch $@ $(VENV)/.installed
