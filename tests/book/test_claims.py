"""Each chapter's asserts must notice a fault planted in its method.

A notebook's ``lpc.faults`` metadata lists pairs: a piece of its code, and the mistake that replaces
it. ``test_papermill.py`` shows that the chapters pass with the same parameters and no fault.
"""

import ast

import matplotlib.pyplot as plt
import nbformat
import pytest
from joblib import parallel_config

from lpc_helpers.report.chapters import chapter_paths

pytestmark = pytest.mark.slow
CHAPTERS = chapter_paths()
FAULTS = {
    name: nbformat.read(path, as_version=4).metadata.lpc.get("faults", [])
    for name, path in CHAPTERS.items()
}


def quick_code(name):
    """The chapter as one script, with its quick values after the parameters."""
    notebook, parts = nbformat.read(CHAPTERS[name], as_version=4), []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            parts.append(cell.source)
        if "parameters" in cell.metadata.get("tags", []):
            parts += [f"{key} = {value!r}" for key, value in notebook.metadata.lpc.quick.items()]
    return "\n".join(parts)


def asserts(code):
    return [ast.dump(node) for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Assert)]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a script in this process, and leave no files, figures or style behind."""
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    with plt.rc_context(), parallel_config(backend="sequential"):
        yield lambda code: exec(compile(code, "<chapter>", "exec"), {"__name__": "__main__"})
    plt.close("all")


def test_every_chapter_has_a_fault():
    assert [name for name in CHAPTERS if not FAULTS[name]] == []


@pytest.mark.parametrize(
    ("name", "number"), [(name, number) for name in FAULTS for number in range(len(FAULTS[name]))]
)
def test_a_planted_fault_stops_the_chapter(name, number, run):
    code, (right, wrong) = quick_code(name), FAULTS[name][number]
    assert code.count(right) == 1, "the fault needs exactly one place to go"
    faulty = code.replace(right, wrong)
    assert asserts(faulty) == asserts(code), "the fault belongs in the method, not in a check"
    with pytest.raises(AssertionError) as failure:
        run(faulty)
    assert failure.traceback[-1].path == "<chapter>", "a library stopped it, not the chapter"
