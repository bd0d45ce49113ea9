"""Each chapter runs under plain papermill with the small values in its ``lpc.quick`` metadata."""

import json
import subprocess
import sys

import nbformat
import pytest

from lpc_helpers.report.chapters import chapter_paths

pytestmark = pytest.mark.slow
CHAPTERS = chapter_paths()


def tables(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return [output.data["text/html"] for output in outputs if "text/html" in output.get("data", {})]


@pytest.mark.parametrize("name", CHAPTERS)
@pytest.mark.usefixtures("own_kernel")
def test_other_parameters_give_other_results(name, tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")  # so that each sweep goes to other processes
    stored = nbformat.read(CHAPTERS[name], as_version=4)
    parameters = json.dumps(stored.metadata.lpc.quick)
    command = [sys.executable, "-m", "papermill", CHAPTERS[name], "out.ipynb", "-y", parameters]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "unknown parameter" not in run.stderr
    rerun = tables(nbformat.read(tmp_path / "out.ipynb", as_version=4))
    assert rerun
    assert rerun != tables(stored)
