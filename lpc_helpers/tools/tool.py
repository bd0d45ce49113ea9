"""What the three tools share: checked parameters, a summary, a page, and a folder of files."""

import json
import os
import platform
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from ..report.publishing import staged
from .gate import EXIT_STATUS
from .pages import read_messages, render
from .parameters import PARAMETERS, is_given
from .repeating import is_literal, next_folder, notebook_bytes, python_call, shell_command

FORMAT_VERSION = 2
SUMMARY, PAGE, NOTEBOOK = COMMON_FILES = ("summary.json", "report.html", "report.ipynb")
PACKAGES = "lpc-helpers numpy scipy pandas scikit-learn highspy openpyxl pyarrow"


@dataclass(eq=False, repr=False)
class Tool:
    """A tool is a dataclass whose fields are its parameters. It runs as soon as it is made.

    ``NAME`` is that of its command and its templates, ``FILES`` lists what else it may write, and
    ``NEED_DATA`` the parameters that make no sense for the bundled example.
    """

    NAME: ClassVar[str]
    FILES: ClassVar[tuple[str, ...]]
    NEED_DATA: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        """Write the parameters' help into the docstring, where it says so."""
        names = [name for name in cls.__annotations__ if name in PARAMETERS]
        entries = (f"{name}\n    {PARAMETERS[name].help}" for name in names)
        listing = textwrap.indent("\n".join(entries), "    ").strip()
        cls.__doc__ = (cls.__doc__ or "").replace("{parameters}", listing)

    def __post_init__(self) -> None:
        self.parameters = self.check({name: getattr(self, name) for name in self.defaults()})
        vars(self).update(self.parameters)
        self._folder: Path | None = None
        self._program = "lpc-run"
        self._facts, self._shown = self._run()

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        """Each parameter's default, by name."""
        return {each.name: each.default for each in fields(cls)}

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """All the parameters, checked. No file is read."""
        values = cls.defaults() | dict(given)
        values = {name: PARAMETERS[name].read(name, value) for name, value in values.items()}
        stray = [name for name in cls.NEED_DATA if is_given(values[name])]
        if stray and not is_given(values["data"]):
            raise ValueError(f"{stray[0]} was given without data. Set data to your table's file.")
        return values

    @property
    def summary(self) -> dict[str, Any]:
        """The results as plain data, as in summary.json."""
        versions = {name: version(name) for name in PACKAGES.split()}
        messages = self._messages()
        sentences = {
            f"{kind}s": [each.sentences for each in messages if each.kind == kind]
            for kind in ("finding", "next_step", "caution")
        }
        summary = {
            "format_version": FORMAT_VERSION,
            "parameters": self.parameters,
            "versions": {"python": platform.python_version(), **versions},
            **self._facts,
            **sentences,
            "messages": [{"kind": m.kind, "code": m.code, "text": m.sentences} for m in messages],
            "next_command": self._next_command(),
        }
        return json.loads(json.dumps(summary, default=_as_json, allow_nan=False))

    @property
    def exit_status(self) -> int:
        """That of ``lpc-run``. It is 0 unless a requirement has failed or is not yet decided."""
        gate = self._facts.get("gate")
        return EXIT_STATUS[gate["result"]] if gate else 0

    def write(self, folder: str | os.PathLike) -> None:
        """Write the files of ``lpc-run`` to a folder: all or none. No existing file is replaced."""
        target = Path(os.path.expanduser(folder))
        with staged(target, (), beside_others=True) as scratch:
            self.stage(scratch, target)
            if (target / NOTEBOOK).exists():  # papermill's own output, which repeats the run too
                (scratch / NOTEBOOK).unlink()

    def stage(self, scratch: Path, target: Path, program: str = "lpc-run") -> None:
        """Write the files to ``scratch``, with a next command that finds them in ``target``."""
        self._folder, self._program = target, program
        for name, content in self._files():
            (scratch / name).write_bytes(content)
        (scratch / SUMMARY).write_text(json.dumps(self.summary, indent=2) + "\n")
        page = self._page(is_whole_document=True)
        whole = render("document.html", page=page, name=self._shown["name"])
        (scratch / PAGE).write_text(whole, "utf-8", "replace")
        notebook = notebook_bytes(type(self).__name__, self.parameters, self._page(), repr(self))
        (scratch / NOTEBOOK).write_bytes(notebook)

    def __repr__(self) -> str:
        return render("terminal.txt", messages=self._messages(), command=self._next_command())

    def _repr_html_(self) -> str:
        return self._page()

    def _page(self, **options: bool) -> str:
        words = {"messages": self._messages(), "command": self._next_command()}
        return render(f"{self.NAME}.html", **self._context(), **words, **options)

    def _context(self) -> dict[str, Any]:
        return {**self._facts, **self._shown, "given": self.parameters, "folder": self._folder}

    def _messages(self) -> list[Any]:
        return read_messages(f"{self.NAME}.txt", self._context())

    def _next_command(self, **others: Any) -> str | None:
        """A command for the shell if it can repeat this run, and else a line of Python."""
        if (changes := self._next_parameters()) is None:
            return None
        defaults, values = self.check({}), self.parameters | changes | others
        values = {
            name: value
            for name, value in values.items()
            if not is_literal(value) or value != defaults[name]
        }
        if self._folder is None or not all(map(is_literal, values.values())):
            return python_call(type(self).__name__, values)
        return shell_command(self._program, self.NAME, values, next_folder(self._folder))

    def _run(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Do the work. Return the fields of summary.json, and what only the page needs."""
        raise NotImplementedError

    def _files(self) -> Iterator[tuple[str, bytes]]:
        """The name and contents of each of the tool's own files."""
        raise NotImplementedError

    def _next_parameters(self) -> dict[str, Any] | None:
        """The parameters that the next run changes, or None if there is no next run."""
        raise NotImplementedError


def _as_json(value: Any) -> Any:
    """A numpy number as a Python one, and a DataFrame or a model by its type."""
    return value.item() if pd.api.types.is_scalar(value) else f"a {type(value).__name__}"
