"""Which unchecked labels change, on cases that are small enough to count by hand."""

import pandas as pd
import pytest

from lpc_helpers.tools.label_report.fits import Opinion
from lpc_helpers.tools.label_report.mending import mend

FIX_A, BREAK_A, FIX_B, BREAK_B = "abb", "aba", "baa", "bab"


def mended(tests, drawn=None):
    """Each test is a label, a suggestion and a verdict. Two unchecked rows follow: a and b."""
    lines = [*map(list, tests), ["a", "b", None], ["b", "a", None]]
    rows = pd.DataFrame(lines, columns=["original", "suggested", "verified"], dtype=object)
    chances = pd.DataFrame(0.5, rows.index, ["a", "b"])
    sample = rows.index[: len(tests) if drawn is None else drawn]
    return mend(rows.assign(item=rows.index), Opinion(chances, chances, chances["a"]), sample)


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        ([], "ab"),
        ([FIX_A], "ab"),
        ([FIX_A] * 2, "bb"),
        ([FIX_A] * 2 + [FIX_B] * 2, "ba"),
        ([FIX_A] * 9 + [FIX_B] * 2 + [BREAK_B] * 3, "bb"),
        ([FIX_A] * 2 + [BREAK_B] * 2, "ab"),
    ],
)
def test_a_class_changes_only_on_its_own_evidence(tests, expected):
    found = mended(tests)
    assert "".join(found["label"]) == "".join(test[2] for test in tests) + expected


def test_verdicts_that_were_not_drawn_change_no_other_label():
    assert mended([FIX_A] * 9, drawn=0)["mark"].tolist() == ["verified"] * 9 + ["kept"] * 2


def test_a_verdict_does_not_vouch_for_its_own_suggestion():
    assert "".join(mended([FIX_A] * 2)["if_unchecked"]) == "aabb"
    assert "".join(mended([FIX_A] * 3)["if_unchecked"]) == "bbbbb"
