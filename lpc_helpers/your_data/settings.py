"""The notebooks' parameters, checked. Plain papermill may pass any of them as the wrong type."""

import csv
import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

from ..tables.check_sheet import MAX_SHEET_ROWS


@dataclass(frozen=True)
class Parameters:
    """Checks each field by its name, which means the same in every notebook."""

    NEED_DATA: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for name in (each.name for each in fields(self)):
            object.__setattr__(self, name, READERS.get(name, _text)(name, getattr(self, name)))
        stray = [name for name in self.NEED_DATA if getattr(self, name)]
        if stray and not vars(self)["data"]:
            raise ValueError(f"{stray[0]} was given without data. Set data to your table's file.")


@dataclass(frozen=True)
class Settings(Parameters):
    data: str = ""
    label: str = ""
    flip_rate: float | None = None
    transition: str = ""
    source: str = ""
    trusted: str = ""
    id: str = ""
    ignore: list[str] = field(default_factory=list)
    predict: str = ""
    confidence: float = 0.95
    seed: int = 0
    out: str = ""
    encoding: str = ""
    decimal: str = ""
    embeddings: str = ""
    budget: int | None = None
    checked: str = ""
    n_jobs: int = -1

    NEED_DATA: ClassVar = (
        *("label", "transition", "source", "trusted", "id", "predict"),
        *("encoding", "decimal", "embeddings"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.flip_rate is not None and self.transition:
            raise ValueError("flip_rate and transition both describe the noise. Give only one.")


def _text(name: str, value: Any) -> str:
    if isinstance(value, list | tuple | dict):
        raise ValueError(f"{name} takes one name, not {value!r}.")
    return "" if value is None else str(value).strip()


def split_names(value: Any) -> list[str]:
    """Column names from a list, or from text such as "a, b" or "['a', 'b']"."""
    if not isinstance(value, list | tuple):
        text = _text("ignore", value)
        text = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        value = [name.strip("' ") for name in next(csv.reader([text], skipinitialspace=True))]
    return [text for name in value if (text := _text("ignore", name))]


def _number(value: Any) -> float:
    """NaN, which fails every check of range, for anything that is no number."""
    try:
        return float(str(value))
    except ValueError:
        return math.nan


def _is_unset(value: Any) -> bool:
    return str(value).strip().lower() in ("", "none", "null")


def _flip_rate(name: str, value: Any) -> float | None:
    if _is_unset(value):
        return None
    if not 0 <= _number(value) < 1:
        raise ValueError(
            f"{name} must be at least 0 and below 1, such as 0.15 for 15%; not {value!r}."
        )
    return _number(value)


def _confidence(name: str, value: Any) -> float:
    if not 0 < _number(value) < 1:
        raise ValueError(f"{name} must lie between 0 and 1, such as 0.95; not {value!r}.")
    return _number(value)


def _whole(name: str, value: Any, least: int, most: int) -> int:
    if not (least <= _number(value) <= most and _number(value).is_integer()):
        raise ValueError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    return int(_number(value))


def _jobs(name: str, value: Any) -> int:
    if not (_number(value) == -1 or (1 <= _number(value) <= 1024 and _number(value).is_integer())):
        raise ValueError(f"{name} must be -1 for every core, or from 1 to 1024; not {value!r}.")
    return int(_number(value))


def _one_of(name: str, value: Any, choices: dict[str, Any]) -> Any:
    if (word := _text(name, value).lower()) not in choices:
        named = " or ".join(f'"{choice}"' for choice in choices if choice)
        raise ValueError(f"{name} must be {named}, not {value!r}.")
    return choices[word]


READERS: dict[str, Callable[[str, Any], Any]] = {
    "ignore": lambda _, value: split_names(value),
    "guesses": lambda _, value: split_names(value),
    "flip_rate": _flip_rate,
    "confidence": _confidence,
    "seed": lambda name, value: _whole(name, value, 0, 2**32 - 1),
    "n_jobs": _jobs,
    "budget": lambda name, value: (
        None if _is_unset(value) else _whole(name, value, 1, MAX_SHEET_ROWS)
    ),
    "decimal": lambda name, value: _one_of(name, value, {"": "", ".": ".", ",": ","}),
    "new_rows": lambda name, value: _one_of(name, value, {"true": True, "false": False}),
}
