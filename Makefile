PYTHON ?= python3
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
else
BIN := .venv/bin
endif
EXTRAS := dev,xgboost,catboost,dask,server,pretrained

.PHONY: install demo test lowest lint docs

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

# Tests also need the tools and the extras.
.venv/installed-for-tests: .venv/installed
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[$(EXTRAS)]"
	touch $@

demo: install
	$(BIN)/outsample run examples/penguins.csv --target species --budget 10
	$(BIN)/outsample predict penguins examples/new_penguins.csv

# The tests start hundreds of processes, which PYTHONDONTWRITEBYTECODE would have compile it all anew.
test: .venv/installed-for-tests
	$(BIN)/python -m compileall -q core plugins flows
	$(BIN)/python -m pytest -n 2 --dist loadgroup

# The tests, with each dependency at the lowest version that pyproject.toml allows.
LOWEST ?= .venv/lowest
TESTS ?= -n 2 --dist loadgroup
lowest:
	$(PYTHON) -m venv $(LOWEST)
	grep -oE '"[a-z][^"]*>=[0-9.]+' pyproject.toml | sed -E 's/"//; s/\[.*\]//; s/>=/==/' > $(LOWEST)/pins.txt
	$(LOWEST)/$(notdir $(BIN))/python -m pip install -q -c $(LOWEST)/pins.txt -e ".[$(EXTRAS)]"
	$(LOWEST)/$(notdir $(BIN))/python -m pytest $(TESTS)

docs: .venv/installed-for-tests
	$(BIN)/mkdocs build --strict

lint: .venv/installed-for-tests docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
