"""Three nested models of how sources err, each fitted by EM, and their average with the vote.

A source's matrix is drawn towards a simple one, which has the source's accuracy on its diagonal
and spreads the errors evenly. That accuracy is drawn towards the whole crowd's.
"""

from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse

from ...noise.labels import MISSING
from ...noise.sources import rows_to_distributions
from .answers import Answers
from .rules import are_rules, rule_posterior

# The prior's worth in answers: for a source's accuracy, each entry of its matrix, and each model.
PRIOR_ANSWERS = 3
# As a probability, the vote gets this many more answers, spread evenly over the classes.
EVEN_VOTES = 2
SUBTYPES = 3
STARTS = 3
MAX_ROUNDS = 100
TOLERANCE = 1e-3
# Items are taken in batches of this many entries, which fit in the processor's cache.
BATCH_ENTRIES = 50_000


def average_posterior(
    crowd: Answers, rng: np.random.Generator, n_jobs: int | None, on_round: Callable[[], object]
) -> np.ndarray:
    """P(class | answers) for each item, as the mean of three models and the vote.

    They give a source one accuracy, one matrix (Dawid and Skene, 1979), or one matrix for each
    subtype of a class, which lets sources err on the same items (Li, Rubinstein and Cohn, 2019).
    All three multiply evidence, and so are too sure. The vote keeps the doubt of a split crowd,
    but never overrules them. Any verdicts weight the four.
    """
    if are_rules(crowd.votes, *crowd.pairs[:2]):
        return write_in(crowd, rule_posterior(crowd, tally(crowd)))
    vote = rows_to_distributions(tally(crowd) + EVEN_VOTES / len(crowd.classes))
    shares = vote_shares(crowd)[:, :, None]
    fit = delayed(partial(fit_model, crowd, on_round=on_round))
    # Subtypes start as a random split of each class, and where they end depends on that split.
    starts = (shares * rng.dirichlet(np.ones(SUBTYPES), shares.shape[:2]) for _ in range(STARTS))
    # The longest fits go first. Threads suffice, since numpy and scipy let go of the interpreter.
    tasks = chain(map(fit, starts), [fit(shares), fit(shares, own_matrices=False)])
    parallel = Parallel(n_jobs, require="sharedmem", pre_dispatch="n_jobs", batch_size=1)
    *by_subtype, by_class, by_accuracy = parallel(tasks)
    fits = np.array([by_accuracy, by_class, sum(by_subtype) / STARTS, vote])
    known = np.flatnonzero(crowd.verified != MISSING)
    if len(np.unique(crowd.verified[known])) < 2:
        known = known[:0]  # verdicts of one class would only reward the model that favours it
    weights = _model_weights(fits[:, known, crowd.verified[known]])
    mixed = np.tensordot(weights, fits, axes=1)
    models = np.average(fits[:-1], axis=0, weights=weights[:-1])
    is_overruled = mixed.argmax(axis=1) != models.argmax(axis=1)
    return write_in(crowd, np.where(is_overruled[:, None], models, mixed).clip(0, 1))


def write_in(crowd: Answers, posterior: np.ndarray) -> np.ndarray:
    """The posterior, made certain of the class of each verified item."""
    verified = crowd.verified[:, None]
    return np.where(verified == MISSING, posterior, verified == np.arange(len(crowd.classes)))


def _model_weights(p_verdict: np.ndarray) -> np.ndarray:
    """The mixture that best predicts the verdicts, from ``p_verdict[model, item]``; else equal."""
    weights = np.full(len(p_verdict), 1 / len(p_verdict))
    for _ in range(MAX_ROUNDS):
        credit = weights[:, None] * p_verdict + np.finfo(float).tiny
        weights = (credit / credit.sum(axis=0)).sum(axis=1) + PRIOR_ANSWERS
        weights /= weights.sum()
    return weights


def vote_shares(crowd: Answers) -> np.ndarray:
    """Each item's votes as shares, or its verified class. An item with neither has only zeros."""
    counts = write_in(crowd, tally(crowd))
    totals = counts.sum(axis=1, keepdims=True)
    return counts / np.where(totals > 0, totals, 1)


def tally(crowd: Answers) -> np.ndarray:
    """Each item's votes for each class."""
    shape = len(crowd.items), len(crowd.classes)
    return sparse.coo_array((crowd.weight, (crowd.item, crowd.label)), shape).toarray()


