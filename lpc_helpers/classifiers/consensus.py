"""One label for each item, from a crowd's answers and no features."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ..minimax.progress import progress_bar
from ..noise.abstention import ABSTENTION, check_no_abstention, place_of_minus_one
from ..noise.labels import MISSING, brief
from ..noise.parsing import GUESSED
from ..noise.sources import rows_to_distributions
from .crowd.answers import Answers, read_answers
from .crowd.models import SUBTYPES, source_matrices, tally
from .crowd.rules import are_rules
from .crowd.sources import judge_sources
from .crowd.verified import taught_posterior

# Entries of all the sources' matrices together, or of the beliefs about all items: 1.6 GB.
MAX_ENTRIES = 2e8


class Consensus(BaseEstimator):
    """Combine several people's answers into one label for each item, and estimate who errs most.

    A *source* is whoever or whatever answers: a person, a model or a rule. No features and no true
    labels are needed. It assumes that the sources together are better than chance.

    It averages the vote and three models of how a source errs: with one accuracy, with a confusion
    matrix (Dawid and Skene, 1979), and with a matrix for each subtype of a class (Li et al., 2019).
    If the sources are labelling rules, which vote for some classes and otherwise abstain, it takes
    their vote. Ties then go by how the rules overlap, and verdicts set each rule's weight.

    Parameters
    ----------
    random_state : int, Generator or None
        Seeds the search for subtypes.
    n_jobs : int or None
        Threads for the five fits behind the average, as in joblib. The result is the same for any
        number. Each takes memory of its own, and only large crowds can gain.

    Attributes
    ----------
    classes_ : array
        The classes, sorted.
    labels_ : Series
        The likeliest class of each item.
    posterior_ : DataFrame
        P(class | answers), a row for each item. It cannot show a mistake that all sources share.
    sources_ : DataFrame
        A row for each source that answered, worst first: its number of ``answers``, and its
        expected ``error`` in a range from ``lower`` to ``upper``. The range rests on
        ``posterior_``, and is no guarantee. ``no_better_than_chance`` is true if there is strong
        evidence that the source only guesses. False may mean that there are too few answers.
    transition_ : dict of DataFrames
        Each source's matrix ``[observed, true]``. It is estimated, so ``certify`` refuses it.

    Examples
    --------
    Three people label eight photographs. Cy disagrees with both of the others on three.

    >>> import pandas as pd
    >>> from lpc_helpers import Consensus
    >>> answers = pd.DataFrame({
    ...     "Ann": "cat cat cat cat dog dog dog dog".split(),
    ...     "Bo": "cat cat cat cat dog dog dog dog".split(),
    ...     "Cy": "dog cat dog cat dog cat dog dog".split(),
    ... })
    >>> crowd = Consensus(random_state=0).fit(answers)
    >>> crowd.labels_.tolist()
    ['cat', 'cat', 'cat', 'cat', 'dog', 'dog', 'dog', 'dog']
    >>> crowd.sources_["error"].idxmax()
    'Cy'
    """

    def __init__(self, *, random_state: Any = None, n_jobs: int | None = None) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self, y: Any, *, items: Any = None, sources: Any = None, verified: Any = None
    ) -> "Consensus":
        """Learn from one answer per row, or from a row per item and a column per source.

        In the first layout, ``items`` and ``sources`` hold an id for each row, and one source's
        answers about an item share one vote. In either, a missing label is no answer.

        ``verified`` holds true labels: a Series or dict by item, or one entry for each row of
        ``y``, missing where none is known. Those items keep their labels, and teach the models.
        Pick them at random or by their answers, and record every verdict. If you seem to pass only
        corrections, there is a warning, and they replace their own items' labels and no more.

        Returns
        -------
        self
            The fitted model, whose ``labels_`` hold the consensus.
        """
        crowd = read_answers(y, items, sources, verified)
        _check_classes(crowd)
        _check_minus_one(crowd)
        voters = np.bincount(crowd.item, crowd.weight, len(crowd.items)).round()
        is_verified = crowd.verified != MISSING
        is_tested = ((voters > 1) | is_verified)[crowd.item]
        _warn_of_gaps(crowd, (voters == 0) & ~is_verified, is_tested)
        rng = np.random.default_rng(self.random_state)
        with progress_bar("Consensus") as bar:
            posterior = taught_posterior(crowd, rng, self.n_jobs, bar.update)

        self.classes_ = crowd.classes
        self.posterior_ = pd.DataFrame(posterior, crowd.items, crowd.classes)
        # Rounded, so that ties fall the same way on every processor.
        best = posterior.round(9).argmax(axis=1)
        self.labels_ = pd.Series(crowd.classes[best], crowd.items, name="label")
        p_right, p_best = posterior[crowd.item, crowd.label], posterior.max(axis=1)[crowd.item]
        self.sources_ = judge_sources(crowd, p_right, p_best, is_tested)
        self.transition_ = _named_matrices(crowd, source_matrices(crowd, posterior))
        return self


def _check_classes(crowd: Answers) -> None:
    n_classes, n_sources = len(crowd.classes), len(crowd.sources)
    if n_classes < 2:
        raise ValueError(
            f"The labels show only one class, {brief(crowd.classes)}. A consensus needs two."
        )
    if n_sources * n_classes**2 > MAX_ENTRIES:
        raise ValueError(
            f"There are {n_classes} distinct labels, {brief(crowd.classes)}: too many to give each "
            f"of {n_sources} sources a matrix. Check that y holds classes, or merge the rare ones."
        )
    if len(crowd.items) * n_classes * SUBTYPES > MAX_ENTRIES:
        raise ValueError(
            f"There are {n_classes} distinct labels, {brief(crowd.classes)}: too many to weigh for "
            f"each of {len(crowd.items):,} items. Merge the rare ones, or fit the items in parts."
        )


def _check_minus_one(crowd: Answers) -> None:
    """Refuse -1 if sources do not agree on it, or if without it they are one-sided rules."""
    if (place := place_of_minus_one(crowd.classes)) == MISSING:
        return
    source, label, _ = crowd.pairs
    kept, is_commonest = label != place, np.bincount(crowd.label).argmax() == place
    if is_commonest and kept.any() and are_rules(crowd.votes[:, kept], source[kept], label[kept]):
        raise ValueError(ABSTENTION)
    others = tally(crowd)[crowd.item]
    others[np.arange(len(others)), crowd.label] -= crowd.weight
    check_no_abstention(place, crowd.label, rows_to_distributions(others.round(9)))


def _warn_of_gaps(crowd: Answers, is_blank: np.ndarray, is_tested: np.ndarray) -> None:
    if len(crowd.idle):
        warnings.warn(
            f"The sources {brief(crowd.idle)} gave no answer, and are left out.", stacklevel=3
        )
    if is_blank.any():
        warnings.warn(
            f"No source answered {is_blank.sum()} of the items, {brief(crowd.items[is_blank])}. "
            "They get the commonest class.",
            stacklevel=3,
        )
    if not is_tested.any():
        warnings.warn(
            "No item has answers from two sources, or an answer and a verified label, so nothing "
            "shows how often a source is wrong. Have several sources answer the same items.",
            stacklevel=3,
        )


def _named_matrices(crowd: Answers, matrices: np.ndarray) -> dict[Any, pd.DataFrame]:
    axes = pd.Index(crowd.classes, name="observed"), pd.Index(crowd.classes, name="true")
    frames = {}
    for name, matrix in zip(crowd.sources, matrices, strict=True):
        frames[name] = pd.DataFrame(matrix, *axes)
        frames[name].attrs[GUESSED] = True
    return frames
