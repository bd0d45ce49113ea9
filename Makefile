# The first supported Python on the path that runs. `make PYTHON=...` names another.
SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python; do \
	$$python -c '$(SUPPORTED)' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: book test test-slow report lint lint-js refresh pins clean

book: $(READY)
	$(BIN)/jupyter-book build . -W --keep-going --all

# A notebook's cells share a kernel, so each file goes whole to one worker. The chapters take
# longest, so they start first.
PYTEST := $(BIN)/python -m pytest -n auto --dist loadfile --no-loadscope-reorder

test: $(READY)
	$(PYTEST) --nbval -m "not slow"

# Planted faults, every chapter under papermill, installing, a cluster, and the pages in a browser.
test-slow: $(READY)
	$(PYTEST) -m slow

# Both rounds of the checking loop. Each time takes a new folder: results/example, and so on.
report: $(READY)
	@out=results/example; n=1; \
	while [ -e $$out ]; do n=$$((n + 1)); out=results/example-$$n; done; \
	set -x; \
	$(BIN)/lpc-run your_data --out $$out/round1 && \
	$(BIN)/lpc-run your_data -p checked $$out/round1/to_check.xlsx --out $$out/round2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The checking page's script. It needs Node.js.
lint-js:
	npx --yes @biomejs/biome@2.6.12 check --error-on-warnings --indent-style=space --line-width=100 \
	lpc_helpers/tools/templates/to_check.js

# CHAPTERS="duality bounds" limits the run to those chapters.
refresh: $(READY)
	$(BIN)/python book/refresh.py $(CHAPTERS)

# Needs uv. Versions that still fit pyproject.toml stay as they are.
pins:
	uv pip compile pyproject.toml --extra dask --group book --group checks --universal \
	--python-version 3.11 --fork-strategy fewest --no-annotate --custom-compile-command "make pins" \
	--quiet --output-file requirements.txt

clean:
	rm -rf _build

$(READY): requirements.txt pyproject.toml
	@test -n "$(PYTHON)" || { echo "Install Python 3.11, 3.12 or 3.13, or set PYTHON." >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation -e .
	$(BIN)/python -m compileall -q lpc_helpers
	touch $@
