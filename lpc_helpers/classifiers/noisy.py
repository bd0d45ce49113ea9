"""The estimator to use when accuracy is what counts."""

import os
import warnings
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted, validate_data

from ..features.columns import NUMBER, Column
from ..features.encoder import ColumnWarning, TableEncoder
from ..features.examples import find_copies
from ..features.frames import as_table
from ..migrations import opens_old_pickles
from ..noise.abstention import check_no_abstention, place_of_minus_one
from ..noise.labels import MISSING, class_columns
from ..noise.probabilities import Probabilities
from ..noise.sources import NoisyLabels, read_items
from .base import NoisyClassifier
from .blend.from_labels import Fit, learn_labels
from .blend.from_probabilities import learn_from_probabilities
from .blend.from_verdicts import correct_labels, learn_corrected
from .blend.items import Rows, read_givers, read_groups
from .blend.learners import make_learners
from .blend.own import OwnClassifier, Raw, check_estimator
from .blend.soft import is_soft, read_soft_labels
from .blend.targets import score_rows
from .blend.trust import SampleWarning as SampleWarning
from .blend.verdicts import index_of, one_for_each, read_verified, read_weights
from .blend.workers import working
from .saved.archive import write_model
from .saved.writing import describe_model


@opens_old_pickles
class NoisyLabelClassifier(NoisyClassifier):
    """A classifier that learns from partly wrong labels, and predicts the true class.

    Use it as any scikit-learn classifier. If some rows are checked, pass their true classes to
    ``fit`` as ``verified``. It combines linear, kernel and forest models.

    Each model is fitted by least squares to noise-corrected labels, and scores every example
    without having seen it. A second model combines those scores, as in the stacking of Wolpert
    (1992). It makes the noisy labels most likely under the transition, which is the forward
    correction of Sukhbaatar et al. (2015) and Patrini et al. (2017). Nothing needs tuning.
    Unlabelled rows help to scale the columns and place the kernels. With verified rows, the labels
    are corrected and the models fitted again.

    X may be an array, a sparse matrix, a list of texts, or a pandas or polars DataFrame of numbers,
    dates, categories, free text, vectors and gaps. A ``ColumnWarning`` names each column that is
    left out or may be misread.

    Parameters
    ----------
    transition : "estimate", array, DataFrame, dict by source, or None
        ``transition[observed, true]``; None means clean labels. In a dict, any source may be
        "estimate". Estimating from single noisy labels assumes that most labels are right and
        that each class has a region where it is nearly certain: the anchor points of Liu and Tao
        (2016). Without such regions the rates are not identified, and tend to come out too low.
        An asymmetric estimate that could do harm is replaced by a symmetric one.
    estimator : classifier or pipeline with ``predict_proba``, optional
        It replaces the built-in models, and is given X as it is. Clones of it are fitted on five
        folds and on all rows, once for the labels and twice more if there are verified rows.
    random_state : int, Generator or None
        Fixes all that is random.
    embeddings : str, optional
        A sentence-transformers model, by its name on the hub or its folder. Its vectors for each
        column of free text join the n-grams. It needs the package's ``embeddings`` extra.
    n_jobs : int, optional
        The number of joblib threads; -1 is one for each core. The result does not depend on it.
    verbose : bool
        Show progress from the start. Otherwise it appears once a fit has taken five seconds.

    Attributes
    ----------
    classes_ : array
        The true classes, in the order of the columns of ``predict_proba``.
    columns_ : DataFrame
        The ``kind`` of each column of X, and the ``reason`` if it was left out.
    transition_ : DataFrame, or dict of them by source
        The matrix that was given or estimated. ``certify`` refuses one that was estimated.
    posterior_ : (n, K) array
        P(true class | features, labels) for each training row, from its held-out scores. A
        verified row has probability 1 for its verdict.
    held_out_posterior_ : array
        The same for the verified rows alone, each as if it had no verdict, by cross-validation.
        It shows how often ``posterior_`` is right on the other rows.
    is_verified_ : (n,) array
        Whether each training row, or another row of its example, has a verdict.
    doubt_ : (n,) array
        The chance that each row's label is wrong, as it seemed before any verdict was used.
    n_items_ : int
        The number of distinct labelled examples.

    Examples
    --------
    Numbers from 50 up are "high", but every tenth label is wrong.

    >>> import numpy as np
    >>> from lpc_helpers import NoisyLabelClassifier
    >>> X = np.arange(100)[:, None]
    >>> is_wrong = X[:, 0] % 10 == 5
    >>> y = np.where((X[:, 0] >= 50) ^ is_wrong, "high", "low")
    >>> model = NoisyLabelClassifier(random_state=0).fit(X, y)
    >>> y[[15, 85]].tolist()
    ['high', 'low']
    >>> model.predict([[15], [85]]).tolist()
    ['low', 'high']
    >>> model.classes_.tolist()
    ['high', 'low']
    >>> (model.predict_proba([[15], [85]]) > 0.9).tolist()
    [[False, True], [True, False]]

    The estimated matrix shows the rate of wrong labels.

    >>> model.transition_.round(1).to_numpy().tolist()
    [[0.9, 0.1], [0.1, 0.9]]
    """

    _predicts = True

    def __init__(
        self,
        transition: Any = "estimate",
        *,
        estimator: Any = None,
        random_state: Any = None,
        embeddings: str | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.transition = transition
        self.estimator = estimator
        self.random_state = random_state
        self.embeddings = embeddings
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any,
        sources: Any = None,
        items: Any = None,
        *,
        verified: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
    ) -> "NoisyLabelClassifier":
        """Learn from noisy ``y``.

        Parameters
        ----------
        y : one label for each row, or soft labels
            A missing or blank label makes an unlabelled row. Soft labels, such as shares of votes,
            are a DataFrame with the classes as columns, and rows that sum to 1. They are taken as
            they are, so no noise is estimated.
        sources : one for each row, optional
            Who gave each label. With "estimate", each source gets its own matrix.
        items : one for each row, optional
            The same id for rows that are answers about one example. Without it, equal rows count
            as one example if they are too detailed to repeat by chance. One source's answers about
            an example share one vote.
        verified : Series on the index of ``y``, or one for each row, optional
            The true label of each row that was checked, whether its label was right or wrong, and
            missing elsewhere. Leave ``y`` as it was recorded. These rows teach the model how the
            labels go wrong, also where that depends on the row. A random sample teaches most. For
            any other there is a ``SampleWarning``, and only rows like those are corrected.
        groups : one for each row, optional
            The same id for rows that must be held out together, such as a patient's. Unlike an
            item's rows, they may be of different classes.
        sample_weight : one for each row, optional
            Only their ratios count. A row of weight 0 is scored, but not learnt from.

        Returns
        -------
        self
            The fitted classifier.
        """
        with self._working(self.verbose):
            return self._fit(X, y, sources, items, verified, groups, sample_weight)

    def _fit(
        self,
        X: Any,
        y: Any,
        sources: Any = None,
        items: Any = None,
        verified: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        given: Probabilities | None = None,
    ) -> "NoisyLabelClassifier":
        """``given`` probabilities replace our models. Then X may be None, and predict fails."""
        checked = given.chances if given and X is None else self._read_table(X, reset=True)
        n_rows, rng = checked.shape[0], np.random.default_rng(self.random_state)
        index, shares = index_of(y, X), None
        if given is None and is_soft(y):
            y, shares = read_soft_labels(y, self.transition, sources)
        labels, parsed = self._parse_labels(y, sources, n_rows, given or shares)
        classes, truth = read_verified(verified, index, n_rows, labels.classes)
        weight = read_weights(sample_weight, n_rows)
        if self.estimator is not None:
            check_estimator(self.estimator, is_weighted=len({*weight} - {0}) > 1)
        features, example = self._fit_features(X, checked, items)
        group = read_groups(groups, example, labels.labelled & (weight > 0))
        soft = shares and shares.of_classes(labels.classes)
        rows = Rows(labels, example, read_givers(sources, n_rows), weight, group, soft)
        truth = one_for_each(truth, example, classes)

        def learners(table: Any, among: np.ndarray = classes) -> list[Any]:
            if self.estimator is None:
                return make_learners(table, rng)
            return [OwnClassifier(self.estimator, among, int(rng.integers(2**31)))]

        unknown = [] if shares else parsed.to_estimate
        if given is None:
            own = features
            fit = learn_labels(learners(features, labels.classes), features, rows, unknown)
            if not shares:
                _check_minus_one(labels, fit)
        else:
            own = Raw(given.of_classes(labels.classes))
            fit = learn_from_probabilities(own, rows, unknown)
        self.posterior_ = fit.row_posterior(own)
        self.doubt_ = chance_of_other(self.posterior_, class_columns(y, labels.classes))
        self.is_verified_ = is_verified = truth != MISSING
        if is_verified.any():
            found = correct_labels(fit, own, learners, features, rows, truth, classes, rng)
            item = found.items.of_row
            if given is None and (self._predicts or (item < 0).any()):
                fit = learn_corrected(fit, found, learners(features), features, unknown)
                self.posterior_ = fit.row_posterior(features)
            else:
                self.posterior_ = self.posterior_ @ found.widen
                self.posterior_[item >= 0] = found.posterior[item[item >= 0]]
        self.held_out_posterior_ = self.posterior_[is_verified]
        self.posterior_[is_verified] = np.eye(len(classes))[truth[is_verified]]
        self.learners_, self.blend_ = fit.learners, fit.blend
        self.transition_ = fit.labels.named_transition(parsed.guessed)
        self.n_items_, self.classes_ = len(fit.items.rows), classes
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Estimated probabilities of the true classes.

        Returns
        -------
        (n, K) array
            A row for each row of X, and a column for each of ``classes_``.
        """
        check_is_fitted(self, "classes_")
        checked = self._read_table(X, reset=False)
        is_own = self.encoder_ is None
        features = _raw(X) if is_own else self.encoder_.encode(self.encoder_.read(checked))
        with self._working(verbose=False):
            return softmax(self.blend_.logits(score_rows(self.learners_, features)), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest true class.

        Returns
        -------
        (n,) array
            One of ``classes_`` for each row of X.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def save(self, path: str | os.PathLike) -> None:
        """Write the fitted model to a file, such as ``model.lpc``, which ``load_model`` opens.

        Prefer this to a pickle: opening the file runs no code, and it predicts the same in later
        releases. It holds words and some rows of the training table, so share it with care.
        """
        check_is_fitted(self, "classes_")
        write_model(path, describe_model(self))

    @property
    def columns_(self) -> pd.DataFrame:
        if self.encoder_ is None:
            raise AttributeError("columns_ is not set, since estimator was given X as it is.")
        matrix = (Column(str(place), NUMBER) for place in range(self.n_features_in_))
        columns = map(vars, self.encoder_.columns_ or matrix)
        return pd.DataFrame(columns).set_index("name")[["kind", "reason"]]

    def _working(self, verbose: bool) -> AbstractContextManager[None]:
        return working(
            "NoisyLabelClassifier", self.n_jobs, verbose, own_threads=self.estimator is not None
        )

    def _fit_features(self, X: Any, checked: Any, items: Any) -> tuple[Any, np.ndarray]:
        """What the learners are given, and each row's example."""
        if self.estimator is not None and self.embeddings:
            raise ValueError("estimator is given X as it is, so leave embeddings out.")
        example = None if items is None else read_items(items, checked.shape[0])
        if X is None:
            return None, np.arange(len(checked)) if example is None else example
        self.encoder_: Any = None if self.estimator is not None else TableEncoder(self.embeddings)
        if self.encoder_ is not None:
            table = self.encoder_.read(checked, fit=True)
            example = find_copies(table) if example is None else example
            return self.encoder_.encode(table, fit=True, dtype=np.float32), example
        if example is None:
            with warnings.catch_warnings():
                # The columns are typed only to find copies. The estimator gets them all.
                warnings.simplefilter("ignore", ColumnWarning)
                example = find_copies(TableEncoder().read(checked, fit=True))
        return _raw(X), example

    def _read_table(self, X: Any, *, reset: bool) -> Any:
        return validate_data(self, as_table(X), reset=reset, skip_check_array=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def chance_of_other(posterior: np.ndarray, column: np.ndarray) -> np.ndarray:
    """The chance that each row's class is not its ``column``; NaN where that is ``MISSING``."""
    other = posterior.sum(axis=1, where=np.arange(posterior.shape[1]) != column[:, None])
    return np.where(column == MISSING, np.nan, np.minimum(other, 1))


def _check_minus_one(labels: NoisyLabels, fit: Fit) -> None:
    if (place := place_of_minus_one(labels.classes)) != MISSING:
        said = labels.likelihood()[fit.items.rows].argmax(axis=1)
        check_no_abstention(place, said, softmax(fit.logits, axis=1))


def _raw(X: Any) -> Raw:
    """X in a container whose rows can be picked."""
    if sparse.issparse(X):
        return Raw(X.tocsr())
    return Raw(X if hasattr(X, "shape") or isinstance(X, list | tuple) else np.asarray(X))
