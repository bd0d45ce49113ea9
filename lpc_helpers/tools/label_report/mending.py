"""Change an unchecked label only where the verdicts show that changing helps."""

import numpy as np
import pandas as pd

from ...checks import Verdicts
from ...features.spelling import name_key
from ...tables import Table
from ...tables.table import FIRST_ROW
from ..columns import ADDED, CHANCE, MARK, ORIGINAL
from ..listings import DIGITS
from .fits import Opinion, chance_wrong, likeliest, one_hot
from .inputs import Inputs
from .labels import majority

VERIFIED, CHANGED, KEPT = MARKS = ("verified", "changed", "kept")
# One suggestion that proved right may be luck.
LEAST_FIXES = 2
# Classes with fewer rows than this in the sample are judged together.
LEAST_CHECKED = 10


def propose(inputs: Inputs, opinion: Opinion, checked: Verdicts) -> pd.DataFrame:
    """For each row of the table, what ``mend`` needs. Several raters' label is their majority.

    An item's suggestion never uses its own verdict. That of an exact copy comes before the model.
    """
    chances, item, answers = opinion.held_out, inputs.items.item, inputs.labels.answers
    verdicts = checked.classes
    own = pd.DataFrame(one_hot(verdicts.reindex(chances.index), list(chances)), chances.index)
    of_copies = own.groupby(inputs.items.copy[chances.index]).transform("sum") - own
    columns = {
        "item": item,
        "original": majority(answers["label"], answers.index).reindex(item.index),
        "suggested": item.map(likeliest(chances + of_copies.to_numpy())),
        "verified": item.map(verdicts),
        "weight": item.map(pd.Series(checked.weights, checked.order)),
    }
    return pd.DataFrame(columns).astype(
        dict.fromkeys(["original", "suggested", "verified"], object)
    )


def mend(rows: pd.DataFrame, opinion: Opinion, sample: pd.Index) -> pd.DataFrame:
    """Mend each row's ``original`` label, given its ``item``, ``suggested`` and ``verified`` class.

    The random ``sample`` of items tests the suggestions: one *fixes* a wrong label, or *breaks* a
    right one. They are taken only if they fix more than they break in all. Even so, a class is
    left alone if they fixed fewer than two of its labels, or broke more than they fixed. Classes
    with few rows in the sample count their fixes together.

    Returns
    -------
    DataFrame
        The mended ``label``, its ``mark``, the ``original`` and its ``chance`` of being wrong, and
        the label that the row would have had ``if_unchecked``.
    """
    original, suggested, verified = rows["original"], rows["suggested"], rows["verified"]
    is_proposed = original.isin(opinion.posterior.columns) & (suggested != original)
    is_tested = is_proposed & rows["item"].isin(sample)
    tests = pd.DataFrame(
        {"fixes": is_tested & (suggested == verified), "breaks": is_tested & (original == verified)}
    ).astype(int)
    size = original.map(original[rows["item"].isin(sample)].value_counts())
    # An aimed sample is even only among rows of one weight.
    alike = [original.where(size >= LEAST_CHECKED, ""), rows["weight"]]
    groupings = [[np.zeros(len(rows))], alike, [original]]

    def count(keys: list) -> pd.DataFrame:
        return tests.groupby(keys, dropna=False).transform("sum")

    is_changed = is_proposed & _helps(*map(count, groupings))
    # A verdict that let its own suggestion pass says nothing of the unchecked rows.
    is_changed &= _helps(*(count(keys) - count([rows["item"], *keys]) for keys in groupings))
    return change_labels(rows, opinion, suggested.where(is_changed))


def change_labels(rows: pd.DataFrame, opinion: Opinion, changes: pd.Series) -> pd.DataFrame:
    """The result of ``mend``, where the unchecked rows take any class that is in ``changes``."""
    original, verified = rows["original"], rows["verified"]
    is_changed = changes.notna() & (changes != original)
    if_unchecked = changes.astype(object).where(is_changed, original)
    columns = {
        "label": verified.where(verified.notna(), if_unchecked),
        "mark": np.select([verified.notna(), is_changed], [VERIFIED, CHANGED], KEPT),
        "original": original,
        "chance": chance_wrong(opinion.posterior.loc[rows["item"]], original).round(DIGITS),
        "if_unchecked": if_unchecked,
    }
    return pd.DataFrame(columns)


def _helps(in_all: pd.DataFrame, in_alike: pd.DataFrame, in_class: pd.DataFrame) -> pd.Series:
    is_supported = in_alike["fixes"] >= in_alike["breaks"].clip(lower=LEAST_FIXES)
    is_supported &= in_class["fixes"] >= in_class["breaks"]
    return is_supported & (in_all["fixes"] > in_all["breaks"])


def mended_table(
    mended: pd.DataFrame, table: Table, label_columns: list[str], values: dict[str, object]
) -> pd.DataFrame:
    """The user's table with the mended labels, as its own ``values``. Raters' columns all stay."""
    cells = table.cells.copy()
    if table.frame is not None:
        cells = table.frame.iloc[cells.index - FIRST_ROW][list(cells)].set_axis(cells.index).copy()
    label, original = (
        mended[name].map(lambda text: values.get(text, text)) for name in ("label", "original")
    )
    added = {MARK: mended["mark"], ORIGINAL: original, CHANCE: mended["chance"]}
    if len(label_columns) == 1:
        added[ORIGINAL] = typed = cells[label_columns[0]]
        differs = mended["label"].notna() & (mended["label"] != mended["original"])
        if differs.any():
            kind = "category" if typed.dtype == "category" else object
            cells[label_columns[0]] = typed.astype(object).mask(differs, label).astype(kind)
    else:
        added = {"label": label} | added
    taken = {*map(name_key, cells)}

    def unused(name: str) -> str:
        return unused(name + ADDED) if name_key(name) in taken else name

    numbers = cells.index.to_series(name=unused("row"))
    whole = pd.concat([numbers, cells, pd.DataFrame(added).rename(columns=unused)], axis=1)
    return whole.infer_objects()
