PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NEWEST_PYTHON ?= python3.15
LOWEST_PYTHON ?= python3.11
EXTRAS := dask lightgbm optuna parquet xgboost

# Installs below skip byte-compiling, so without a cache every worker process would compile SciPy and pandas anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test newest lowest lint format installed hooks

demo: $(VENV)/.installed
	$(BIN)/fairtrial demo

# Tests run on all cores already, and threads that wait for each other nearly double the time of a fit.
quick test newest lowest: export OMP_NUM_THREADS = 1
quick test newest lowest: export OPENBLAS_NUM_THREADS = 1

QUICK := -n auto --dist worksteal -m 'not slow'

quick: $(VENV)/.installed-dev
	$(BIN)/pytest $(QUICK)

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto --dist worksteal --durations 15

newest lowest: %: $(VENV)-%/.installed
	$(VENV)-$@/bin/pytest $(QUICK)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/mkdocs build --strict --quiet

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

installed:
	.ci/installed

hooks: $(VENV)/.installed-dev
	$(BIN)/pre-commit install

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# Byte-compiling every dependency takes longer than the demo itself.
$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable .
	touch $@

# uv installs these in a fifth of pip's time.
$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[test,lint]'
	touch $@

$(VENV)-newest/.installed: pyproject.toml
	$(NEWEST_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet uv
	$(@D)/bin/uv pip install --quiet --python $(@D)/bin/python --editable '.[test]'
	touch $@

# The floors are pinned first, each by itself, so that one which cannot be installed fails and is not quietly raised.
# The test tools have no floors, and take the newest versions that fit.
$(VENV)-lowest/.installed: pyproject.toml
	$(LOWEST_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet uv
	$(@D)/bin/uv pip compile --python $(@D)/bin/python --resolution lowest-direct --no-deps --no-header --no-annotate \
		$(EXTRAS:%=--extra %) --output-file $(@D)/floors.txt pyproject.toml
	$(@D)/bin/uv pip install --quiet --python $(@D)/bin/python --constraints $(@D)/floors.txt --editable '.[test]'
	touch $@
