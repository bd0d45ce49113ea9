"""Which unchecked labels change, on cases that are small enough to count by hand."""

import pandas as pd
import pytest

from lpc_helpers.tools.label_report.fits import Opinion
from lpc_helpers.tools.label_report.mending import mend

FIX_A, BREAK_A, FIX_B, BREAK_B = "abb", "aba", "baa", "bab"


def mended(tests, drawn=None, plain=10, weight=1):
    """Each test is a label, a suggestion and a verdict. Two unchecked rows follow: a and b.

    The sample also has ``plain`` rows of each class, which are right and left out of the result.
    """
    lines = [*map(list, ["aaa", "bbb"] * plain + tests), ["a", "b", None], ["b", "a", None]]
    rows = pd.DataFrame(lines, columns=["original", "suggested", "verified"], dtype=object)
    chances = pd.DataFrame(0.5, rows.index, ["a", "b"])
    sample = rows.index[: -2 if drawn is None else drawn]
    rows = rows.assign(
        item=rows.index, weight=rows["verified"].isna().map({True: weight, False: 1})
    )
    return mend(rows, Opinion(chances, chances, chances["a"]), sample)[2 * plain :]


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


@pytest.mark.parametrize(
    ("tests", "expected"),
    [([FIX_A], "ab"), ([FIX_A, FIX_B], "ba"), ([FIX_A] * 2, "ba"), ([FIX_A] * 3 + [BREAK_B], "bb")],
)
def test_classes_with_few_checked_rows_are_judged_together(tests, expected):
    assert "".join(mended(tests, plain=0)["label"][-2:]) == expected


def test_aimed_rows_do_not_vouch_for_rows_that_are_seldom_drawn():
    assert "".join(mended([FIX_A] * 9, weight=0.5)["label"][-2:]) == "ab"
