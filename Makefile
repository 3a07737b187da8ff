# Each target does its own set-up, in .venv. It needs Python 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint chaos soak bench

# On a terminal it runs until Ctrl-C; anywhere else, for half a minute.
demo: $(VENV)/.has-local
	@if [ -t 0 ] && [ -t 1 ]; then exec $(BIN)/isyarat demo; else exec $(BIN)/isyarat demo --seconds 30; fi

test: $(VENV)/.has-all
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.has-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

chaos: $(VENV)/.has-all
	$(BIN)/python -m tests.system.chaos $(ARGS)

soak: $(VENV)/.has-all
	$(BIN)/python -m benchmarks.soak $(ARGS)

bench: $(VENV)/.has-all
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-local: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[local]'
	touch $@

$(VENV)/.has-all: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[local,camera,train,dev]'
	touch $@ $(VENV)/.has-local
