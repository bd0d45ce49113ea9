"""The first stage of a fit, where the user brings a model's out-of-sample probabilities."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from ...noise.transition import symmetric_transition
from .from_labels import Fit, learn_labels
from .items import Rows
from .own import Raw, as_scores
from .stack import LEAST_RATE, Blend, score_gain

# No class is ruled out: this much is spread evenly over them.
SPREAD = 0.002
# The rows that the model is surest of serve as anchor points: this share, and at least so many.
ANCHOR_SHARE, LEAST_ANCHORS = 0.1, 30
# The power that calibrates the probabilities lies in this range, and is fitted to so many of them.
POWERS, SAMPLE_ENTRIES = (0.25, 8), 300_000
# The flip rate is at most this share of that of random labels.
MOST_NOISE = 0.9


class GivenChances:
    """A learner whose rows are probabilities, which are out of sample already."""

    block = "raw"

    def fit_held_out(self, X: np.ndarray, *_: Any) -> np.ndarray:
        return self.predict(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return as_scores(X, SPREAD / X.shape[1])


def learn_from_probabilities(chances: Raw, rows: Rows, unknown: list[int]) -> Fit:
    """Calibrate the probabilities, and estimate the noise.

    If nothing is known of the noise, the labels stay in order of their own probability, which is
    the self-confidence of Northcutt et al. (2021). An estimated matrix made that order worse on
    real labels. Stated noise, sources and repeated answers are weighed as for our own models.
    """
    learner, labels, items = GivenChances(), rows.labels, rows.gather(rows.labels.labelled)
    if unknown != [0] or len(labels.channels) > 1 or items.has_repeats:
        return learn_labels([learner], chances, rows, unknown)
    given, n_classes = chances.rows(items.rows).raw, len(labels.classes)
    label = labels.observed[items.rows]
    own = np.arange(len(label)), label
    least_rate, confidence = _anchor_rate(given, label), given[own]
    logits = learner.predict(given)
    del given
    weight, rate = _calibrate(logits, label, least_rate)
    logits *= weight

    posterior = softmax(logits, axis=1)
    # The calibrated values, handed out in the order of the given ones.
    believed = np.sort(posterior[own])[np.searchsorted(np.sort(confidence), confidence)]
    right, wrong = believed * (1 - rate), (1 - believed) * rate / (n_classes - 1)
    posterior[own] = 0
    posterior *= (wrong / (right + wrong) / posterior.sum(axis=1))[:, None]
    posterior[own] = right / (right + wrong)
    matrix = symmetric_transition(rate, n_classes)
    labels = replace(labels, channels=(replace(labels.channels[0], matrix=matrix),))
    blend = Blend(np.array([weight]), np.zeros(n_classes), [matrix])
    return Fit([learner], blend, labels, items, logits, posterior)


def _anchor_rate(chances: np.ndarray, label: np.ndarray) -> float:
    """How often the label differs from the model's class, where the model is surest.

    If the model learnt from the labels, their noise is in its probabilities. Only this shows it.
    """
    sureness, share = chances.max(axis=1), np.clip(LEAST_ANCHORS / len(label), ANCHOR_SHARE, 1)
    differs = (chances.argmax(axis=1) != label)[sureness >= np.quantile(sureness, 1 - share)]
    return float(differs.mean())


def _calibrate(scores: np.ndarray, label: np.ndarray, least_rate: float) -> tuple[float, float]:
    """The multiple of the scores, and the flip rate, that make the labels most likely."""
    step, n_classes = 1 + scores.size // SAMPLE_ENTRIES, scores.shape[1]
    scores, label = score_gain(n_classes) * scores[::step], label[::step]

    def cost(point: np.ndarray) -> float:
        power, rate = np.exp(point)
        believed = softmax(power * scores, axis=1)[np.arange(len(label)), label]
        return -np.log(believed * (1 - rate) + (1 - believed) * rate / (n_classes - 1)).mean()

    most_rate = MOST_NOISE * (1 - 1 / n_classes)
    bounds = np.log([POWERS, (np.clip(least_rate, LEAST_RATE, most_rate), most_rate)])
    power, rate = np.exp(minimize(cost, [0, bounds[1].mean()], bounds=bounds).x)
    return power * score_gain(n_classes), rate
