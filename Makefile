PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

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

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	$(BIN)/pip install --quiet --no-deps statisticalrl-learners==2.2507  # for one example; it pins an old numpy
	touch $@