def fit_model(
    crowd: Answers,
    belief: np.ndarray,
    *,
    own_matrices: bool = True,
    on_round: Callable[[], object] = lambda: None,
) -> np.ndarray:
    """Run EM from ``belief[item, class, subtype]``, and return P(class | answers) by item.

    Verdicts shape the fit, but are not written into the result, so that they can judge it.
    """
    n_items, n_classes, n_subtypes = belief.shape
    source, label, _ = crowd.pairs
    by_source = sparse.csr_array((np.ones(len(source)), (source, np.arange(len(source)))))
    column_class = np.arange(n_classes).repeat(n_subtypes)
    is_right = label[:, None] == column_class
    right_cells = np.flatnonzero(is_right)
    known = np.flatnonzero(crowd.verified != MISSING)
    ruled_out = np.where(crowd.verified[known, None] == column_class, 0, -np.inf)
    # The votes' shares stay in the class prior. Left free, it can drift until a class is empty.
    anchor = belief.sum(axis=(0, 2))
    strength = PRIOR_ANSWERS * n_classes

    belief, by_pair = belief.reshape(n_items, -1), crowd.votes.T
    n_votes, mass = by_source @ by_pair.sum(axis=1), belief.sum(axis=0)
    for _ in range(MAX_ROUNDS):
        counts = by_pair @ belief
        right = np.bincount(source.repeat(n_subtypes), counts.take(right_cells))
        accuracy = _shrunk_accuracy(right, n_votes)
        likelihood = _simple_entries(accuracy[source, None], is_right, n_classes)
        if own_matrices:
            likelihood *= strength
            likelihood += counts
            likelihood /= (by_source @ counts + strength).take(source, axis=0)

        sizes = mass.reshape(n_classes, n_subtypes) + 1 / n_subtypes
        log_prior = np.log(sizes * (1 + anchor / sizes.sum(axis=1))[:, None]).ravel()

        before, belief = belief, crowd.votes @ np.log(likelihood, out=likelihood)
        unaided = belief[known]
        belief[known] += ruled_out
        mass = _to_posterior(belief, log_prior)
        on_round()
        if all(np.abs(belief[rows] - before[rows]).max() < TOLERANCE for rows in _batches(belief)):
            break
    _to_posterior(unaided, log_prior)
    belief[known] = unaided
    return belief.reshape(n_items, n_classes, n_subtypes).sum(axis=2)


def _to_posterior(scores: np.ndarray, log_prior: np.ndarray) -> np.ndarray:
    """Turn each row of log-likelihoods into a posterior, in place, and return their sum."""
    mass = np.zeros(len(log_prior))
    for rows in _batches(scores):
        # numpy is much faster down a few long rows than along many short ones.
        batch = np.add(scores[rows].T, log_prior[:, None], order="C")
        batch -= batch.max(axis=0)
        np.exp(batch, out=batch)
        batch *= 1 / batch.sum(axis=0)
        mass += batch.sum(axis=1)
        scores[rows] = batch.T
    return mass


def _batches(table: np.ndarray) -> list[slice]:
    size = 1 + BATCH_ENTRIES // table.shape[1]
    return [slice(start, start + size) for start in range(0, len(table), size)]


def source_matrices(crowd: Answers, posterior: np.ndarray) -> np.ndarray:
    """Each source's matrix ``[observed, true]`` under ``posterior``, with the models' prior."""
    n_classes = len(crowd.classes)
    source, label, _ = crowd.pairs
    counts = np.zeros((len(crowd.sources), n_classes, n_classes))
    counts[source, label] = crowd.votes.T @ posterior
    accuracy = _shrunk_accuracy(counts.trace(axis1=1, axis2=2), counts.sum(axis=(1, 2)))
    simple = _simple_entries(accuracy[:, None, None], np.eye(n_classes, dtype=bool), n_classes)
    simple *= PRIOR_ANSWERS * n_classes
    counts += simple
    counts /= counts.sum(axis=1, keepdims=True)
    return counts


def _shrunk_accuracy(right: np.ndarray, votes: np.ndarray) -> np.ndarray:
    overall = (right.sum() + 1) / (votes.sum() + 2)
    return (right + PRIOR_ANSWERS * overall) / (votes + PRIOR_ANSWERS)


def _simple_entries(accuracy: np.ndarray, is_right: np.ndarray, n_classes: int) -> np.ndarray:
    return np.where(is_right, accuracy, (1 - accuracy) / (n_classes - 1))
