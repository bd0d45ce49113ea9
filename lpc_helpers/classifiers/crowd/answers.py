"""Read a crowd's answers, in long or wide layout, and the items that were verified."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...features.frames import as_plain
from ...features.spelling import with_new_classes
from ...noise.labels import MISSING, as_column, brief, encode_labels, positions

MANY_LABELS = 10


@dataclass(frozen=True)
class Answers:
    """In answer ``a``, ``sources[source[a]]`` put ``items[item[a]]`` in ``classes[label[a]]``.

    ``verified`` holds each item's true class, or ``MISSING``. ``idle`` sources gave no answer.
    """

    items: pd.Index
    sources: pd.Index
    classes: np.ndarray
    item: np.ndarray
    source: np.ndarray
    label: np.ndarray
    verified: np.ndarray
    idle: pd.Index

    @cached_property
    def weight(self) -> np.ndarray:
        """Each answer's share of the one vote that its source has on its item."""
        pair, _ = pd.factorize(self.item * len(self.sources) + self.source)
        return 1 / np.bincount(pair)[pair]

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The source and the label of each pair of them that occurs, and each answer's pair."""
        codes, pair = np.unique(self.source * len(self.classes) + self.label, return_inverse=True)
        source, label = np.divmod(codes, len(self.classes))
        return source, label, pair

    @cached_property
    def votes(self) -> sparse.csr_array:
        """A row for each item, and a column for each of the ``pairs``."""
        source, _, pair = self.pairs
        shape = len(self.items), len(source)
        cells = self.item.astype(np.int32), pair.astype(np.int32)
        return sparse.csr_array((self.weight, cells), shape=shape)


def read_answers(y: Any, items: Any = None, sources: Any = None, verified: Any = None) -> Answers:
    """Check the arguments of ``Consensus.fit``. A missing label is no answer."""
    y = as_plain(y)
    if items is None and sources is None:
        table = _wide_table(y)
        item_ids, source_ids, rows = table.index, table.columns, table.index
        item_of_row = np.arange(len(table))
        item, source = np.nonzero(table.notna().to_numpy())
        labels, label = encode_labels(table.to_numpy(object)[item, source])
        item, source, label = (each[label != MISSING] for each in (item, source, label))
        _refuse_ids(source_ids, source, label)
    else:
        labels, label = encode_labels(y)
        indexed = (each for each in (y, items, sources) if isinstance(each, pd.Series))
        rows = next((each.index for each in indexed), pd.RangeIndex(len(label)))
        answered = label != MISSING
        item_of_row, item_ids = _read_ids(items, "items", y, answered)
        source, source_ids = _read_ids(sources, "sources", y, answered)
        item, source, label = item_of_row[answered], source[answered], label[answered]
    if not len(label):
        raise ValueError("y has no answer: every label is missing.")

    checked, verdicts = _read_verified(verified, item_ids, rows, item_of_row)
    found, verdict = encode_labels(verdicts, "verified")
    classes = _all_classes(labels, found)
    verdict = positions(found, classes)[verdict]
    truth = np.full(len(item_ids), MISSING)
    truth[checked] = verdict
    if len(torn := np.unique(checked[truth[checked] != verdict])):
        raise ValueError(
            f"verified gives more than one label to the items {brief(item_ids[torn])}. Keep one."
        )
    active, source = np.unique(source, return_inverse=True)
    label = positions(labels, classes)[label]
    idle = source_ids.delete(active)
    return Answers(item_ids, source_ids[active], classes, item, source, label, truth, idle)


def _wide_table(y: Any) -> pd.DataFrame:
    if not isinstance(y, pd.DataFrame):
        cells = np.array(y, dtype=object)
        if cells.ndim != 2:
            raise ValueError(
                "Pass items= and sources= with one answer per row, or let y be a DataFrame with "
                "a row for each item and a column for each source."
            )
        y = pd.DataFrame(cells)
    for ids, axis, kind in (y.index, "row", "item"), (y.columns, "column", "source"):
        if ids.has_duplicates:
            raise ValueError(
                f"y must have one {axis} for each {kind}, but repeats "
                f"{brief(ids[ids.duplicated()].unique())}. For repeated answers, pass one answer "
                "per row, with items= and sources=."
            )
    return y


