"""One run of a tool, from parameters as typed to a folder of results."""

import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..report.chapters import chapter_name
from ..report.publishing import staged
from ..tools import Evaluation, Labelling, LabelReport
from ..tools.parameters import PARAMETERS
from ..tools.tool import COMMON_FILES, Tool
from .parameters import describe_parameter, refuse_unknown

TOOLS: dict[str, type[Tool]] = {tool.NAME: tool for tool in (LabelReport, Evaluation, Labelling)}
NAMING_FILES = ("model", "data", "transition", "predict")


def describe(wanted: str) -> str:
    """A tool's name and purpose, and each parameter's default and help."""
    tool = TOOLS[chapter_name(wanted)]
    lines = [f"{tool.NAME}: {str(tool.__doc__).splitlines()[0]}"]
    for name, default in tool.check({}).items():
        lines.append(describe_parameter(name, default, PARAMETERS[name].help))
    return "\n".join(lines)


def run(
    wanted: str, given: Mapping[str, Any], target: Path, options: Namespace
) -> tuple[list[str], str, int]:
    """Run a tool, and return the names of its files, its findings and its exit status.

    Bad parameters and an occupied folder raise ValueError before any work. A table that cannot be
    used raises RuntimeError, which has another exit status.
    """
    tool = TOOLS[chapter_name(wanted)]
    if "out" in given:
        raise ValueError("The parameter 'out' is for plain papermill. Use --out DIR.")
    refuse_unknown(given, tool.defaults())
    values = tool.check(given)
    for name in NAMING_FILES:
        if values.get(name) and not Path(os.path.expanduser(values[name])).exists():
            raise ValueError(f"{name}: there is no file {values[name]!r}.")
    with staged(target, [*COMMON_FILES, *tool.FILES], overwrite=options.overwrite) as folder:
        try:
            result = tool(**values)
        except (ValueError, ImportError) as error:
            raise RuntimeError(str(error)) from error
        except (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError) as error:
            raise RuntimeError(f"{type(error).__name__}: {error}") from error
        result.stage(folder, target, _program())
        written = sorted(path.name for path in folder.iterdir())
        findings = repr(result)
    return written, findings, result.exit_status


def _program() -> str:
    """How the next command must start: as this one did, if lpc-run is not on the path."""
    if Path(sys.argv[0]).stem == "lpc-run" and not shutil.which("lpc-run"):
        return sys.argv[0]
    return "lpc-run"
