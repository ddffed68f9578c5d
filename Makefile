PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint judges bench-env examples reference

demo: $(VENV)/.afb
	$(BIN)/afb build data_catalog
	$(BIN)/afb report data_catalog

# The tests start hundreds of processes. Where PYTHONDONTWRITEBYTECODE is set, each would compile the source again.
test: $(VENV)/.dev
	$(BIN)/python -m compileall -q afb_dag
	$(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Outside validators and engines, each in an environment of its own. OUT is the output folder of a build.
OUT ?= data_catalog/build
judges: $(VENV)/.afb
	$(BIN)/python benchmarks/judges.py $(OUT)

bench-env: $(VENV)/.afb
	$(INSTALL) '.[bench]'

examples: $(VENV)/.afb
	$(BIN)/python -m data_catalog._generate

reference: $(VENV)/.afb
	$(BIN)/python docs/reference.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.afb: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev,cluster,s3,physx,bullet]'
	touch $@ $(VENV)/.afb
