"""Groups, scores and items: each step is fair by enumeration, and the intervals cover."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from lpc_helpers import Audit
from lpc_helpers.assess.auditing import quantities
from lpc_helpers.assess.auditing.draw import Draw
from lpc_helpers.assess.auditing.quantities import SIDES
from lpc_helpers.assess.auditing.steps import source_steps, table_steps

# At a low confidence misses are common, so that few draws can tell too many.
CONFIDENCE, DRAWS = 0.7, 60
UNIT = np.array([0, 0, 1, 1, 2, 2, 2, 3, 4, 4])
IS_SECOND = np.array([0, 1, 0, 1, 0, 1, 1, 0, 0, 0], bool)
SCORES, A, B = np.random.default_rng(0).random((3, 10))
EVERY_ROW = np.ones(10, bool)
CASES = {
    "mean": (quantities.share(EVERY_ROW, 1), SCORES.mean()),
    "error": (quantities.error(A), np.abs(A - SCORES).mean()),
    "difference": (quantities.difference(A, B), (abs(A - SCORES) - abs(B - SCORES)).mean()),
    "contrast": (
        quantities.contrast(EVERY_ROW, IS_SECOND, 1),
        SCORES[~IS_SECOND].mean() - SCORES[IS_SECOND].mean(),
    ),
}


def assert_never_worse_than_foreseen(steps, least):
    for (place, side), value in product(enumerate(SIDES), np.linspace(least, 1, 5)):
        at = side * np.array([1, -value])
        assert (steps.lines[-1, place] @ at >= (steps.worst[-1, place] @ at).min(1) - 1e-12).all()


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("unit", [np.arange(10), UNIT], ids=["rows", "units of unequal size"])
def test_a_step_on_scores_is_fair_and_bounded(name, unit):
    quantity, value = replace(CASES[name][0], is_scored=True), CASES[name][1]
    expected, mean, worst = np.random.default_rng(1).random(10), 0, set()
    for drawn in range(1, unit.max() + 1):
        order = np.argsort(np.select([unit == 0, unit == drawn], [-2, -1], unit), kind="stable")
        draw = Draw(order, np.ones(10), SCORES, 6, unit=unit)
        steps = table_steps(quantity, draw, expected, range(np.isin(unit, [0, drawn]).sum()))
        mean += steps.lines[-1] @ [1, -value]
        worst.add(steps.worst[-1].round(9).tobytes())
        assert_never_worse_than_foreseen(steps, quantity.least)
    np.testing.assert_allclose(mean, 0, atol=1e-12)
    assert len(worst) == 1, "the bound must be known before the draw"


def test_a_step_on_new_pairs_is_fair_and_bounded():
    """The source draws any of five pairs. One is verified, and one lends its guesses."""
    pairs, mean = np.arange(10).reshape(5, 2), 0
    contrast = quantities.contrast(np.ones(6, bool), np.arange(6) % 2 == 1, 1)
    for first, last in product(range(5), repeat=2):
        rows = pairs[[first, 0, last]].ravel()
        draw = Draw(np.arange(6), np.ones(6), SCORES[rows], 2, unit=np.arange(6) // 2)
        steps = source_steps(replace(contrast, is_scored=True), draw, A[rows], range(2))
        mean += steps.lines[0] @ [1, -(SCORES[::2] - SCORES[1::2]).mean()]
        assert_never_worse_than_foreseen(steps, -1)
    np.testing.assert_allclose(mean, 0, atol=1e-12)


def simulate(rng, n_prompts=300, runs=1):
    """Prompts differ much. The judge is harsh, and harsher on b, which is truly 0.3 better."""
    table = pd.DataFrame(
        product(range(n_prompts), "ab", range(runs)), columns=["prompt", "by", "run"]
    )
    level = rng.choice([1.5, 4.2], n_prompts)[table["prompt"]]
    table["truth"] = level + 0.3 * (table["by"] == "b") + rng.uniform(-0.5, 0.5, len(table))
    table["judge"] = rng.uniform(2, 3, len(table)) - (table["by"] == "b")
    return table


def audited(table, seed=0, budget=200, is_paired=False, **options):
    options |= {"by": table["by"], "items": table["prompt"] if is_paired else None}
    audit = Audit(table[["judge"]], scale=(1, 5), budget=budget, random_state=seed, **options)
    return audit.record(table["truth"][audit.next()])


@pytest.mark.parametrize(("is_paired", "new_rows"), list(product([False, True], repeat=2)))
def test_intervals_cover(is_paired, new_rows):
    misses = np.zeros(3)
    for seed in range(DRAWS):
        runs = 3 if is_paired else 1
        table = simulate(np.random.default_rng(seed), 40 if is_paired else 150, runs)
        table = table if is_paired else table.sample(200, random_state=seed)
        audit = audited(table, seed, 60, is_paired, confidence=CONFIDENCE)
        means = table.groupby("by")["truth"].mean()
        values = (
            (3.0, 3.15, 0.3) if new_rows else (table["truth"].mean(), means["b"], means.diff()["b"])
        )
        found = [
            audit.mean(new_rows=new_rows),
            audit.within("b").mean(new_rows=new_rows),
            audit.compare("b", "a", new_rows=new_rows),
        ]
        misses += [not f.lower <= value <= f.upper for f, value in zip(found, values, strict=True)]
    assert misses.max() <= binom.ppf(0.995, DRAWS, 1 - CONFIDENCE)


TABLE = simulate(np.random.default_rng(0))


def test_pairs_are_drawn_whole_and_narrow_a_comparison_when_prompts_differ():
    paired, single = audited(TABLE, budget=201, is_paired=True), audited(TABLE)
    assert set(TABLE["prompt"][paired.verdicts.index].value_counts()) == {2}
    assert len(paired.verdicts) == 200
    assert 0 < paired.compare("b", "a").lower < 0.3
    assert paired.compare("b", "a").width < 0.7 * single.compare("b", "a").width


def test_with_every_verdict_each_answer_is_exact_and_in_the_scales_units():
    table = TABLE.drop(TABLE.index[(TABLE["by"] == "a") & (TABLE["prompt"] < 50)])
    audit = audited(table, budget=len(table), is_paired=True)
    own, shared = table[table["by"] == "b"], table.pivot(index="prompt", columns="by")["truth"]
    expected = [
        (audit.mean(), table["truth"].mean()),
        (audit.within("b").error("judge"), (own["judge"] - own["truth"]).abs().mean()),
        (audit.compare("a", "b"), (shared["a"] - shared["b"]).mean()),
    ]
    for found, value in expected:
        assert (found.lower, found.upper) == pytest.approx((value, value))
    summary = audit.summary().set_index("quantity")["estimate"]
    assert summary["mean"] == pytest.approx(table["truth"].mean())
    np.testing.assert_allclose(audit.verdicts, table["truth"])


def test_a_judge_that_is_only_harsh_or_a_telling_covariate_narrows_the_mean():
    useless = audited(TABLE).mean().width
    harsh = audited(TABLE.assign(judge=TABLE["truth"].clip(lower=2) - 1)).mean().width
    told = audited(TABLE, covariates=TABLE["truth"] > 3).mean().width
    assert max(harsh, told) < 0.65 * useless


def test_repeated_runs_count_as_one_item_for_new_rows():
    rng = np.random.default_rng(0)
    prompt = np.repeat(range(50), 8)
    truth = pd.Series(rng.random(50) < 0.5)[prompt].reset_index(drop=True)
    widths = []
    for items in (None, prompt, np.where(prompt == 1, 0, prompt)):
        audit = Audit({"judge": [True] * 400}, items=items, budget=300, random_state=0)
        widths.append(audit.record(truth[audit.next()]).mean(new_rows=True).width)
    assert 2 * widths[0] < widths[1] < widths[2]


def test_a_given_sample_of_whole_prompts_is_taken_as_one():
    verified = TABLE["truth"].where(
        TABLE["prompt"].isin(TABLE["prompt"].sample(100, random_state=0))
    )
    options = {"by": TABLE["by"], "items": TABLE["prompt"], "scale": (1, 5)}
    gap = Audit.from_sample(TABLE[["judge"]], verified, **options).compare("b", "a")
    assert 0 < gap.lower < 0.3 < gap.upper < 0.7


def test_a_group_follows_later_verdicts_and_has_the_whole_scale_until_then():
    audit = Audit(TABLE[["judge"]], by=TABLE["by"], scale=(1, 5), random_state=0)
    group = audit.within("a")
    assert (group.mean().lower, group.mean().upper) == (1, 5)
    audit.record(TABLE["truth"][audit.next()])
    assert group.mean().width < 1
    assert 100 < group.mean().more_verdicts(group.mean().width / 2) <= 300


def test_groups_scores_and_items_are_saved(tmp_path):
    audit = audited(TABLE, is_paired=True, covariates=TABLE["prompt"] % 3)
    audit.save(tmp_path / "audit")
    resumed = Audit.load(tmp_path / "audit")
    assert resumed.next(10).equals(audit.next(10))
    assert resumed.compare("a", "b", new_rows=True) == audit.compare("a", "b", new_rows=True)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Audit({"judge": [1, 7]}, scale=(1, 5)), "7 in row 1, which is no score from 1"),
        (lambda: Audit({"judge": [1, 2]}, scale=(5, 1)), "lowest and highest"),
        (lambda: Audit({"judge": [1, 2]}, by=["a", None]), "no group for row 1"),
        (lambda: Audit({"judge": [1, 2]}, by=["a"]), "by has 1 rows"),
        (lambda: Audit({"judge": [1, 2]}).within("a"), "no groups"),
        (lambda: Audit({"judge": ["x", "y"]}).mean(), "have no mean"),
        (lambda: audited(TABLE).record({0: 0}), "no score from 1 to 5"),
        (lambda: audited(TABLE).within("c"), "No group is called 'c'"),
        (lambda: audited(TABLE).compare("a", "a"), "two different"),
        (lambda: audited(TABLE).share(3), "no classes"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
