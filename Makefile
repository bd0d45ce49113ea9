# The first supported Python on the path that runs. `make PYTHON=...` names another.
SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python; do \
	$$python -c '$(SUPPORTED)' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: book test report lint refresh pins clean

book: $(READY)
	$(BIN)/jupyter-book build . -W --keep-going --all

# A notebook's cells share a kernel, so each file goes whole to one worker.
test: $(READY)
	$(BIN)/python -m pytest --nbval -n auto --dist loadfile

# Each run takes the next free folder: results/example, results/example-2, and so on.
report: $(READY)
	@out=results/example; n=1; \
	while [ -e $$out ]; do n=$$((n + 1)); out=results/example-$$n; done; \
	echo "$(BIN)/lpc-run your_data --out $$out"; \
	$(BIN)/lpc-run your_data --out $$out

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# CHAPTERS="duality bounds" limits the run to those chapters.
refresh: $(READY)
	$(BIN)/python -m lpc_helpers.run.refresh $(CHAPTERS)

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
