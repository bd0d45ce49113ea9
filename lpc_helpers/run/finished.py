"""Read back what a finished run was given and what it found."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from ..report.chapters import GLUE_PREFIX, LEDGER_PREFIX
from .parameters import declared_parameters

REPORT_NOTEBOOK = "report.ipynb"


@dataclass(frozen=True)
class Run:
    """A finished run of a notebook.

    Attributes
    ----------
    parameters : dict
        Every parameter's value, given or default.
    values : dict
        The glued values, rounded as the chapter's text shows them. Numbers are floats.
    """

    parameters: dict[str, Any]
    values: dict[str, float | str]


def read_run(path: str | Path) -> Run:
    """Read a results folder of ``lpc-run``, or an output notebook of papermill."""
    path = Path(path)
    notebook = nbformat.read(path / REPORT_NOTEBOOK if path.is_dir() else path, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "code" and cell.source.strip():
            failed = any(output.output_type == "error" for output in cell.outputs)
            if failed or cell.execution_count is None:
                raise ValueError(f"The run in {path} failed or has not finished.")
    defaults = {name: each.default for name, each in declared_parameters(notebook).items()}
    given = notebook.metadata.get("papermill", {}).get("parameters", {})
    values = {name: _as_number(text) for name, text in glued_text(notebook).items()}
    return Run({**defaults, **given}, values)


def glued_text(notebook: NotebookNode) -> dict[str, str]:
    """What ``glue`` stored, by name, without the entries for the ledger."""
    mime = GLUE_PREFIX + "text/plain"
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    stored = {o.metadata.scrapbook.name: o.data[mime] for o in outputs if mime in o.get("data", {})}
    return {
        name: str(ast.literal_eval(literal))
        for name, literal in stored.items()
        if not name.startswith(LEDGER_PREFIX)
    }


def fill_glue_roles(notebook: NotebookNode) -> None:
    """Write the glued values into the prose and captions, as only Sphinx otherwise would."""
    values = glued_text(notebook)

    def value(role: re.Match[str]) -> str:
        if role[1] not in values:
            return role[0]
        return re.sub(r"[\\`*_\[\]<>&|$]", r"\\\g<0>", values[role[1]])

    pattern = re.compile(r"\{glue:text\}`([^`]+)`")
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = pattern.sub(value, cell.source)
        for shown in captioned(cell).values():
            shown["caption"] = pattern.sub(value, shown["caption"])


def captioned(cell: NotebookNode) -> dict[str, NotebookNode]:
    """The metadata of the cell's table or figure, if it has a caption, by the word for its kind."""
    figure = cell.metadata.get("mystnb", {}).get("figure")
    kinds = {"Table": cell.metadata.get("table"), "Fig.": figure}
    return {kind: shown for kind, shown in kinds.items() if shown and "caption" in shown}


def _as_number(text: str) -> float | str:
    try:
        return float(text or "nan")  # glue writes NaN as a blank
    except ValueError:
        return text
