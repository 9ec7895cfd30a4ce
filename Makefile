PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := -m pytest --numprocesses=2 --dist=worksteal
DEMO := MEMGRAPH_STORE=demo.db MEMGRAPH_USER=ana $(BIN)/memgraph

.PHONY: demo test test-slow test-postgres test-lowest wheels lint studio hub diagrams locomo

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(VENV)/installed
	$(BIN)/python -m examples.replay tour

# Each test is in exactly one of these three.
test: $(VENV)/installed
	$(BIN)/python $(PYTEST) -m 'not slow and not postgres' $(ARGS)

test-slow: $(VENV)/installed
	$(BIN)/python $(PYTEST) -m 'slow and not postgres' $(ARGS)

test-postgres: $(VENV)/installed
	$(BIN)/python $(PYTEST) -m postgres $(ARGS)

test-lowest:
	$(PYTHON) -m venv .venv-lowest
	.venv-lowest/bin/pip install --quiet uv
	.venv-lowest/bin/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable '.[dev]'
	.venv-lowest/bin/python $(PYTEST)

wheels: $(VENV)/installed
	for platform in macosx_14_0_arm64 macosx_14_0_x86_64 win_amd64; do \
		$(BIN)/python -m pip install --quiet --dry-run --ignore-installed --only-binary :all: \
			--platform $$platform --target $(VENV)/unused '.[ollama,postgres,server]' || exit; \
	done

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

studio: $(VENV)/installed
	MEMGRAPH_MODEL= $(DEMO) ingest examples/chat.jsonl
	MEMGRAPH_STORE=demo.db LANGGRAPH_CLI_NO_ANALYTICS=1 $(BIN)/langgraph dev --no-reload $(ARGS)

hub: $(VENV)/installed
	$(DEMO) ingest examples/chat.jsonl
	MEMGRAPH_STORE=demo.db $(BIN)/python examples/knowledge_graph.py
	$(DEMO) serve $(ARGS)

diagrams: $(VENV)/installed
	$(BIN)/python graphs/draw.py

locomo: $(VENV)/installed
	$(BIN)/python -m evals.quality.retrieval $(if $(DATA),--data $(DATA))
