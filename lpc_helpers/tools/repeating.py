"""A run written out so that it can be repeated: as a command, a line of Python, or a notebook."""

import csv
import io
import json
import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple


class Expression(NamedTuple):
    """A parameter's value as Python code."""

    code: str


def next_folder(folder: Path) -> Path:
    """The first free name after this one: r2 after r1, and first-2 after first."""
    if folder.name in ("", ".."):
        folder = folder / "round"
    numbered = re.fullmatch(r"(.*?)(\d+)", folder.name)
    stem, number = (numbered[1], int(numbered[2])) if numbered else (f"{folder.name}-", 1)
    while (following := folder.with_name(f"{stem}{number + 1}")).exists():
        number += 1
    return following


def shell_command(program: str, tool: str, values: dict[str, Any], out: Path) -> str:
    words = [program, tool]
    for name, value in values.items():
        if isinstance(value, list):
            csv.writer(line := io.StringIO(), lineterminator="").writerow(value)
            value = line.getvalue()
        words += ["-p", name, str(value)]
    return shlex.join([*words, "--out", str(out)])


def python_call(tool: str, values: dict[str, Any]) -> str:
    """A DataFrame stands there under its parameter's name."""
    arguments = (f"{name}={_code(value, name)}" for name, value in values.items())
    return f"{tool}({', '.join(arguments)})"


def notebook_bytes(tool: str, values: dict[str, Any], html: str, text: str) -> bytes:
    """A notebook that repeats the run, and holds its page as the output."""
    parameters = [
        f"{name} = {_code(value, '...  # this was given in Python: put it here')}"
        for name, value in values.items()
    ]
    call = [f"{tool}(", *(f"    {name}={name}," for name in values), ")"]
    sources = [[f"from lpc_helpers.tools import {tool}"], parameters, call]
    cells: list[dict[str, Any]] = [
        {
            "cell_type": "code",
            "id": f"cell-{count}",
            "execution_count": count,
            "metadata": {"tags": ["parameters"] if lines is parameters else []},
            "source": "\n".join(lines),
            "outputs": [],
        }
        for count, lines in enumerate(sources, start=1)
    ]
    page = {"data": {"text/html": html, "text/plain": text}, "metadata": {}}
    cells[-1]["outputs"] = [{"output_type": "execute_result", "execution_count": len(cells)} | page]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
    return (json.dumps(notebook | {"cells": cells}, indent=1) + "\n").encode()


def is_literal(value: Any) -> bool:
    """Whether the value can be typed, as a DataFrame or a model cannot."""
    parts = value if isinstance(value, list) else [value]
    return all(isinstance(each, str | int | float | None) for each in parts)


def _code(value: Any, otherwise: str) -> str:
    if isinstance(value, Expression):
        return value.code
    return repr(value) if is_literal(value) else otherwise
