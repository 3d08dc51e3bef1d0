# Needs Python 3.10 or later, and installs everything else into $(VENV).
PYTHON ?= python3
VENV ?= .venv
SCORERS ?= ../shared
TEST_EXTRA := test
BIN := $(VENV)/bin

.PHONY: demo site test test-oldest lint floors

demo: $(VENV)/.has-demo
	@$(BIN)/python sample_project/demo.py

site: $(VENV)/.has-demo
	@PYTHONPATH=sample_project $(BIN)/python -m demo_site

test: $(VENV)/.has-$(TEST_EXTRA)
	$(BIN)/python -m pytest -ra -n auto --maxprocesses 8

# The same tests on the oldest Scrapy that is supported, in an environment of its own.
test-oldest:
	$(MAKE) test VENV=$(VENV)-oldest TEST_EXTRA=oldest

floors: $(VENV)/.has-test
	$(BIN)/python benchmarks/floors.py $(SCORERS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One stamp for each extra in pyproject.toml.
$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
