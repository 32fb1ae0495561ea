PYTHON ?= python3
VENV ?= .venv
# CI adds the extras that need a C++ compiler and Java: EXTRAS=dev,oracles,spark
EXTRAS ?= dev
BIN := $(VENV)/bin
comma := ,
INSTALLED := $(VENV)/installed-$(subst $(comma),-,$(EXTRAS))

.PHONY: demo test lint lint-page generated picture benchmark

demo: $(VENV)/installed
	@PATH="$(abspath $(BIN)):$$PATH" sh examples/demo.sh

test: $(INSTALLED)
	$(BIN)/pytest -n auto --dist worksteal $(TESTS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The explorer's page. Only this needs Node.js.
lint-page:
	npx --yes @biomejs/biome@2.6.12 ci --error-on-warnings

# The migration's SQL and the command reference. Tests fail when either is stale.
generated: $(VENV)/installed
	$(BIN)/python -m ngramdb.models.live.stored_sql
	$(BIN)/python -m ngramdb.store.schema > migrations/sql/newest_tables.sql
	$(BIN)/python -m ngramdb.cli.reference > docs/cli.md

picture: $(INSTALLED)
	$(BIN)/python docs/images/explorer.py "$(NGRAMDB_TEST_DATA)/inaugural"

benchmark: $(VENV)/installed
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(INSTALLED): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$(EXTRAS)]'
	@# pyctcdecode asks for NumPy 1, though it works with 2.
	$(if $(findstring oracles,$(EXTRAS)),$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps pyctcdecode)
	touch $@ $(VENV)/installed
