PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

export AWS_ACCESS_KEY_ID := test
export AWS_SECRET_ACCESS_KEY := test
export AWS_EC2_METADATA_DISABLED := true

.PHONY: install demo test test-slow test-toolchain lint shapes bench bench-wide bench-aws simulate mutants simulate-framework mutants-framework kill-rounds

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

$(VENV)/peers-installed: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[bench]'
	touch $@

demo: install
	$(BIN)/swflet demo

# Three workers keep two cores busy, as tests often wait. Reordering would leave the few longest tests until last.
test: install
	$(BIN)/pytest -n 3 --dist loadgroup --no-loadscope-reorder -m 'not toolchain and not slow'

test-slow: install
	$(BIN)/pytest -n 2 --dist loadgroup -m slow

test-toolchain: install
	$(BIN)/pytest -m toolchain

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

shapes: install
	$(BIN)/python scripts/generate_shapes.py

bench: $(VENV)/peers-installed
	$(BIN)/python -m benchmarks.peers

bench-wide: install
	$(BIN)/python -m benchmarks.wide

bench-aws: install
	$(BIN)/python -m benchmarks.aws

simulate: install
	$(BIN)/python -m tests.chalicelib.simulation --executions 100000

mutants: install
	$(BIN)/python -m tests.chalicelib.simulation.mutation

simulate-framework: install
	$(BIN)/python -m tests.swflet.flow.simulation --programs 20000
	$(BIN)/python -m tests.swflet.flow.simulation.resuming --programs 5000

mutants-framework: install
	$(BIN)/python -m tests.swflet.flow.simulation.mutation

kill-rounds: install
	$(BIN)/python -m tests.emulator.persistence.kill_rounds --rounds 100
