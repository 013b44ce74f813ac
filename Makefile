PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Installs below skip byte-compiling, so without a cache every worker process would compile SciPy and pandas anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test lint format installed hooks

demo: $(VENV)/.installed
	$(BIN)/fairtrial demo

# Tests run on all cores already, and threads that wait for each other nearly double the time of a fit.
quick test: export OMP_NUM_THREADS = 1
quick test: export OPENBLAS_NUM_THREADS = 1

quick: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto --dist worksteal -m 'not slow'

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto --dist worksteal --durations 15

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
