"""Cheap guesses at the true classes, checked and put on one list of classes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...features.frames import as_plain
from ...noise.labels import MISSING, as_column, brief, encode_labels, plain_labels, positions
from ...noise.probabilities import read_probabilities
from .groups import read_kinds
from .scale import Scale

MAX_CLASSES = 1_000
# Each belief is worked out for every row and class.
MAX_ENTRIES = 100_000_000


@dataclass(frozen=True, eq=False)
class Guesses:
    """``choices[j, i]`` is the position in ``classes`` of guess j for row i, or ``MISSING``.

    ``chances[j]`` holds the probabilities behind that guess, or None if it gave only labels. With a
    ``scale``, the choices are scores from 0 to 1. ``kinds`` has a line for each column of
    categories. If there are ``groups``, the first line is each row's position among them.
    """

    index: pd.Index
    names: list[Any]
    classes: np.ndarray
    choices: np.ndarray
    chances: list[np.ndarray | None]
    kinds: np.ndarray
    groups: list[Any]
    scale: Scale | None = None

    def has_kind(self, rows: np.ndarray) -> np.ndarray:
        """For each of these rows, a flag for each kind."""
        return (self.kinds[:, rows, None] == np.arange(self.kinds.max(initial=-1) + 1)).any(axis=0)

    def of_rows(self, rows: np.ndarray) -> "Guesses":
        chances = [None if each is None else each[rows] for each in self.chances]
        choices, kinds = self.choices[:, rows], self.kinds[:, rows]
        return replace(self, index=pd.Index(rows), choices=choices, chances=chances, kinds=kinds)

    def choice(self, name: Any) -> np.ndarray:
        if name not in self.names:
            raise ValueError(f"No guess is called {name!r}. The guesses are {brief(self.names)}.")
        return self.choices[self.names.index(name)]


def read_guesses(
    guesses: Any, by: Any = None, covariates: Any = None, scale: Scale | None = None
) -> Guesses:
    guesses = as_plain(guesses)
    if not isinstance(guesses, Mapping | pd.DataFrame) or not len(guesses.keys()):
        raise ValueError('guesses must name at least one guess, as in {"model": predicted}.')
    tables = _as_pandas({name: as_plain(guess) for name, guess in guesses.items()})
    if len(tables) < len(guesses.keys()):
        raise ValueError("Two guesses have the same name. Rename one.")
    index = _shared_index(tables)
    titles = [f"guess {name!r}" for name in tables]
    aligned = [t if t.index.equals(index) else t.reindex(index) for t in tables.values()]
    groups = read_kinds(by, covariates, index)
    if scale is not None:
        if any(table.ndim == 2 for table in aligned):
            raise ValueError("With a scale, each guess must be one column of scores.")
        scores = np.array([*map(scale.shrink, aligned, (f"The {title}" for title in titles))])
        return Guesses(index, [*tables], np.zeros(0), scores, [None] * len(tables), *groups, scale)
    read = [_read_labels(title, table) for title, table in zip(titles, aligned, strict=True)]
    named = pd.unique(np.concatenate([labels.astype(object) for labels, _ in read]))
    classes = np.sort(plain_labels(named, "guesses"))
    if len(classes) > (limit := min(MAX_CLASSES, MAX_ENTRIES // len(index))):
        raise ValueError(
            f"The guesses name {len(classes):,} classes, and the limit at {len(index):,} rows is "
            f"{limit:,}. Merge rare classes, and check that no guess is an id."
        )
    choices, chances = np.empty((len(tables), len(index)), int), []
    for choice, title, table, (labels, codes) in zip(choices, titles, aligned, read, strict=True):
        columns, spread = positions(labels, classes), None
        if table.ndim == 2:
            is_given = codes != MISSING
            given = read_probabilities(table if is_given.all() else table[is_given], title)[0]
            given = given.astype(np.float32)
            codes[is_given] = given.argmax(axis=1)
            spread = np.zeros((len(index), len(classes)), np.float32, order="F")
            spread[np.ix_(is_given, columns)] = given
        choice[:] = np.append(columns, MISSING)[codes]
        chances.append(spread)
    return Guesses(index, list(tables), classes, choices, chances, *groups)


def _as_pandas(guesses: dict[Any, Any]) -> dict[Any, pd.Series | pd.DataFrame]:
    """An array's rows follow the first Series or DataFrame, and its columns the classes."""
    indexes = [g.index for g in guesses.values() if isinstance(g, pd.Series | pd.DataFrame)]
    tables, unnamed = {}, []
    for name, guess in guesses.items():
        if np.ndim(guess) == 2 and np.shape(guess)[1] > 1:
            table = pd.DataFrame(guess, copy=False)
            unnamed += [] if isinstance(guess, pd.DataFrame) else [name]
        elif isinstance(guess, pd.Series | pd.DataFrame):
            table = guess if guess.ndim == 1 else guess.iloc[:, 0]
        else:
            table = pd.Series(as_column(guess, f"guess {name!r}")).infer_objects()
        is_array = not isinstance(guess, pd.Series | pd.DataFrame)
        follows = is_array and indexes and len(table) == len(indexes[0])
        tables[name] = table.set_axis(indexes[0]) if follows else table
    for name in unnamed:
        others = (table for other, table in tables.items() if other not in unnamed)
        named = {
            label for t in others for label in (t.columns if t.ndim == 2 else t.dropna().unique())
        }
        if len(named) == tables[name].shape[1]:
            tables[name].columns = np.sort(plain_labels(np.array([*named], object), "guesses"))
        elif not named <= set(tables[name].columns):
            raise ValueError(
                f"The guess {name!r} has {tables[name].shape[1]} columns, and the others name "
                f"{len(named)} classes. Pass a DataFrame with the classes as its columns."
            )
    return tables


def _shared_index(tables: dict[Any, pd.Series | pd.DataFrame]) -> pd.Index:
    first, index = next((name, table.index) for name, table in tables.items())
    for name, table in tables.items():
        if table.index.has_duplicates:
            raise ValueError(
                f"The index of guess {name!r} repeats {table.index[table.index.duplicated()][0]!r}"
                ", so a verdict could not name its row. Use reset_index(drop=True)."
            )
        if not table.index.equals(index) and len(
            table.index.symmetric_difference(index, sort=False)
        ):
            raise ValueError(
                f"The guesses {first!r} ({len(index):,} rows) and {name!r} ({len(table):,} rows) "
                "are not on one index. Where a guess has no answer, give NaN."
            )
    if index.empty:
        raise ValueError("The guesses have no rows.")
    return index


def _read_labels(title: str, guess: Any) -> tuple[np.ndarray, np.ndarray]:
    """The classes that a guess names, and its choice among them. A table's only marks its gaps."""
    is_given = pd.notna(guess.to_numpy()).reshape(len(guess), -1).any(axis=1)
    if not is_given.any():
        raise ValueError(f"Every entry of {title} is missing. Leave it out.")
    if isinstance(guess, pd.Series):
        if guess.dtype.kind == "f" and guess.dropna().between(0, 1).all() and (guess % 1).any():
            raise ValueError(
                f"The {title} looks like the probability of one class. Pass labels, or a "
                "DataFrame with a column of probabilities for each class."
            )
        return encode_labels(guess, title)
    return plain_labels(guess.columns, title), np.where(is_given, 0, MISSING)