def _refuse_ids(columns: pd.Index, source: np.ndarray, label: np.ndarray) -> None:
    """Name a column whose values are many, and mostly found in no other column."""
    cells = pd.DataFrame({"source": source, "label": label})
    is_own = cells.groupby("label")["source"].transform("nunique") == 1
    n_own = cells[is_own].groupby("source")["label"].nunique()
    is_odd = (n_own > MANY_LABELS) & (is_own.groupby(source).mean()[n_own.index] > 0.5)
    if len(columns) > 1 and is_odd.any():
        raise ValueError(
            f"The columns {brief(columns[n_own.index[is_odd]])} look like ids or features, and not "
            "answers. Leave them out, or make ids the index. If y has one answer per row, pass "
            "its labels as y, with items= and sources=."
        )


def _read_ids(ids: Any, name: str, y: Any, answered: np.ndarray) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among the sorted ids, and those ids."""
    if ids is None:
        raise ValueError(f"With one answer per row, pass {name}= too, with an id for each row.")
    column = as_column(ids, name)
    if len(column) != len(answered):
        raise ValueError(f"{name} has {len(column)} entries for {len(answered)} rows.")
    if isinstance(ids, pd.Series) and isinstance(y, pd.Series) and _is_shuffled(ids.index, y.index):
        raise ValueError(f"{name} has the rows of y in another order. Put them in the same order.")
    try:
        codes, distinct = pd.factorize(column, sort=True)
    except TypeError:
        raise ValueError(f"{name} must hold ids of one kind, such as numbers or text.") from None
    if len(bare := np.flatnonzero(answered & (codes == MISSING))):
        raise ValueError(f"The row at position {bare[0]} has a label but no id in {name}.")
    return codes, pd.Index(np.asarray(distinct), name=getattr(ids, "name", None)).infer_objects()


def _is_shuffled(first: pd.Index, second: pd.Index) -> bool:
    return not first.equals(second) and bool(first.isin(second).all())


def _read_verified(
    verified: Any, items: pd.Index, rows: pd.Index, item_of_row: np.ndarray
) -> tuple[np.ndarray, pd.Series]:
    """The positions of the verified items, which may repeat, and their labels."""
    if isinstance(verified, pd.DataFrame) and verified.shape[1] == 1:
        verified = verified.iloc[:, 0]
    if verified is None or isinstance(verified, Mapping):
        verified, by_row = pd.Series(dict(verified or {}), dtype=object), False
    elif isinstance(verified, pd.Series):
        by_row = verified.index.equals(rows)
        if by_row and rows.isin(items).all() and (items.get_indexer(rows) != item_of_row).any():
            raise ValueError(
                "The index of verified fits both the items and the rows of y. Pass a dict by "
                "item, or a list with one entry for each row."
            )
    else:
        verified, by_row = pd.Series(as_column(verified, "verified")), True
        if len(verified) != len(rows):
            raise ValueError(
                f"verified has {len(verified)} entries for {len(rows)} rows. Give one for each "
                "row, or a Series or dict by item."
            )
    known = encode_labels(verified, "verified")[1] != MISSING
    checked = (item_of_row if by_row else items.get_indexer(verified.index))[known]
    if (checked == MISSING).any():
        raise ValueError(
            f"verified has labels for {brief(verified.index[known][checked == MISSING])}, which "
            f"match none of the items, {brief(items)}. Correct the ids, or leave them out."
        )
    return checked, verified[known]


def _all_classes(answered: np.ndarray, verified: np.ndarray) -> np.ndarray:
    """The labels that were given or verified, in the type of the answers if those show all."""
    if (positions(verified, answered) != MISSING).all():
        return answered
    return np.sort(with_new_classes(answered, verified, "y with verified"))
