"""The report's two fits: a model that is tested, and an opinion that uses all the rows.

``answers`` has a line for each label, with its ``source``, ``item``, ``group`` and ``verified``
class. It is indexed by row number.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...assess.cleaning.guesses import PLAIN_DOUBT, can_learn
from ...classifiers import Consensus, NoisyLabelClassifier
from ...classifiers.quiet import fit_quietly
from ...features.encoder import Encoded
from ...features.spelling import quote
from ...noise.probabilities import Probabilities
from ...noise.sampling import extremes
from ...tables.limits import MAX_SOURCES
from .inputs import Inputs


@dataclass(frozen=True)
class Opinion:
    """Each item's probability of each class, given all labels.

    Attributes
    ----------
    posterior : DataFrame
        With all verdicts. An item that nothing is known of has no probability of any class.
    held_out : DataFrame
        The same, but a verified item is judged as if it had no verdict.
    doubt : Series
        The chance that its most doubtful label is wrong, as it seemed before any verdict.
    """

    posterior: pd.DataFrame
    held_out: pd.DataFrame
    doubt: pd.Series


def fit_model(
    X: pd.DataFrame | Encoded | None,
    answers: pd.DataFrame,
    stated: dict[str, pd.DataFrame],
    parameters: dict[str, Any],
    chances: pd.DataFrame | None = None,
) -> NoisyLabelClassifier:
    """``X`` has a line for each answer. With a user's own ``chances``, it may be None."""
    given = answers.dropna(subset="label")
    if (count := given["source"].nunique()) > MAX_SOURCES:
        raise ValueError(
            f"The table has {count:,} sources, and the limit for a model is {MAX_SOURCES}. Merge "
            "the small ones, or leave source out. For the consensus of the answers alone, name "
            "all the other columns in ignore."
        )
    if given["label"].nunique() < 2:
        raise ValueError(
            f"Nearly every label is {quote(given['label'].iloc[0])}, and no other was left to "
            "learn from once the test rows were held out. Add rows of the other classes."
        )
    transition = stated or dict.fromkeys(sorted(given["source"].unique()), "estimate")
    own = None
    if chances is not None:
        own = Probabilities(chances.loc[answers.index].to_numpy(), chances.columns.to_numpy())
    settings = {"random_state": parameters["seed"], "n_jobs": parameters["n_jobs"]}
    return fit_quietly(
        X,
        answers["label"],
        settings | {"transition": transition},
        sources=answers["source"],
        items=pd.factorize(answers["item"])[0],
        verified=answers["verified"] if answers["verified"].notna().any() else None,
        groups=pd.factorize(answers["group"])[0],
        given=own,
    )


def form_opinion(
    inputs: Inputs, answers: pd.DataFrame, classes: list[str], given: dict[str, Any]
) -> Opinion:
    """This fit sees every row, so it is never the model that is tested."""
    features, labels = inputs.for_model, inputs.labels
    X = features and features.of_rows(answers.index)
    if features is None and labels.chances is None:
        if inputs.is_crowd:
            return crowd_opinion(answers, labels.has_sources, classes, given["seed"])
        # A cleanup needs no features. Verdicts may still show which classes go wrong.
        X = Encoded(np.zeros((len(answers), 1)))
        if not can_learn(X, len(labels.classes)):
            return labels_opinion(answers, classes)
    whole = fit_model(X, answers, labels.stated, given, labels.chances)
    return model_opinion(whole, answers, classes)


def model_opinion(
    model: NoisyLabelClassifier, answers: pd.DataFrame, classes: list[str]
) -> Opinion:
    """From a model that was fitted to these answers."""
    items = answers["item"].to_numpy()

    def by_item(chances: np.ndarray) -> pd.DataFrame:
        table = pd.DataFrame(chances, columns=model.classes_).groupby(items).first()
        return table.reindex(columns=classes, fill_value=0.0)

    held_out = model.posterior_.copy()
    held_out[model.is_verified_] = model.held_out_posterior_
    doubt = pd.Series(model.doubt_).groupby(items).max()
    return Opinion(by_item(model.posterior_), by_item(held_out), doubt)


def crowd_opinion(
    answers: pd.DataFrame, has_sources: bool, classes: list[str], seed: int
) -> Opinion:
    """From the answers alone. The ``held_out`` opinion uses no verdict at all."""
    given, items = answers.dropna(subset="label"), np.unique(answers["item"])
    # Answers of unknown origin are taken to come from different people.
    sources = given["source"] if has_sources else given.groupby("item").cumcount()
    verdicts = answers.dropna(subset="verified").groupby("item")["verified"].first()

    def fit(verified: pd.Series) -> pd.DataFrame:
        model = Consensus(random_state=seed).fit(
            given["label"].to_numpy(),
            items=given["item"].to_numpy(),
            sources=sources.to_numpy(),
            verified=verified.to_dict(),
        )
        return model.posterior_.reindex(items, columns=classes).fillna(0.0).rename_axis(None)

    unaware, answered = fit(verdicts[:0]), verdicts[verdicts.index.isin(given["item"])]
    posterior = fit(answered) if len(answered) else unaware.copy()
    posterior.loc[verdicts.index] = one_hot(verdicts, classes)
    doubt = pd.Series(chance_wrong(unaware.loc[given["item"]], given["label"]))
    doubt = doubt.groupby(given["item"].to_numpy()).max()
    return Opinion(posterior, unaware, doubt.reindex(items))


def labels_opinion(answers: pd.DataFrame, classes: list[str]) -> Opinion:
    """Every label is taken to be as likely right as any other."""
    items = answers.groupby("item")[["label", "verified"]].first()
    chances = (1 - PLAIN_DOUBT) * one_hot(items["label"], classes) + PLAIN_DOUBT / len(classes)
    held_out = pd.DataFrame(chances, items.index, classes).rename_axis(None)
    posterior, verdicts = held_out.copy(), items["verified"].dropna()
    posterior.loc[verdicts.index] = one_hot(verdicts, classes)
    return Opinion(posterior, held_out, pd.Series(PLAIN_DOUBT, held_out.index))


def traits_of_items(answers: pd.DataFrame, votes: pd.DataFrame, opinion: Opinion) -> pd.DataFrame:
    """What may have led somebody to verify an item: its label, its doubt, or its many answers."""
    doubt = opinion.doubt[votes.index].fillna(0)
    ranks = extremes(doubt, answers.dropna(subset="verified")["item"].nunique())
    sizes = answers.index.to_series().groupby(answers["item"].to_numpy()).nunique()[votes.index]
    traits = [pd.get_dummies(votes), ranks, sizes > sizes.mean()]
    return pd.DataFrame(np.column_stack(traits), votes.index)


def one_hot(labels: pd.Series, classes: list[str]) -> np.ndarray:
    places = pd.Index(classes, object).get_indexer(labels.to_numpy(object))
    return 1.0 * (places[:, None] == np.arange(len(classes)))


def chance_wrong(posterior: pd.DataFrame, labels: pd.Series) -> np.ndarray:
    """Line by line, the chance of any other class than the label. NaN if that is no class."""
    is_own = one_hot(labels, list(posterior.columns)) > 0
    chance = np.minimum((posterior.to_numpy() * ~is_own).sum(axis=1), 1)
    return np.where(is_own.any(axis=1), chance, np.nan)


def likeliest(posterior: pd.DataFrame) -> pd.Series:
    """Each line's likeliest class, or None if it has no probability of any."""
    return posterior.idxmax(axis=1).astype(object).where(posterior.any(axis=1), None)
