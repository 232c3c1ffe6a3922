PYTHON ?= python3
BIN := .venv/bin

UV := $(BIN)/uv
# The interpreter of `make newest`. By default micromamba installs the newest that it can find.
NEWEST ?= build/python/bin/python

.PHONY: demo test lint lowest newest

# The demo's learner is broken on purpose, so exit code 1 (refuted) is its success.
demo: .venv/installed
	$(BIN)/kwikcheck check examples/my_learner.py:Counts --family tabular \
		--json demo/result.json --report demo/report.html; test $$? -eq 1
	@echo "The report is demo/report.html"

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The main jobs, with the lowest version of each dependency that pyproject.toml allows, and pytest 7.
lowest: .venv/installed-dev
	$(UV) venv --quiet --clear --python $(BIN)/python build/lowest
	$(UV) pip install --quiet --python build/lowest --resolution lowest-direct --compile-bytecode \
		--requirements pyproject.toml --extra cluster "pytest>=7"
	$(UV) pip install --quiet --python build/lowest --no-deps --reinstall .
	KWIKCHECK_LOWEST=1 build/lowest/bin/pytest -p no:cacheprovider .ci/test_main_jobs.py

# The same jobs, with the newest Python and the newest version of each dependency.
newest: .venv/installed-dev $(NEWEST)
	$(UV) venv --quiet --clear --python $(NEWEST) build/newest
	$(UV) pip install --quiet --python build/newest --upgrade --reinstall-package kwikcheck ".[cluster]" pytest
	build/newest/bin/pytest -p no:cacheprovider .ci/test_main_jobs.py

build/python/bin/python:
	micromamba create --quiet --yes --prefix $(CURDIR)/build/python --channel conda-forge python

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	$(BIN)/pip install --quiet --no-deps statisticalrl-learners==2.2507  # for one example; it pins an old numpy
	touch $@
