"""Each row's likeliest class, and the chance that it is wrong.

A mistake in these costs checks, and never the promise.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment, minimize
from scipy.special import expit, log_expit, logit, ndtri
from scipy.stats import rankdata

from ...classifiers.quiet import fit_quietly
from ...features.encoder import Encoded, TableEncoder
from ...noise.labels import MISSING
from ...noise.probabilities import Probabilities

# So many classes cannot be told apart by each column. Then the labels stay, and are only ranked.
CLASSES_PER_COLUMN = 30
# The doubt with no model, and the least with one.
PLAIN_DOUBT, LEAST_DOUBT = 0.2, 1e-4
# Prior deviations in the log-odds of an error: a shift, a slope, the columns, and their squares.
SHIFT, SLOPE, COLUMNS, CURVE = 2.0, 0.5, 1.0, 0.3
MOST_COLUMNS = 50


def encode(table: Any, label: np.ndarray) -> Encoded | Probabilities:
    """The table as numbers. If it is a model's probabilities, the labels show each one's class."""
    if table is None:
        return Encoded(np.zeros((len(label), 1), np.float32))
    n_classes = label.max() + 1
    if isinstance(table, pd.DataFrame | np.ndarray) and table.shape[1] >= n_classes > 1:
        chances = pd.DataFrame(table).select_dtypes("floating").to_numpy(np.float32, na_value=0)
        is_whole = chances.shape == table.shape and chances.min() >= 0
        if is_whole and np.allclose(chances.sum(axis=1), 1, atol=0.05):
            by_label = pd.DataFrame(chances).groupby(label).mean().loc[0:]
            chances = chances[:, linear_sum_assignment(by_label, maximize=True)[1]] + 1e-9
            return Probabilities(chances / chances.sum(axis=1, keepdims=True), None)
    encoder = TableEncoder()
    return encoder.encode(encoder.read(table, fit=True), fit=True, dtype=np.float32)


def can_learn(features: Encoded, n_classes: int) -> bool:
    width = features.dense.shape[1] + (0 if features.wide is None else features.wide.shape[1])
    return 1 < n_classes <= CLASSES_PER_COLUMN * width


def learn_guesses(
    features: Encoded | Probabilities, label: np.ndarray, truth: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The guess and the doubt, from the classes' numbers. A negative ``truth`` is no verdict."""
    X, given = (features, None) if isinstance(features, Encoded) else (None, features)
    dense = np.zeros((len(label), 0)) if X is None else X.dense
    if X is not None and not can_learn(X, label.max() + 1):
        return label, calibrate(np.full(len(label), PLAIN_DOUBT), label, label, truth, dense)
    y, verified = (np.where(codes >= 0, codes, np.nan) for codes in (label, truth))
    settings = {"random_state": seed, "n_jobs": -1}
    model = fit_quietly(X, y, settings, items=np.arange(len(y)), verified=verified, given=given)
    chances = model.posterior_
    chances[model.is_verified_] = model.held_out_posterior_
    guess = model.classes_[chances.argmax(axis=1)].astype(int)
    return guess, calibrate(1 - chances.max(axis=1), guess, label, truth, dense)


def calibrate(
    doubt: np.ndarray, guess: np.ndarray, label: np.ndarray, truth: np.ndarray, dense: np.ndarray
) -> np.ndarray:
    """Platt's scaling of held-out doubts, in which a column such as a stated confidence has a say.

    What speaks for a label speaks against a guess that differs from it.
    """
    odds, known = logit(doubt.clip(LEAST_DOUBT, 1 - LEAST_DOUBT)), truth >= 0
    terms = [np.full(len(odds), SHIFT), SLOPE * (odds - odds.mean())]
    for column in dense.T if dense.shape[1] <= MOST_COLUMNS else []:
        scores = ndtri((rankdata(column) - 0.5) / len(column))
        scale = np.where(guess == label, 1, -1) / np.sqrt(dense.shape[1])
        terms += [COLUMNS * scale * scores, CURVE * scale * (scores**2 - 1)]
    design, sign = np.column_stack(terms), np.where(guess != truth, 1, -1)[known]

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = sign * (odds[known] + design[known] @ weights)
        slope = weights - (sign * expit(-margins)) @ design[known]
        return weights @ weights / 2 - log_expit(margins).sum(), slope

    weights = minimize(cost, np.zeros(len(terms)), jac=True).x
    return np.where(guess == MISSING, 1, expit(odds + design @ weights))
