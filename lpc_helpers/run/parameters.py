"""A notebook's parameters, and values for them read by the type of each default."""

import ast
import csv
import difflib
import io
import json
import math
import re
import tokenize
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

# The chapters name their parameters alike, so a name tells which numbers make no sense.
RANGES: list[tuple[str, str, Callable[[float], bool]]] = [
    (r"seed", "from 0 to 4294967295", lambda x: 0 <= x < 2**32),
    (r"folds", "at least 2", lambda x: x >= 2),
    (r"n_(?!jobs)\w+|(\w+_)?(repeats|sizes?|budgets?)", "at least 1", lambda x: x >= 1),
    (r"confidence|alpha", "above 0 and below 1", lambda x: 0 < x < 1),
    (r"flip_rate", "at least 0 and below 1", lambda x: 0 <= x < 1),
    (r"rho(_\w+)?|noise_pairs|(\w+_)?(rates?|shares?)", "from 0 to 1", lambda x: 0 <= x <= 1),
    (r"(\w+_)?widths?", "at least 0", lambda x: x >= 0),
]


@dataclass(frozen=True)
class Parameter:
    """One line of a parameters cell."""

    default: Any
    comment: str


def declared_parameters(notebook: Any) -> dict[str, Parameter]:
    """The literals that the cell tagged ``parameters`` assigns, with their comments."""
    cells = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    source = next((cell.source for cell in cells), "")
    try:
        lines = ast.parse(source).body
    except SyntaxError as error:
        raise ValueError(f"The parameters cell is not plain Python: {error}.") from None
    comments = {
        token.start[0]: token.string.lstrip("# ")
        for token in tokenize.generate_tokens(io.StringIO(source).readline)
        if token.type == tokenize.COMMENT
    }
    declared = {}
    for line in lines:
        match line:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ):
                try:
                    default = ast.literal_eval(value)
                except ValueError:
                    raise ValueError(f"The default of {name} must be a literal.") from None
                declared[name] = Parameter(default, comments.get(line.lineno, ""))
    return declared


def read_parameter_file(path: Path) -> dict[str, Any]:
    """The entries of a YAML or JSON file, with every value still text."""
    try:
        # YAML's own guesses would turn 007 into 7 and a column called "no" into False.
        entries = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise ValueError(f"{path} is not valid YAML{where}.") from None
    if entries and not isinstance(entries, dict):
        raise ValueError(f'{path} must hold lines such as "seed: 1".')
    return entries or {}


def read_values(declared: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """Turn text, or lists of text, into checked values. Unknown names are refused."""
    refuse_unknown(given, declared)
    return {name: _read(name, raw, [declared[name].default]) for name, raw in given.items()}


def refuse_unknown(given: Iterable[str], declared: Collection[str]) -> None:
    for name in given:
        if name not in declared:
            raise ValueError(f"No parameter is called {name!r}. {suggest(name, declared)}")


def describe_parameter(name: str, default: Any, comment: str) -> str:
    """One line of ``lpc-run --list``."""
    value = "none" if default is None else json.dumps(default)
    return f"  {f'{name} = {value}':<26}  {comment}".rstrip()


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or all of them if none is near."""
    choices = list(choices)
    if nearest := difflib.get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from {', '.join(choices)}." if choices else "There are none."


def _read(name: str, raw: Any, examples: list[Any]) -> Any:
    """Read one value like the examples: the default, or all its entries at this depth."""
    example = examples[0] if examples else ""
    if isinstance(example, list | tuple):
        return _read_list(name, raw, examples)
    if not isinstance(raw, str):
        raise ValueError(f"{name} needs a single value in place of {raw!r}.")
    if isinstance(example, str):
        return raw
    word = raw.strip().lower()
    if isinstance(example, bool):
        if word not in ("true", "false"):
            raise ValueError(f"{name} must be true or false, not {raw!r}.")
        return word == "true"
    if example is None and word in ("", "none", "null", "~"):
        return None
    return _read_number(name, raw, whole=all(isinstance(each, int) for each in examples))


def _read_list(name: str, raw: Any, examples: list[Any]) -> list[Any]:
    entries = _split(raw.strip()) if isinstance(raw, str) else raw
    inner = [entry for example in examples for entry in example]
    lengths = {len(example) for example in examples}
    in_rows = len(examples) > 1 and len(lengths) == 1
    if (
        not isinstance(entries, list)
        or (inner and not entries)
        or (in_rows and len(entries) not in lengths)
    ):
        form = "hold lists" if in_rows else "be a list"
        raise ValueError(f"{name} must {form} such as {examples[0] or '[a, b]'}, not {raw!r}.")
    return [_read(name, entry, inner) for entry in entries]


def _split(text: str) -> Any:
    if not text.startswith("["):
        return [entry.strip() for row in csv.reader([text], skipinitialspace=True) for entry in row]
    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        return None


def _read_number(name: str, text: str, *, whole: bool) -> int | float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or (whole and not number.is_integer()):
        raise ValueError(f"{name} must be a {'whole ' if whole else ''}number, not {text!r}.")
    for pattern, wanted, holds in RANGES:
        if re.fullmatch(pattern, name) and not holds(number):
            raise ValueError(f"{name} must be {wanted}, not {text.strip()}.")
    return int(number) if whole else number
