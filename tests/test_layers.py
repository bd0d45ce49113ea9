"""Imports point one way, and the estimators need none of the book's machinery."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from lpc_helpers.report.chapters import PACKAGE

MATHEMATICS = ["noise", "minimax", "features", "classifiers", "assess"]
TOOLS = ["tables", "checks", "tools", "run"]
LAYERS = [*MATHEMATICS, "data", "experiments", "report", *TOOLS]
# Any layer may call on it for what an earlier release stored. It imports only inside functions.
MIGRATIONS = "lpc_helpers.migrations"
SOURCES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path.read_text("utf-8")
    for path in sorted(PACKAGE.rglob("*.py"))
}


def imported(module, source):
    """The package's modules that a source imports, at any depth and in any form."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            inner = {f"{base}.{alias.name}" for alias in node.names}
            names |= {name if as_file(name) else base for name in inner}
    own = {name for name in names if name.partition(".")[0] == "lpc_helpers"}
    return {as_file(name) for name in own - {MIGRATIONS}}


def as_file(name):
    return next((each for each in (name, f"{name}.__init__") if each in SOURCES), None)


def upward(module, source):
    allowed = LAYERS[: LAYERS.index(module.split(".")[1]) + 1]
    return {name for name in imported(module, source) if name.split(".")[1] not in allowed}


@pytest.mark.parametrize("module", sorted(SOURCES.keys() - {"lpc_helpers.__init__", MIGRATIONS}))
def test_a_layer_imports_only_lower_ones(module):
    assert not upward(module, SOURCES[module])


@pytest.mark.parametrize(
    "source",
    [
        "from ...assess.suspects import rank_suspects",
        "from ... import assess",
        "from ... import certify",
        "def late():\n    import lpc_helpers.tables.files",
    ],
)
def test_every_form_of_upward_import_is_seen(source):
    assert upward("lpc_helpers.classifiers.blend.stack", source)


def test_no_imports_run_in_a_circle():
    graph = {module: imported(module, source) for module, source in SOURCES.items()}
    assert set(TopologicalSorter(graph).static_order()) == set(SOURCES)


def loaded_by(statement):
    listing = "[name for name, each in sys.modules.items() if vars(each).get('__spec__')]"
    script = f"import sys; {statement}; print(*{listing})"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_the_estimators_load_only_the_mathematics():
    loaded = loaded_by("from lpc_helpers import LPC, Audit, NoisyLabelClassifier")
    own = {name.split(".")[1] for name in loaded if name.startswith("lpc_helpers.")}
    assert own == {*MATHEMATICS, "migrations"}


def test_neither_a_public_name_nor_a_tool_loads_the_books_machinery():
    loaded = loaded_by("from lpc_helpers import *; import lpc_helpers.run.tools")
    assert not loaded & {"cvxpy", "matplotlib", "IPython", "nbformat", "papermill", "torch"}


def test_the_command_leaves_the_mathematics_to_its_kernel():
    assert not loaded_by("import lpc_helpers.run.launch") & {"pandas", "scipy", "matplotlib"}


def test_the_command_starts_before_anything_slow_is_loaded():
    assert not loaded_by("import lpc_helpers.run.cli") & {"numpy", "pandas", "nbformat"}
