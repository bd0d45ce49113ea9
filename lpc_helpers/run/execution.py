"""Run a notebook with papermill on this very interpreter, and reduce a failure to one message."""

import builtins
import os
import re
import sys
from collections.abc import Mapping
from subprocess import DEVNULL
from typing import Any

import papermill
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpec
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

KERNEL_NAME = "python3"
# What a fit's progress bar writes. It belongs on the screen, and not in the report.
PROGRESS = re.compile(r"\r?\w+: \d+ steps \[.*?\] *\n?")


class NotebookError(RuntimeError):
    """A cell raised an exception, or the kernel died."""


class _ProgressEcho:
    """Takes the kernel's stderr, and passes on its progress bars."""

    is_in_bar = False

    def write(self, text: str) -> None:
        if bars := PROGRESS.findall(text):
            sys.stderr.write(bars[-1])
            self.is_in_bar = not bars[-1].endswith("\n")
        elif self.is_in_bar:
            sys.stderr.write("\n")
            self.is_in_bar = False

    def flush(self) -> None:
        sys.stderr.flush()


def own_kernel(variables: Mapping[str, str] | None = None) -> type[AsyncKernelManager]:
    """A manager of a silent kernel with these extra variables, whatever kernels are installed."""
    launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    launch += ["--HistoryManager.enabled=False"]
    # Under any other backend, figures would not reach the notebook.
    inline = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}

    class OwnKernel(AsyncKernelManager):
        kernel_spec = KernelSpec(argv=launch, language="python")

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            options["env"] = {**os.environ, **inline, **(variables or {})}
            await super().start_kernel(**options, stdout=DEVNULL, stderr=DEVNULL)

    return OwnKernel


def execute(
    notebook: NotebookNode, values: dict[str, Any], variables: Mapping[str, str]
) -> NotebookNode:
    """The notebook, run in the current folder with these values of its parameters."""
    try:
        executed = papermill.execute_notebook(
            notebook,
            None,
            values,
            kernel_name=KERNEL_NAME,
            language="python",
            progress_bar=sys.stderr.isatty(),
            kernel_manager_class=own_kernel(variables),
            stderr_file=_ProgressEcho() if sys.stderr.isatty() else None,
            record_timing=False,
            coalesce_streams=True,
        )
    except papermill.PapermillExecutionError as error:
        # papermill adds a cell for the values, so the failed cell is found by its source.
        sources = [cell.source for cell in notebook.cells]
        before = notebook.cells[: sources.index(error.source) if error.source in sources else 0]
        prose = "\n".join(cell.source for cell in before if cell.cell_type == "markdown")
        section = ["", *re.findall(r"^#+ (.+)", prose, re.M)][-1]
        raise NotebookError(_explain(error.ename, error.evalue.strip(), section)) from error
    except DeadKernelError as error:
        raise NotebookError("The kernel died. It may have run out of memory.") from error
    del executed.metadata.papermill["input_path"]  # given no path, papermill stores the whole input
    for cell in executed.cells:
        for output in list(cell.get("outputs", [])):
            if output.get("name") == "stderr":
                output.text = PROGRESS.sub("", output.text)
                if not output.text.strip():
                    cell.outputs.remove(output)
    return executed


def _explain(kind: str, text: str, section: str) -> str:
    """A refusal speaks for itself. A KeyError or a failed assertion needs its type and place."""
    builtin = getattr(builtins, kind, ValueError)
    if text and issubclass(builtin, ValueError | OSError | RuntimeError | ImportError):
        return text
    return kind + (f' in the section "{section}"' if section else "") + (text and f": {text}")
