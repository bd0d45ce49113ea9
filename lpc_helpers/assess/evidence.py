"""Predictions lined up with held-out noisy labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..noise.channel import Channel
from ..noise.labels import MISSING, as_column, brief, encode_labels, plain_labels, positions
from ..noise.parsing import SourceNoise, Transition, parse_transition
from ..noise.probabilities import read_probabilities
from ..noise.sources import NoisyLabels, align_labels, read_items

# With more rows a class than this, a class that never occurs is unlikely to be an accident.
ROWS_PER_CLASS = 30


@dataclass(frozen=True)
class Evidence:
    """The labelled rows. Row i predicts the class ``choices[i, j]`` with chance ``rule[i, j]``.

    ``is_hard`` says that the classifier can only ever give one-hot rules. Rows with the same
    ``item`` are answers about one example, and share its weight.
    """

    choices: np.ndarray
    rule: np.ndarray
    is_hard: bool
    labels: NoisyLabels
    item: np.ndarray

    @property
    def channels(self) -> tuple[Channel, ...]:
        return self.labels.channels

    @cached_property
    def n_items(self) -> int:
        return int(self.item.max()) + 1

    @cached_property
    def shares(self) -> np.ndarray:
        """Each source's share of the total weight."""
        return np.bincount(self.labels.source, self._row_weight) / self.n_items

    @cached_property
    def by_source(self) -> sparse.csr_array:
        """Each source's share of each item."""
        source = self.labels.source[:, None]
        return self._per_item(np.ones(source.shape), source, len(self.channels))

    def charges(self, tables: list[np.ndarray]) -> np.ndarray:
        """Each item's mean entry in its sources' ``table[predicted, observed]``."""
        return self._by_entry @ np.hstack(tables).ravel("F")

    @cached_property
    def _row_weight(self) -> np.ndarray:
        return 1 / np.bincount(self.item)[self.item]

    @cached_property
    def _by_entry(self) -> sparse.csr_array:
        starts = np.cumsum([0, *(len(channel.observed) for channel in self.channels)])
        n_classes = len(self.labels.classes)
        first = n_classes * (starts[self.labels.source] + self.labels.observed)
        entries = np.add(first[:, None], self.choices, order="C")
        return self._per_item(self.rule, entries, n_classes * starts[-1])

    def _per_item(self, values: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
        """A line for each item: the mean of its rows, which hold these values in these columns."""
        order = np.argsort(self.item, kind="stable")
        shared = values.take(order, axis=0)
        shared *= self._row_weight[order, None]
        ends = values.shape[1] * np.append(0, np.bincount(self.item).cumsum())
        parts = shared.ravel(), columns.take(order, axis=0).ravel(), ends
        return sparse.csr_array(parts, shape=(self.n_items, width))

    def from_sources(self, kept: list[int]) -> "Evidence":
        """The rows of these sources only."""
        rows = np.isin(self.labels.source, kept)
        if rows.all():
            return self
        labels = replace(
            self.labels,
            channels=tuple(self.channels[index] for index in kept),
            names=tuple(self.labels.names[index] for index in kept),
            source=np.searchsorted(kept, self.labels.source[rows]),
            observed=self.labels.observed[rows],
        )
        item = pd.factorize(self.item[rows])[0]
        return Evidence(self.choices[rows], self.rule[rows], self.is_hard, labels, item)


def read_evidence(
    predicted: Any,
    y_noisy: Any,
    transition: Any,
    sources: Any,
    items: Any,
    prepare: Callable[[Transition], Transition] = lambda parsed: parsed,
) -> Evidence:
    """Check the arguments of ``certify`` and its relatives against each other.

    ``prepare`` may refuse or alter the parsed transition before it meets the labels.
    """
    observed, codes = encode_labels(y_noisy, "y_noisy")
    table = predicted if hasattr(predicted, "shape") else np.asarray(predicted, dtype=object)
    is_table = len(table.shape) == 2 and table.shape[1] > 1
    if not table.shape or table.shape[0] != len(codes):
        raise ValueError(f"predicted has shape {table.shape}, but y_noisy has {len(codes)} rows.")

    if is_table:
        rule, named = read_probabilities(predicted, "predicted")
        is_hard = np.asarray(predicted).dtype.kind in "biu"
    else:
        named, guesses = _read_guesses(predicted)
        rule, is_hard = np.ones((len(guesses), 1)), True

    parsed = prepare(parse_transition(transition, sources, codes != MISSING))
    noises = [noise.require_matrix() for noise in parsed.noises]
    classes = None
    if not any(noise.axes for noise in noises):
        seen = [*observed.tolist(), *([] if named is None else named.tolist())]
        classes = np.array(list(dict.fromkeys(seen)), dtype=object)
        classes = np.sort(plain_labels(classes, "predicted with y_noisy"))
        stated = next((noise.tables.shape[2] for noise in noises if noise.tables is not None), 0)
        count = rule.shape[1] if named is None else stated
        if _are_indices(classes, count, len(codes), is_sure=named is None):
            _check_lone_one(classes, noises, has_columns=named is None)
            classes = np.arange(count)
    labels = align_labels(observed, codes, parsed, classes)

    if named is not None:
        columns = positions(named, labels.classes)
        if (columns == MISSING).any():
            raise ValueError(
                f"predicted has {brief(named[columns == MISSING])}, but the transition's true "
                f"classes are {brief(labels.classes)}."
            )
    elif rule.shape[1] == len(labels.classes):
        columns = np.arange(rule.shape[1])
    else:
        raise ValueError(
            f"predicted has {rule.shape[1]} columns for the classes {brief(labels.classes)}. "
            "Name its columns by passing a DataFrame."
        )
    item = np.arange(len(codes)) if items is None else read_items(items, len(codes))
    choices = np.broadcast_to(columns, rule.shape) if is_table else columns[guesses, None]
    evidence = Evidence(choices, rule, is_hard, labels, item)
    return evidence.from_sources(list(range(len(labels.channels))))


def _are_indices(labels: np.ndarray, count: int, n_rows: int, *, is_sure: bool) -> bool:
    """Whether these are some of the labels 0 to ``count - 1``, with the rest absent by chance.

    Otherwise the matrix is more likely of the wrong size. Labels that count from 1 never qualify.
    """
    seen = set(labels.tolist())
    is_plausible = is_sure or count - 1 in seen or n_rows < ROWS_PER_CLASS * count
    return seen < {*range(count)} and (0 in seen or count == 2) and is_plausible


def _check_lone_one(seen: np.ndarray, noises: list[SourceNoise], *, has_columns: bool) -> None:
    """The label 1 is the second class of 0 and 1, and the first of 1 and 2."""
    if seen.dtype == bool or seen.tolist() != [1]:
        return
    stated = [noise.tables for noise in noises if noise.tables is not None]
    if has_columns or any(not np.allclose(each, each[:, ::-1, ::-1]) for each in stated):
        raise ValueError(
            "Every label is 1, which could be the first class or the second. Pass transition as "
            "a DataFrame that names the observed labels in its index and the true ones on top."
        )


def _read_guesses(predicted: Any) -> tuple[np.ndarray, np.ndarray]:
    column = pd.Series(as_column(predicted, "predicted")).infer_objects()
    if column.dtype.kind == "f" and (column.dropna() % 1).any():
        raise ValueError(
            "predicted looks like the probability of one class. Pass labels, or one column of "
            "probabilities for each class."
        )
    named, codes = encode_labels(column, "predicted")
    if (codes == MISSING).any():
        raise ValueError("predicted has missing entries. A classifier must label every row.")
    return named, codes
