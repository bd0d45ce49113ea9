"""One checked run of a notebook, from parameters as typed to a folder of results."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from ..report.chapters import chapter_paths
from .execution import execute
from .finished import REPORT_NOTEBOOK, fill_glue_roles
from .html_page import render_page
from .parameters import declared_parameters, read_values, suggest
from .publishing import RESULTS_VARIABLE, staged

REPORT_PAGE = "report.html"
# The notebooks that read a user's table: their parameters that name files, and what they write.
TOOLS = {
    "your_data": (
        ("data", "transition", "predict"),
        (
            *("suspects.csv", "predictions.csv", "mended.csv", "model.lpc"),
            *("to_check.xlsx", "consensus.csv", "sources.csv"),
        ),
    ),
    "evaluate": (("data",), ("to_check.xlsx",)),
    "predict": (("model", "data"), ("predictions.csv",)),
}


def find_notebook(wanted: str) -> tuple[str, NotebookNode]:
    """The name and contents of a chapter, or of a notebook given by its path."""
    chapters = chapter_paths()
    if wanted.endswith(".ipynb") and Path(wanted).is_file():
        path = Path(wanted)
    elif (name := _without_number(wanted.removesuffix(".ipynb"))) in chapters:
        path = chapters[name]
    else:
        raise ValueError(f"No notebook is called {wanted!r}. {suggest(name, chapters)}")
    try:
        return _without_number(path.stem), nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise ValueError(f"{path} is not a Jupyter notebook.") from None


def describe(wanted: str) -> str:
    """A notebook's name and title, and each parameter's default and comment."""
    name, notebook = find_notebook(wanted)
    prose = (cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    titles = (line[2:] for text in prose for line in text.splitlines() if line.startswith("# "))
    lines = [f"{name}: {next(titles, '')}".removesuffix(": ")]
    for key, parameter in declared_parameters(notebook).items():
        if name not in TOOLS or key != "out":
            default = "none" if parameter.default is None else json.dumps(parameter.default)
            lines.append(f"  {f'{key} = {default}':<26}  {parameter.comment}".rstrip())
    return "\n".join(lines)


def run_notebook(
    wanted: str,
    given: Mapping[str, Any],
    out: Path | None = None,
    *,
    overwrite: bool = False,
    scheduler: str | None = None,
) -> list[Path]:
    """Run a notebook on parameters given as text, and return the files that it wrote.

    Bad parameters and an occupied folder raise ValueError before a kernel starts.
    """
    name, notebook = find_notebook(wanted)
    values = read_values(declared_parameters(notebook), given)
    expected = [REPORT_NOTEBOOK]
    if name in TOOLS:
        inputs, outputs = TOOLS[name]
        values = _check_files(values, inputs)
        expected += [REPORT_PAGE, "summary.json", *outputs]
    target = Path(os.path.expanduser(out or Path("results", name)))
    with staged(target, expected, overwrite=overwrite) as folder:
        variables = {RESULTS_VARIABLE: str(folder)}
        if scheduler is not None:
            from ..experiments.sweeps import SCHEDULER_VARIABLE  # importing pandas takes a second

            variables[SCHEDULER_VARIABLE] = scheduler
        # The tools leave no file open and no worker behind, so their kernel need not tidy up.
        notebook = execute(
            notebook, values, variables, "immediate" if name in TOOLS else "graceful"
        )
        fill_glue_roles(notebook)
        if name in TOOLS:
            (folder / REPORT_PAGE).write_text(render_page(notebook), encoding="utf-8")
        # A parameter may hold a file name that is not valid text. Escaped, it is valid JSON.
        (folder / REPORT_NOTEBOOK).write_text(
            nbformat.writes(notebook) + "\n", "utf-8", "backslashreplace"
        )
        written = sorted(path.name for path in folder.iterdir())
    return [target / file for file in written]


def _without_number(stem: str) -> str:
    number, _, rest = stem.partition("_")
    return rest if number.isdigit() and rest else stem


def _check_files(values: dict[str, Any], inputs: tuple[str, ...]) -> dict[str, Any]:
    if "out" in values:
        raise ValueError("The parameter 'out' is for plain papermill. Use --out DIR.")
    paths = {n: os.path.expanduser(values[n]) for n in inputs if values.get(n)}
    for name, path in paths.items():
        if not Path(path).exists():
            raise ValueError(f"{name}: there is no file {path!r}.")
    return values | paths
