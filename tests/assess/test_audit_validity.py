"""The two facts on which Audit's proof rests, checked by enumeration; and its coverage."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from scipy.stats import binom, norm

from lpc_helpers import Audit
from lpc_helpers.assess.auditing import quantities, wealth
from lpc_helpers.assess.auditing.draw import Draw, weighted_order
from lpc_helpers.assess.auditing.quantities import SIDES
from lpc_helpers.assess.auditing.steps import source_steps, table_steps

# At a low confidence misses are common, so that few draws can tell too many.
CONFIDENCE, DRAWS = 0.7, 80
A = np.array([0, 0, 1, 1, 2, 0, 1, 0, 2])
B = np.array([0, 1, 1, 2, 2, 1, 0, 0, 0])
TRUTH = np.array([0, 1, 1, 0, 2, 0, 1, 2, 0])
HITS, FLAGGED, MEMBERS = ((A == 0) & (TRUTH == 0)).sum(), (A == 0).sum(), (TRUTH == 0).sum()
CASES = {
    "error": (lambda a, b: quantities.error(a), (A != TRUTH).mean()),
    "difference": (quantities.difference, (A != TRUTH).mean() - (B != TRUTH).mean()),
    "share": (lambda a, b: quantities.share(a >= 0, 0), MEMBERS / len(A)),
    "recall": (lambda a, b: quantities.recall(a, 0), HITS / MEMBERS),
    "f1": (lambda a, b: quantities.f1(a, 0), 2 * HITS / (FLAGGED + MEMBERS)),
}


def assert_never_worse_than_foreseen(steps):
    for (place, side), value in product(enumerate(SIDES), np.linspace(0, 1, 5)):
        at = side * np.array([1, -value])
        assert (steps.lines[-1, place] @ at >= (steps.worst[-1, place] @ at).min(1) - 1e-12).all()


@pytest.mark.parametrize("name", CASES)
def test_a_step_in_the_table_is_fair_and_bounded_under_any_belief_and_weights(name):
    make, value = CASES[name]
    quantity, rng = make(A, B), np.random.default_rng(0)
    weights = rng.uniform(0.2, 3, len(A))
    expected = quantity.expected_scores(rng.dirichlet(np.ones(4), len(A)))
    past, left, mean, worst = [4, 0, 7], [1, 2, 3, 5, 6, 8], 0, set()
    for row in left:
        order = np.array([*past, row, *(other for other in left if other != row)])
        steps = table_steps(quantity, Draw(order, weights, TRUTH, 5), expected, range(4))
        mean += weights[row] / weights[left].sum() * steps.lines[-1] @ [1, -value]
        worst.add(steps.worst[-1].round(9).tobytes())
        assert_never_worse_than_foreseen(steps)
    np.testing.assert_allclose(mean, 0, atol=1e-12)
    assert len(worst) == 1, "the bound must be known before the draw"


@pytest.mark.parametrize("name", CASES)
def test_a_step_for_new_rows_is_fair_and_bounded(name):
    """The source draws any of the nine rows. One is verified, and one lends its guesses."""
    (make, value), mean = CASES[name], 0
    belief = np.random.default_rng(0).dirichlet(np.ones(4), len(A))
    for first, last in product(range(len(A)), repeat=2):
        rows = [first, 0, last]
        quantity = make(A[rows], B[rows])
        draw = Draw(np.arange(3), np.ones(3), TRUTH[rows], 1)
        steps = source_steps(quantity, draw, quantity.expected_scores(belief[rows]), range(1))
        mean += steps.lines[0] @ [1, -value]
        assert_never_worse_than_foreseen(steps)
    np.testing.assert_allclose(mean, 0, atol=1e-12)


def test_the_hedge_is_the_normal_density_over_the_wealth():
    held = np.append(np.logspace(-300, -1, 1000), np.linspace(0.1, 1 - 1e-9, 1000))
    np.testing.assert_allclose(wealth.hedge(held), norm.pdf(norm.ppf(held)) / held, rtol=1e-11)
    assert wealth.hedge(np.array([1.0, 3.0])) == pytest.approx(0)


def is_ruled_out(steps, side, value, shares, failure):
    """One candidate's bets, an account and a step at a time."""
    held, budget = {h: failure * share for h, share in shares.items()}, max(shares, key=shares.get)
    place, at = SIDES.index(side), side * np.array([1, -value])
    gains, spreads = (
        steps.lines[:, place] @ at,
        wealth.covariances(steps.lines[:, place, 0], steps.scale),
    )
    for t, position in enumerate(steps.position):
        while len(held) > 1 and min(held) <= position:
            passed = held.pop(min(held))
            held[min(held)] += passed
        losses = np.maximum(-(steps.worst[t, place] @ at).min(axis=1), 1e-12)
        variance = steps.scale[t] ** 2 * at @ spreads[t] @ at
        variance += max(gains[:t, 0].sum() / max(t, 1), 0) * losses.min()
        for horizon in (h for h in held if h <= wealth.FORESIGHT * max(budget, position)):
            to_come = min(1 + max(horizon - position - 1, 0) * steps.rate[t], steps.left[t])
            deviation = np.sqrt(variance * to_come / (1 - (to_come - 1) / steps.left[t]))
            stake = wealth.BOLDNESS * np.exp(-(ndtri(held[horizon]) ** 2) / 2) / held[horizon]
            stake = min(stake / np.sqrt(2 * np.pi) / deviation, wealth.MOST_LOST / losses.min())
            excess = stake * losses[0] - wealth.MOST_LOST
            plain = excess / (losses[0] - losses[1]) if excess > 1e-12 else 0
            held[horizon] *= 1 + gains[t] @ [stake - plain, plain]
        if sum(held.values()) >= 1:
            return True
    return False


