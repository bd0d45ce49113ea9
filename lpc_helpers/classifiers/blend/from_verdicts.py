"""The second stage of a fit: correct the labels by verdicts, and learn again."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from ...features.encoder import Encoded
from ...noise.labels import MISSING, positions
from ...noise.sources import NoisyLabels, rows_to_distributions
from .corrector import Evidence, corrected_posteriors
from .from_labels import Fit
from .items import Items, Rows
from .learners import topics
from .prior import expect
from .ridge import Ridge
from .stack import fit_to_posterior
from .targets import fit_learners, on_grid, regression_targets, score_rows
from .trust import SampleWarning, trust_in_pool

# Fewer verified examples, or groups of them, get no model of their own.
LEAST_FOR_MODEL = 10


@dataclass(frozen=True)
class Correction:
    """What the verdicts say of each of the ``items``, with a column for each of the ``classes``.

    Attributes
    ----------
    truth : array
        Its verdict, or ``MISSING``.
    pooled, trust : array
        The pool's posterior, made without the item's own verdict, and the weight that it gets.
    posterior : array
        That, mixed with what the labels alone say.
    widen : array
        Verdicts may name classes that no label has. This moves columns to their new places.
    """

    items: Items
    classes: np.ndarray
    truth: np.ndarray
    pooled: np.ndarray
    trust: np.ndarray
    posterior: np.ndarray
    widen: sparse.csr_array


def correct_labels(
    first: Fit,
    first_features: Any,
    make_learners: Callable[[Any], list[Any]],
    features: Any,
    rows: Rows,
    truth: np.ndarray,
    classes: np.ndarray,
    rng: np.random.Generator,
) -> Correction:
    """Learn from each row's ``truth`` among ``classes``. ``features`` may be None."""
    items = rows.gather(rows.labels.labelled | (truth != MISSING))
    truth, scores = truth[items.rows], []
    widen = sparse.eye_array(len(classes), format="csr")[positions(first.labels.classes, classes)]
    evidence = _evidence(first, first_features, items, classes, widen)
    trust, caution = trust_in_pool(evidence, truth)
    if caution:
        warnings.warn(caution, SampleWarning, stacklevel=4)
    if features is not None:
        training = features.rows(items.rows)
        scores = _verified_scores(make_learners, training, items, truth, len(classes), rng)
    pooled, rescaled, share = corrected_posteriors(evidence, scores, truth, items.groups)
    taught = share * pooled + (1 - share) * rescaled
    posterior = trust[:, None] * taught + (1 - trust[:, None]) * evidence.posterior
    return Correction(items, classes, truth, pooled, share * trust, posterior, widen)


def learn_corrected(
    first: Fit, found: Correction, learners: list[Any], features: Any, unknown: list[int]
) -> Fit:
    """Fit to the corrected labels. Where the pool has no say, the labels keep their target."""
    items, widen, is_verified = found.items, found.widen, found.truth != MISSING
    n_before, n_classes = widen.shape
    pooled, posterior, trust = found.pooled.copy(), found.posterior.copy(), found.trust.copy()
    pooled[is_verified] = posterior[is_verified] = np.eye(n_classes)[found.truth[is_verified]]
    trust[is_verified] = 1
    before, say = first.items.of_row[items.rows], trust[:, None]
    targets, weights = regression_targets(first.items, first.blend.matrices)
    targets = say * pooled + (1 - say) * (targets[before] + 1 / n_before) @ widen - 1 / n_classes
    weights = (trust + (1 - trust) * weights[before]) * items.weights
    training = features.rows(items.rows)
    held_out = fit_learners(learners, training, on_grid(targets), weights, items.groups)
    labels = _measured(first.labels, items, posterior, found.classes, widen, unknown)
    prior, matrices = expect(held_out, targets, weights), [c.matrix for c in labels.channels]
    blend = fit_to_posterior(held_out, prior, items, matrices, posterior)
    return Fit(learners, blend, labels, items, blend.logits(held_out), found.posterior)


def _evidence(
    first: Fit, features: Any, items: Items, classes: np.ndarray, widen: sparse.csr_array
) -> Evidence:
    logits, said = (
        first.row_logits(features, items.rows),
        items.log_likelihood(first.blend.matrices),
    )
    likelihood, posterior = softmax(said, axis=1), softmax(logits + said, axis=1)
    before = first.items.of_row[items.rows]
    posterior[before >= 0] = first.posterior[before[before >= 0]]
    # Labels that rule out no known class do not rule out a new one.
    new_class = likelihood.min(axis=1, keepdims=True) * (1 - widen.sum(axis=0))
    named = np.concatenate([positions(c.observed, classes) for c in first.labels.channels])
    answers = items.answers / items.answers.sum(axis=1).clip(min=1e-12)[:, None]
    return Evidence(
        likelihood=likelihood @ widen + new_class,
        votes=answers @ (named[:, None] == np.arange(len(classes))),
        model=softmax(logits, axis=1) @ widen,
        posterior=posterior @ widen,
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
    widen: sparse.csr_array,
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
