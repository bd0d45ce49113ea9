"""The stages of a fit: learn from the labels, correct them by verdicts, and learn again."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from ...features.encoder import Encoded
from ...noise.labels import MISSING, positions
from ...noise.sources import NoisyLabels, rows_to_distributions
from ...noise.transition import symmetric_transition
from .corrector import (
    Evidence,
    SampleWarning,
    cross_validated_pool,
    pooled_posterior,
    trust_in_pool,
)
from .items import Items, Rows, safe_log
from .learners import topics
from .prior import expect
from .ridge import Ridge
from .stack import Blend, fit_blend, fit_to_posterior
from .targets import fit_learners, on_grid, regression_targets, restate, score_rows

# An unknown source starts this noisy. The second round corrects by the estimate.
START_RATE = 0.2
# Fewer verified examples, or groups of them, get no model of their own.
LEAST_FOR_MODEL = 10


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
    training, matrices = features.rows(items.rows), [c.matrix for c in labels.channels]
    for index in unknown:
        matrices[index] = symmetric_transition(START_RATE, len(labels.classes))
    task: Any = None
    scores: Any = None
    for _ in range(2 if unknown else 1):
        targets, weights = regression_targets(items, matrices)
        weights *= items.weights
        before, task = task, (targets, weights)
        if before is None or not restate(learners, scores, before, task):
            scores = fit_learners(learners, training, targets, weights, items.groups)
        blend = fit_blend(scores, expect(scores, targets, weights), items, matrices, unknown)
        matrices = blend.matrices
    channels = (replace(c, matrix=m) for c, m in zip(labels.channels, matrices, strict=True))
    logits, scores = blend.logits(scores), None  # which frees the largest array
    posterior = softmax(logits + items.log_likelihood(matrices), axis=1)
    return Fit(learners, blend, replace(labels, channels=(*channels,)), items, logits, posterior)


def learn_verdicts(
    first: Fit,
    first_features: Any,
    make_learners: Callable[[Any], list[Any]],
    features: Any,
    rows: Rows,
    truth: np.ndarray,
    classes: np.ndarray,
    unknown: list[int],
    rng: np.random.Generator,
) -> Fit:
    """Correct the labels by each row's ``truth`` among ``classes``, and fit to the result."""
    items = rows.gather(rows.labels.labelled | (truth != MISSING))
    training, truth = features.rows(items.rows), truth[items.rows]
    # Verdicts may name classes that no label has. This moves columns to their new places.
    widen = np.eye(len(classes))[positions(first.labels.classes, classes)]
    evidence = _evidence(first, first_features, items, classes, widen)
    trust, caution = trust_in_pool(evidence, truth)
    if caution:
        warnings.warn(caution, SampleWarning, stacklevel=4)
    scores = _verified_scores(make_learners, training, items, truth, len(classes), rng)
    pooled, is_verified = pooled_posterior(evidence, scores, truth), truth != MISSING
    pooled[is_verified] = cross_validated_pool(evidence, scores, truth, items.groups)

    # Where the pool has no say, an example keeps its posterior, and the target of its labels.
    held_out_posterior = trust[:, None] * pooled + (1 - trust[:, None]) * evidence.posterior
    pooled[is_verified], trust[is_verified] = np.eye(len(classes))[truth[is_verified]], 1
    before, say = first.items.of_row[items.rows], trust[:, None]
    posterior = np.where(is_verified[:, None], pooled, held_out_posterior)
    targets, weights = regression_targets(first.items, first.blend.matrices)
    targets = say * pooled + (1 - say) * (targets[before] + 1 / len(widen)) @ widen
    weights = (trust + (1 - trust) * weights[before]) * items.weights
    learners, targets = make_learners(features), targets - 1 / len(classes)
    held_out = fit_learners(learners, training, on_grid(targets), weights, items.groups)
    labels = _measured(first.labels, items, posterior, classes, widen, unknown)
    prior, matrices = expect(held_out, targets, weights), [c.matrix for c in labels.channels]
    blend = fit_to_posterior(held_out, prior, items, matrices, posterior)
    return Fit(learners, blend, labels, items, blend.logits(held_out), held_out_posterior)


def _evidence(
    first: Fit, features: Any, items: Items, classes: np.ndarray, widen: np.ndarray
) -> Evidence:
    logits, said = (
        first.row_logits(features, items.rows),
        items.log_likelihood(first.blend.matrices),
    )
    likelihood = softmax(said, axis=1)
    # Labels that rule out no known class do not rule out a new one.
    new_class = likelihood.min(axis=1, keepdims=True) * (1 - widen.sum(axis=0))
    named = np.concatenate([positions(c.observed, classes) for c in first.labels.channels])
    answers = items.answers / items.answers.sum(axis=1).clip(min=1e-12)[:, None]
    return Evidence(
        likelihood=likelihood @ widen + new_class,
        votes=answers @ (named[:, None] == np.arange(len(classes))),
        model=softmax(logits, axis=1) @ widen,
        posterior=softmax(logits + said, axis=1) @ widen,
        answers=answers.tocsr(),
    )


def _verified_scores(
    make_learners: Callable[[Any], list[Any]],
    training: Any,
    items: Items,
    truth: np.ndarray,
    n_classes: int,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """Each example's scores from models of the verified ones alone, which have not seen it."""
    known, others = np.flatnonzero(truth != MISSING), np.flatnonzero(truth == MISSING)
    groups = None if items.groups is None else items.groups[known]
    if len(np.unique(known if groups is None else groups)) < LEAST_FOR_MODEL or not len(others):
        return []
    views = [(make_learners(training.rows(known)), training)]
    if getattr(training, "wide", None) is not None:
        dense = topics(training.wide, n_classes, rng)
        views.append(([Ridge(None, dense[:0])], Encoded(dense)))
    targets, found = on_grid(np.eye(n_classes)[truth[known]] - 1 / n_classes), []
    for learners, view in views:
        held_out = fit_learners(learners, view.rows(known), targets, np.ones(len(known)), groups)
        scores = score_rows(learners, view)
        scores[:, known] = held_out
        found += list(scores)
    return found


def _measured(
    labels: NoisyLabels,
    items: Items,
    posterior: np.ndarray,
    classes: np.ndarray,
    widen: np.ndarray,
    unknown: list[int],
) -> NoisyLabels:
    """The labels with a column for each class, and each unknown matrix counted afresh."""
    ends = np.cumsum([len(channel.matrix) for channel in labels.channels])[:-1]
    counts = np.split(items.answers.T @ (items.weights[:, None] * posterior), ends)
    channels = []
    for index, (channel, own) in enumerate(zip(labels.channels, counts, strict=True)):
        # The earlier matrix counts as one example a class.
        matrix = channel.matrix @ widen + (own if index in unknown else own * (widen.sum(0) == 0))
        channels.append(replace(channel, classes=classes, matrix=rows_to_distributions(matrix.T).T))
    return replace(labels, classes=classes, channels=(*channels,))
