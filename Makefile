PYTHON ?= python3
BIN := .venv/bin

export AWS_ACCESS_KEY_ID := test
export AWS_SECRET_ACCESS_KEY := test
export AWS_EC2_METADATA_DISABLED := true

.PHONY: install demo test test-toolchain lint shapes bench bench-wide bench-aws simulate mutants kill-rounds

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

.venv/peers-installed: .venv/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[bench]'
	touch $@

demo: install
	$(BIN)/swflet demo

test: install
	$(BIN)/pytest -n 2 --dist loadgroup -m 'not toolchain'

test-toolchain: install
	$(BIN)/pytest -m toolchain

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

shapes: install
	$(BIN)/python scripts/generate_shapes.py

bench: .venv/peers-installed
	$(BIN)/python -m benchmarks.peers

bench-wide: install
	$(BIN)/python -m benchmarks.wide

bench-aws: install
	$(BIN)/python -m benchmarks.aws

simulate: install
	$(BIN)/python -m tests.chalicelib.simulation --executions 100000

mutants: install
	$(BIN)/python -m tests.chalicelib.simulation.mutation

kill-rounds: install
	$(BIN)/python -m tests.emulator.persistence.kill_rounds --rounds 100
