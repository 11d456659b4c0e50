PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

# It pins a jsonschema-rs that Pipo cannot use, so it has an environment of its own.
SCHEMATHESIS := 4.32.5
FUZZER := .venv-schemathesis

# The last release of the official MCP conformance suite that runs on Node 20.
MCP_CONFORMANCE := 0.1.13
MCP_SUITE := .mcp-conformance

.PHONY: install schemathesis mcp-conformance demo test lint format bench soak

install: $(READY)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

schemathesis: $(FUZZER)/.installed-$(SCHEMATHESIS)

$(FUZZER)/.installed-$(SCHEMATHESIS):
	$(PYTHON) -m venv --clear $(FUZZER)
	$(FUZZER)/bin/pip install --quiet --disable-pip-version-check schemathesis==$(SCHEMATHESIS)
	touch $@

mcp-conformance: $(MCP_SUITE)/.installed-$(MCP_CONFORMANCE)

$(MCP_SUITE)/.installed-$(MCP_CONFORMANCE):
	npm install --prefix $(MCP_SUITE) --no-package-lock --ignore-scripts --no-audit --no-fund \
		--loglevel error @modelcontextprotocol/conformance@$(MCP_CONFORMANCE)
	touch $@

demo: $(READY)
	@$(BIN)/python examples/people-intake/demo.py

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

SEEDS ?= 0:2000

soak: $(READY)
	$(BIN)/python -m conformance.simulation $(SEEDS)
