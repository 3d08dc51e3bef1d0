# Needs Python 3.10 or later, and installs everything else into $(VENV).
PYTHON ?= python3
VENV ?= .venv
SCORERS ?= ../shared
TEST_EXTRA := test
BIN := $(VENV)/bin
# Two for each core, since a crawl spends half its time waiting.
WORKERS ?= $(shell $(PYTHON) -c "import os; print(min(8, 2 * os.cpu_count()))")
# The tests of how we meet Scrapy. The other crawls are about what the algorithms make of a site.
SCRAPY_LAYER := $(addprefix tests/, support strict neighbours/test_compat.py cluster/test_base.py \
	deployment/test_sample_egg.py details/test_detail_crawls.py sites/test_sitemodel.py \
	listings/test_command.py listings/test_pipeline.py listings/test_rendering.py \
	listings/test_own_spider_paging.py forms/test_crawl.py forms/test_resuming.py \
	relations/test_crawls.py relations/test_closing.py \
	whole/test_spider.py weekly/test_changes.py)

.PHONY: demo site install test test-oldest lint floors

demo: $(VENV)/.has-demo
	@$(BIN)/python sample_project/demo.py

site: $(VENV)/.has-demo
	@PYTHONPATH=sample_project $(BIN)/python -m demo_site

# All that test, lint and floors need.
install: $(VENV)/.has-test,lint
	@touch $(VENV)/.has-test $(VENV)/.has-lint

test: $(VENV)/.has-$(TEST_EXTRA)
	$(BIN)/python -m pytest -ra -n $(WORKERS) --dist worksteal $(TESTS)

# The Scrapy layer's tests on the oldest Scrapy that is supported, in an environment of its own.
test-oldest:
	$(MAKE) test VENV=$(VENV)-oldest TEST_EXTRA=oldest TESTS="$(SCRAPY_LAYER)"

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
