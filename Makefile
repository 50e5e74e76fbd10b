PYTHON ?= python3
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
else
BIN := .venv/bin
endif

.PHONY: install demo test lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

# Tests also need the tools and the extras.
.venv/installed-for-tests: .venv/installed
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[dev,xgboost,catboost,dask,server,pretrained]"
	touch $@

demo: install
	$(BIN)/outsample run examples/penguins.csv --target species --budget 10
	$(BIN)/outsample predict penguins examples/new_penguins.csv

test: .venv/installed-for-tests
	$(BIN)/python -m pytest -n 2 --dist loadgroup

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