@pytest.mark.parametrize("make_steps", [table_steps, source_steps])
def test_bets_in_blocks_match_bets_placed_one_by_one(make_steps):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=400)
    quantity = quantities.f1(truth ^ (rng.random(400) < 0.3), 1)
    expected = (0.6 * truth + rng.normal(0.2, 0.2, 400)).clip(0, 1)
    steps = make_steps(quantity, Draw(np.arange(400), np.ones(400), truth, 20), expected, range(45))
    shares = wealth.accounts(20, 400, is_sample=False)
    sides, values = np.repeat(SIDES, 40), np.tile(np.linspace(0.3, 1, 40), 2)
    singly = [is_ruled_out(steps, *each, shares, 0.1) for each in zip(sides, values, strict=True)]
    assert wealth.rule_out(steps, sides, values, shares, 0.1).tolist() == singly
    assert any(singly[:40]) and any(singly[40:]) and not all(singly)


def test_the_order_draws_in_proportion_to_the_weights():
    rng = np.random.default_rng(0)
    pairs = [tuple(weighted_order(np.array([1, 2, 5]), rng)[:2]) for _ in range(8_000)]
    assert pairs.count((2, 0)) / 8_000 == pytest.approx(5 / 8 * 1 / 3, abs=0.015)


def rows_with(kind, rng, n=400):
    truth = (rng.random(n) < 0.3).astype(int)
    is_flipped = rng.random(n) < {"useless": 0.5, "adversarial": 0.9, "overconfident": 0.15}[kind]
    helper = pd.DataFrame(np.eye(2)[truth ^ is_flipped])
    return {"judged": truth ^ (rng.random(n) < 0.2), "helper": helper}, pd.Series(truth)


def assert_covers(misses):
    assert np.sum(misses, axis=0).max() <= binom.ppf(0.999, len(misses), 1 - CONFIDENCE)


@pytest.mark.parametrize(
    ("kind", "aim"), [("useless", None), ("adversarial", 1), ("overconfident", None)]
)
def test_coverage_at_every_look_at_once(kind, aim):
    guesses, truth = rows_with(kind, np.random.default_rng(0))
    error, recall = (guesses["judged"] != truth).mean(), guesses["judged"][truth == 1].mean()
    misses = np.zeros((DRAWS, 2), bool)
    for seed in range(DRAWS):
        audit = Audit(guesses, budget=24, aim=aim, confidence=CONFIDENCE, random_state=seed)
        for batch in (12, 12, 24):
            audit.record(truth[audit.next(batch)])
            found = (audit.error("judged"), error), (audit.recall("judged", 1), recall)
            misses[seed] |= [not each.lower <= value <= each.upper for each, value in found]
    assert_covers(misses)
    assert misses.any(), "an interval that never misses at 70% is needlessly wide"


def test_coverage_when_the_verifier_skips_the_hard_rows():
    guesses, truth = rows_with("overconfident", np.random.default_rng(0))
    is_wrong, misses = guesses["judged"] != truth, []
    for seed in range(DRAWS):
        audit = Audit(guesses, budget=40, confidence=CONFIDENCE, random_state=seed)
        found = audit.record(truth.mask(is_wrong)[audit.next()].dropna()).error("judged")
        misses.append(not found.lower <= is_wrong.mean() <= found.upper)
    assert_covers(misses)


@pytest.mark.parametrize(("n", "aim"), [(45, None), (400, None), (45, 1)])
def test_coverage_for_new_rows(n, aim):
    rng, misses = np.random.default_rng(1), []
    f1 = 2 * 0.3 * 0.8 / (0.3 + 0.3 * 0.8 + 0.7 * 0.2)
    for seed in range(DRAWS):
        guesses, truth = rows_with("overconfident", rng, n)
        audit = Audit(guesses, budget=40, aim=aim, confidence=CONFIDENCE, random_state=seed)
        audit.record(truth[audit.next()])
        found = audit.error("judged", new_rows=True), audit.f1("judged", 1, new_rows=True)
        misses.append([not e.lower <= v <= e.upper for e, v in zip(found, (0.2, f1), strict=True)])
    assert_covers(misses)
