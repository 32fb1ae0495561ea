PYTHON ?= python3
VENV ?= .venv
# CI adds the extras that need a C++ compiler and Java: EXTRAS=dev,oracles,spark
EXTRAS ?= dev
BIN := $(VENV)/bin
KERNEL_TESTS = $(or $(TESTS),tests/kernels)
comma := ,
INSTALLED := $(VENV)/installed-$(subst $(comma),-,$(EXTRAS))

.PHONY: demo test test-bounds test-asan test-uncompiled kernels lint lint-page generated picture benchmark

demo: kernels
	@PATH="$(abspath $(BIN)):$$PATH" sh examples/demo.sh

test: $(INSTALLED) kernels
	$(BIN)/pytest -n auto --dist worksteal $(TESTS)

# Only those that have changed are compiled.
kernels: $(VENV)/installed
	@$(BIN)/python -m compiling

# `filterwarnings` in pyproject.toml makes a test fail on an IndexError that is only reported.
test-bounds: $(INSTALLED)
	NGRAMDB_KERNELS="$(CURDIR)/build/bounds" $(BIN)/python -m compiling bounds
	NGRAMDB_KERNELS="$(CURDIR)/build/bounds" $(BIN)/pytest -n auto $(KERNEL_TESTS)

# For GCC on Linux. The sanitizer must be loaded first, and C++'s library with it, or DuckDB could
# not throw. Python's own allocator would hide small objects from it, and pytest its report.
test-asan: $(INSTALLED)
	NGRAMDB_KERNELS="$(CURDIR)/build/asan" CC=gcc $(BIN)/python -m compiling asan
	NGRAMDB_KERNELS="$(CURDIR)/build/asan" PYTHONMALLOC=malloc ARROW_DEFAULT_MEMORY_POOL=system \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so.6)" \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		$(BIN)/pytest --capture=sys $(KERNEL_TESTS)

test-uncompiled: $(INSTALLED)
	NGRAMDB_KERNELS=python $(BIN)/pytest -n auto $(KERNEL_TESTS)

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

picture: $(INSTALLED) kernels
	$(BIN)/python docs/images/explorer.py "$(NGRAMDB_TEST_DATA)/inaugural"

benchmark: kernels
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
