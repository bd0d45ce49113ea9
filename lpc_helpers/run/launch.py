"""One checked run of a chapter, from parameters as typed to a folder of results."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from ..report.chapters import chapter_name, chapter_paths
from ..report.publishing import staged
from .execution import execute
from .finished import REPORT_NOTEBOOK
from .parameters import declared_parameters, describe_parameter, read_values, suggest
from .plain import make_plain, title_of


def find_notebook(wanted: str) -> tuple[str, NotebookNode]:
    """The name and contents of a chapter, or of a notebook given by its path."""
    chapters, name = chapter_paths(), chapter_name(wanted)
    if wanted.endswith(".ipynb") and Path(wanted).is_file():
        path = Path(wanted)
    elif name in chapters:
        path = chapters[name]
    else:
        raise ValueError(f"No notebook is called {wanted!r}. {suggest(name, chapters)}")
    try:
        return name, nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise ValueError(f"{path} is not a Jupyter notebook.") from None


def describe(wanted: str) -> str:
    """A notebook's name and title, and each parameter's default and comment."""
    name, notebook = find_notebook(wanted)
    lines = [f"{name}: {title_of(notebook)}".removesuffix(": ")]
    for key, parameter in declared_parameters(notebook).items():
        lines.append(describe_parameter(key, parameter.default, parameter.comment))
    return "\n".join(lines)


def run(
    wanted: str, given: Mapping[str, Any], target: Path, options: Namespace
) -> tuple[list[str], str, int]:
    """Run a notebook on parameters given as text. Return the files' names, no text, and 0.

    Bad parameters and an occupied folder raise ValueError before a kernel starts.
    """
    notebook = find_notebook(wanted)[1]
    values = read_values(declared_parameters(notebook), given)
    with staged(target, [REPORT_NOTEBOOK], overwrite=options.overwrite) as folder:
        variables = {}
        if options.scheduler is not None:
            from ..experiments.sweeps import SCHEDULER_VARIABLE  # importing pandas takes a second

            variables[SCHEDULER_VARIABLE] = options.scheduler
        notebook = execute(notebook, values, variables)
        make_plain(notebook)
        # A parameter may hold a file name that is not valid text. Escaped, it is valid JSON.
        (folder / REPORT_NOTEBOOK).write_text(
            nbformat.writes(notebook) + "\n", "utf-8", "backslashreplace"
        )
    return [REPORT_NOTEBOOK], "", 0
