"""Blend held-out scores into clean probabilities, by the likelihood of the noisy labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import ndtri
from scipy.stats import rankdata

from ...noise.transition import symmetric_transition
from .items import Items
from .likelihood import Likelihood
from .prior import Prior
from .unknown import ONE_RATE, UnknownMatrices
from .workers import tick

# Gaussian priors: the learners' shares are as expected, the log of their total is moderate, and
# offsets are small. Shares are priced apart from the total, which must be free to rise with noise.
SHARE_PRICE, TOTAL_PRICE = 20.0, 0.2
# The variance of an offset if the classes seem equally common. Plain imbalance adds 1.
LEAST_OFFSET_VARIANCE = 0.01
# Noise and class overlap can explain the same labels. Noise is preferred only if it raises the
# log posterior by this much; otherwise the rate is the least one that keeps suspects rankable.
NOISE_HURDLE, LEAST_RATE = 1.0, 0.005
# Ranks distort the link and so can fake a little noise. Their evidence must be strong.
RANK_HURDLE = 6.0
# About how much one example adds to the curvature of the cost, for each kind of parameter.
CURVATURE = 0.1
# A blend is fitted to at most this many examples, and this many more for each entry of a matrix.
ENOUGH, ENOUGH_PER_ENTRY = 100_000, 100


@dataclass(frozen=True)
class Blend:
    """``P(true class | x) = softmax(weights @ scores + offsets)``, seen through ``matrices``."""

    weights: np.ndarray
    offsets: np.ndarray
    matrices: list[np.ndarray]

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return np.einsum("l,lik->ik", self.weights, scores) + self.offsets


def fit_blend(
    scores: np.ndarray,
    prior: Prior,
    items: Items,
    matrices: list[np.ndarray],
    unknown: list[int],
    form: str,
) -> Blend:
    """Maximise the posterior of the blend, and of the matrices at the positions ``unknown``.

    ``scores`` is (learners, items, K). A logistic link tends to 0 and 1, so wherever the share of
    a label levels off short of those, the matrix has to explain it.
    """
    chosen, items = _sample(items, matrices)
    scores = scores[:, chosen]
    if not unknown:
        return _maximise(scores, prior, items, matrices, [])[0]
    slight = symmetric_transition(LEAST_RATE, scores.shape[2])
    nearly_clean = [slight if index in unknown else m for index, m in enumerate(matrices)]

    def weigh(evidence: np.ndarray) -> tuple[Blend, Blend, float]:
        noisy, noisy_cost = _maximise(evidence, prior, items, matrices, unknown, form)
        clean, clean_cost = _maximise(evidence, prior, items, nearly_clean, [])
        # Scores that point the wrong way by chance are "explained" by labels that are all wrong.
        right = np.mean([noisy.matrices[index].trace() for index in unknown])
        return noisy, clean, clean_cost - noisy_cost if right > 1 else -np.inf

    noisy, clean, gain = weigh(scores)
    if gain > NOISE_HURDLE:
        return noisy
    # Between well-separated classes the scores level off by themselves, and leave the matrix
    # nothing to explain. Their ranks do not.
    noisy, _, gain = weigh(_normal_scores(scores))
    return _maximise(scores, prior, items, noisy.matrices, [])[0] if gain > RANK_HURDLE else clean


def fit_to_posterior(
    scores: np.ndarray, prior: Prior, items: Items, matrices: list[np.ndarray], soft: np.ndarray
) -> Blend:
    """The blend that best predicts these soft labels."""
    chosen, items = _sample(items, matrices)
    return _maximise(scores[:, chosen], prior, items, matrices, [], soft=soft[chosen])[0]


def score_gain(n_classes: int) -> float:
    """Times this, a score of 1 for one class and 0 for the others is moderately confident."""
    return 2 * (1 + np.log(n_classes))


def _sample(items: Items, matrices: list[np.ndarray]) -> tuple[Any, Items]:
    """Which examples to fit to, and those examples. A blend has few numbers to learn."""
    count, enough = len(items.rows), ENOUGH + ENOUGH_PER_ENTRY * sum(m.size for m in matrices)
    if count <= enough:
        return slice(None), items
    chosen = np.sort(np.random.default_rng(0).choice(count, enough, replace=False))
    weights = items.weights[chosen] / items.weights[chosen].mean()
    return chosen, replace(
        items, rows=items.rows[chosen], answers=items.answers[chosen], weights=weights
    )


def _normal_scores(scores: np.ndarray) -> np.ndarray:
    """The same order, mean and spread for each learner and class, in the shape of a bell."""
    normal = np.empty_like(scores)
    for learner, label in np.ndindex(len(scores), scores.shape[2]):
        own = scores[learner, :, label].astype(float)
        ranks = rankdata(own.round(9)) / (len(own) + 1)
        normal[learner, :, label] = own.mean() + own.std() * ndtri(ranks)
    return normal


def _maximise(
    scores: np.ndarray,
    prior: Prior,
    items: Items,
    matrices: list[np.ndarray],
    unknown: list[int],
    form: str = ONE_RATE,
    soft: np.ndarray | None = None,
) -> tuple[Blend, float]:
    """The best blend, and minus its log posterior."""
    n_learners, n_items, n_classes = scores.shape
    gain, likelihood = score_gain(n_classes), Likelihood(scores, items, soft)
    # The learners' mean scores repeat the labels' imbalance, some of which is chance.
    tilt = (1 - prior.uneven) * np.array([items.weights @ each for each in scores]) / n_items
    offset_price = 1 / (prior.uneven + LEAST_OFFSET_VARIANCE)
    free = UnknownMatrices(len(unknown), n_classes, form)
    ends = np.cumsum([len(matrix) for matrix in matrices])[:-1]

    def unpack(flat: np.ndarray) -> tuple[Blend, np.ndarray, np.ndarray]:
        shares, log_total, offsets, rest = np.split(flat, np.cumsum([n_learners, 1, n_classes]))
        found = dict(zip(unknown, free.matrices(rest), strict=True)) if unknown else {}
        current = [found.get(index, matrix) for index, matrix in enumerate(matrices)]
        weights = gain * np.exp(log_total) * shares
        return Blend(weights, offsets - weights @ tilt, current), offsets, rest

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        tick("weighing the models")
        blend, offsets, rest = unpack(flat := scaled * unit)
        misfit = likelihood.misfit(blend.weights, blend.offsets, blend.matrices)
        by_weight = misfit.by_weight - tilt @ misfit.by_offset
        surplus, log_total = flat[:n_learners] - prior.shares, flat[n_learners]
        cost = misfit.cost + (SHARE_PRICE * surplus @ surplus + TOTAL_PRICE * log_total**2) / 2
        cost += offset_price * offsets @ offsets / 2
        gradient = [
            gain * np.exp(log_total) * by_weight + SHARE_PRICE * surplus,
            [blend.weights @ by_weight + TOTAL_PRICE * log_total],
            misfit.by_offset + offset_price * offsets,
        ]
        if unknown:
            counts = np.split(misfit.counts, ends)
            extra, pull = free.cost(rest, np.array([counts[index] for index in unknown]))
            cost, gradient = cost + extra, [*gradient, pull]
        return cost / n_items, unit * np.concatenate(gradient) / n_items

    # Each kind of parameter: how many, their start, their bounds and the weight of their prior.
    kinds: list[tuple] = [
        (n_learners, prior.shares, 0, np.inf, SHARE_PRICE),
        (1, 0, -8, 8, TOTAL_PRICE),
        (n_classes, 0, -np.inf, np.inf, offset_price),
        *(free.kinds() if unknown else []),
    ]
    start, low, high, price, size = np.hstack(
        [np.broadcast_arrays(np.empty(size), *rest, size)[1:] for size, *rest in kinds]
    )
    # The search takes half the steps in units that make the curvatures alike.
    size[:n_learners] = 1
    unit = (CURVATURE / size + price / n_items) ** -0.5
    bounds = Bounds(low / unit, high / unit)
    options = {"maxiter": 1000, "ftol": 1e-14, "gtol": 1e-8, "maxcor": 30}
    best = minimize(objective, start / unit, (), "L-BFGS-B", True, bounds=bounds, options=options)
    return unpack(best.x * unit)[0], best.fun * n_items
