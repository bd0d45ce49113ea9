"""The first stage of a fit: learn the classes, and any unknown noise, from the labels alone."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from ...noise.labels import positions
from ...noise.sources import NoisyLabels
from ...noise.transition import symmetric_transition
from ..crowd.rules import are_rules
from .items import Items, Rows, safe_log
from .prior import expect
from .stack import Blend, fit_blend, fit_to_posterior
from .targets import fit_learners, regression_targets, restate, score_rows
from .unknown import MATRICES, ONE_RATE, RATES

# An unknown source starts this noisy. The second round corrects by the estimate.
START_RATE = 0.2
# An estimated matrix is given up if a class gets some other label this often beside its own, or
# if correcting by it would cost this much accuracy were the labels right.
STRONGEST_RIVAL, MOST_AT_STAKE = 0.9, 0.02


@dataclass(frozen=True)
class Fit:
    """A fitted blend, its held-out ``logits`` on the ``items``, and their ``posterior``.

    ``labels`` holds the matrices as they now stand. An item's posterior has not used its verdict.
    """

    learners: list[Any]
    blend: Blend
    labels: NoisyLabels
    items: Items
    logits: np.ndarray
    posterior: np.ndarray

    def row_logits(self, features: Any, rows: np.ndarray) -> np.ndarray:
        """From models that did not see these rows."""
        item = self.items.of_row[rows]
        logits = self.logits[item]
        if (is_new := item < 0).any():
            logits[is_new] = self.blend.logits(
                score_rows(self.learners, features.rows(rows[is_new]))
            )
        return logits

    def row_posterior(self, features: Any) -> np.ndarray:
        """A row that was not learnt from, having no label or no weight, is judged by the model."""
        posterior = self.posterior[self.items.of_row]
        if len(rest := np.flatnonzero(self.items.of_row < 0)):
            evidence = safe_log(self.labels.likelihood()[rest])
            posterior[rest] = softmax(self.row_logits(features, rest) + evidence, axis=1)
        return posterior


def learn_labels(learners: list[Any], features: Any, rows: Rows, unknown: list[int]) -> Fit:
    """Fit the blend, and the matrices at the positions ``unknown``, to the noisy labels."""
    labels, items = rows.labels, rows.gather(rows.labels.labelled)
    training, start = features.rows(items.rows), [c.matrix for c in labels.channels]
    for index in unknown:
        start[index] = symmetric_transition(START_RATE, len(labels.classes))
    task: Any = None
    scores: Any = None

    def refit(matrices: list[np.ndarray], form: str) -> Blend:
        nonlocal task, scores
        targets, weights = regression_targets(items, matrices)
        weights *= items.weights
        before, task = task, (targets, weights)
        if before is None or not restate(learners, scores, before, task):
            scores = fit_learners(learners, training, targets, weights, items.groups)
        prior = expect(scores, targets, weights)
        if rows.shares is not None:
            return fit_to_posterior(scores, prior, items, matrices, items.answers.toarray())
        return fit_blend(scores, prior, items, matrices, unknown, form)

    form = _form_of_noise(labels, items) if unknown else ONE_RATE
    blend = refit(start, form)
    # A flip rate that all labels share would only rescale the targets.
    if form == MATRICES or (form == RATES and len(start) > 1):
        blend = refit(blend.matrices, form)
    # Repeated answers, or a source whose noise is known, tell noise from overlap between classes.
    rests_on_anchors = form == MATRICES and len(unknown) == len(start) and not items.has_repeats
    if rests_on_anchors and not _is_safe(blend, scores, items):
        blend = refit(start, RATES)
    pairs = zip(labels.channels, blend.matrices, strict=True)
    labels = replace(labels, channels=tuple(replace(c, matrix=matrix) for c, matrix in pairs))
    logits, scores = blend.logits(scores), None  # which frees the largest array
    posterior = softmax(logits + items.log_likelihood(blend.matrices), axis=1)
    if rows.shares is not None:
        posterior = items.answers.toarray()
    return Fit(learners, blend, labels, items, logits, posterior)


def _form_of_noise(labels: NoisyLabels, items: Items) -> str:
    """How much of the noise these labels can show."""
    named = [positions(channel.observed, labels.classes) + 1 for channel in labels.channels]
    source = np.repeat(range(len(named)), list(map(len, named)))
    if are_rules(items.answers, source, np.concatenate(named)):
        return ONE_RATE
    return MATRICES if items.answers.sum() >= len(labels.classes) ** 2 else RATES


def _is_safe(blend: Blend, scores: np.ndarray, items: Items) -> bool:
    """Whether to trust a matrix that may have taken overlap between classes for noise.

    Symmetric noise leaves the likeliest class as it is, so it is the harmless thing to assume.
    """
    shares = items.answers.sum(axis=0).reshape(len(blend.matrices), -1).sum(axis=1)
    matrix = np.average(blend.matrices, axis=0, weights=shares)
    rivals = (matrix - np.diag(matrix.diagonal())).max(axis=0)
    of_class = softmax(blend.logits(scores), axis=1)
    of_label = of_class @ matrix.T
    at_stake = of_label.max(axis=1) - of_label[np.arange(len(of_label)), of_class.argmax(axis=1)]
    is_plausible = (rivals <= STRONGEST_RIVAL * matrix.diagonal()).all()
    return bool(is_plausible and at_stake.mean() <= MOST_AT_STAKE)
