"""Changes to the table that follow the verdicts, after which the sample looks too clean.

Each line's check code holds a digest of the labels that its row had when it was drawn.
"""

import pandas as pd
from scipy.stats import fisher_exact

from .keys import SHORT_DIGEST, Rows, label_digests
from .words import CANNOT_TELL

# Rows that were removed for other reasons are taken for a choice by verdict this often.
FALSE_ALARM = 0.05
# A column of labels that is new since the draw matches fewer lines than this, by chance.
LEAST_MATCHES = 0.01


def compare_labels(rows: Rows, sheet: pd.DataFrame) -> tuple[pd.Index, list[str]]:
    """The drawn rows whose label has changed since, and the columns of labels that are new."""
    asked = sheet[sheet["is_answered"] & (sheet["labels"] != "")]
    has_changed, new = pd.Series(False, asked.index), []
    for name, digests in rows.label_digests.loc[asked.index].items():
        is_same = _is_among(digests, asked["labels"])
        if is_same.mean() <= LEAST_MATCHES:
            new.append(name)
        else:
            has_changed |= ~is_same
    return asked.index[has_changed], new


def count_withdrawn(lines: pd.DataFrame, is_gone: pd.Series, columns: list[str]) -> int:
    """The checked rows that are gone from the draw, if that depended on their being wrong."""
    is_judged = lines["verdict"].notna() & (lines["verdict"] != CANNOT_TELL)
    lines = lines[is_judged & (lines["round"] > 0) & (lines["labels"] != "")]
    lines = lines.drop_duplicates(["seen", "copy"])
    if not is_gone[lines.index].any():
        return 0
    for name in columns:
        right_label = label_digests(lines["seen"], lines["verdict"].rename(name))
        counts = pd.crosstab(is_gone[lines.index], _is_among(right_label, lines["labels"]))
        if counts.shape == (2, 2) and fisher_exact(counts).pvalue < FALSE_ALARM / len(columns):
            return int(is_gone[lines.index].sum())
    return 0


def is_test_changed(rows: Rows, tested: pd.DataFrame) -> bool:
    """Whether a row that a cleanup tested is gone, or has other cells or labels than it had."""
    now = rows.hidden + rows.label_digests.sum(axis=1) if len(tested) else rows.seen
    return bool((tested["found"].map(now) != tested["hidden"] + tested["labels"]).any())


def _is_among(digests: pd.Series, joined: pd.Series) -> pd.Series:
    def holds(digest: str, text: str) -> bool:
        return any(text.startswith(digest, at) for at in range(0, len(text), SHORT_DIGEST))

    return pd.Series(map(holds, digests, joined), joined.index, bool)
