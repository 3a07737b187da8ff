# Each target does its own set-up, in .venv. It needs Python 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Every install takes the versions in constraints.txt, the package's build included.
INSTALL := PIP_CONSTRAINT=constraints.txt PIP_BUILD_CONSTRAINT=constraints.txt $(BIN)/python -m pip install --quiet --editable
# Most tests wait on servers, so this may be more than the cores.
JOBS ?= 3

.PHONY: demo check test lint chaos soak bench constraints sentiment-model

# On a terminal it runs until Ctrl-C; anywhere else, for half a minute.
demo: $(VENV)/.has-local
	@if [ -t 0 ] && [ -t 1 ]; then exec $(BIN)/isyarat demo; else exec $(BIN)/isyarat demo --seconds 30; fi

# The quick checks, which need no torch, camera library, broker or browser. `lint` has the types of the code that does.
check: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --cache-dir=.mypy_cache/check --ignore-missing-imports --follow-imports=silent \
		--exclude='/(training|export|camera)/'
	$(BIN)/pytest --quiet -n 2 tests/unit $(ARGS)

test: $(VENV)/.has-all
	$(BIN)/pytest -n $(JOBS) --dist=loadfile --no-loadscope-reorder $(ARGS)

lint: $(VENV)/.has-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

chaos: $(VENV)/.has-all
	$(BIN)/python -m tests.system.chaos $(ARGS)

soak: $(VENV)/.has-all
	$(BIN)/python -m benchmarks.soak $(ARGS)

bench: $(VENV)/.has-all
	$(INSTALL) '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

# Rebuilds the bundled model in build/. HEADLINES is the folder of public data that docs/sentiment-model.md lists.
# Run it again to resume: a step that has finished is not repeated.
ROWS := --test build/corpus/test.csv --development build/corpus/development.csv
TEACH := $(BIN)/isyarat train sentiment $(ROWS) --companies --epochs 1 --freeze 8 --no-dropout
sentiment-model: $(VENV)/.has-all
	$(if $(HEADLINES),,$(error give the folder of headlines, as in: make sentiment-model HEADLINES=DIR))
	mkdir -p build/paper-model
	git archive fd43aff:isyarat/models/bundled/sentiment | tar -x -C build/paper-model
	$(BIN)/python -m corpus '$(HEADLINES)' build/paper-model build/corpus
	[ -f build/teacher-1/report.json ] || $(TEACH) build/corpus/teacher-1.csv --out build/teacher-1 \
		--base FacebookAI/xlm-roberta-large --learning-rate 3e-5
	[ -f build/teacher/report.json ] || $(TEACH) build/corpus/teacher-2.csv --out build/teacher \
		--base build/teacher-1/pytorch --learning-rate 2e-5
	$(BIN)/isyarat distil build/corpus/train.csv $(ROWS) --teacher build/teacher --out build/isyarat-mini \
		--augment 0 --learning-rate 3e-4 --batch-size 128 --epochs 5

# Pins what pyproject.toml has gained, for every platform. ARGS=--upgrade moves all pins to the latest releases.
constraints: $(VENV)/.has-dev
	echo hatchling editables | tr ' ' '\n' | $(BIN)/uv pip compile --quiet --universal --python-version=3.11 --all-extras \
		--no-header --no-annotate --output-file=constraints.txt $(ARGS) pyproject.toml -

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-local: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[local]'
	touch $@

$(VENV)/.has-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[local,dev]'
	touch $@ $(VENV)/.has-local

$(VENV)/.has-all: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[local,camera,train,dev]'
	touch $@ $(VENV)/.has-local $(VENV)/.has-dev
