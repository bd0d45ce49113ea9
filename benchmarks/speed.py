"""The whole of LPC.fit against cvxpy and LogisticRegression, on one thread."""

import argparse

import cvxpy as cp
import numpy as np
import pandas as pd
from common import in_fresh_process, load, publish, seconds
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lpc_helpers import LPC, corrupt_labels, symmetric_transition
from lpc_helpers.data import make_mixture

# name: (data, features)
CASES = {
    "mixture, cubic": (10_000, "cubic"),
    "magic": ("magic", "linear"),
    "segment": ("segment", "linear"),
    "digits": ("digits", "linear"),
    "pima, 300 kernel features": (
        "pima",
        make_pipeline(StandardScaler(), Nystroem(n_components=300, random_state=0)),
    ),
    "large mixture, cubic": (1_000_000, "cubic"),
    "letter": ("letter", "linear"),
}
# name: the spread of the class means, in units of the spread within a class
MANY_CLASSES = {"100 classes, random": 0, "100 classes, separable": 3}
SMALL, LARGE = list(CASES)[:5], list(CASES)[5:]
AT_WIDTHS = [(case, 3.0) for case in LARGE] + [(case, 0.3) for case in ("letter", *MANY_CLASSES)]


def prepare(case, rate=0.2, uncertainty=3.0, **settings):
    """An unfitted LPC and its noisy data."""
    if case in MANY_CLASSES:
        rng, y, features = np.random.default_rng(0), np.arange(1000) % 100, "linear"
        X = rng.normal(size=(1000, 20)) + MANY_CLASSES[case] * rng.normal(size=(100, 20))[y]
    else:
        data, features = CASES[case]
        X, y = make_mixture(data, 0) if isinstance(data, int) else load(data)
    transition = symmetric_transition(rate, len(np.unique(y)))
    model = LPC(transition, features=features, uncertainty=uncertainty, **settings)
    return model, X, corrupt_labels(y, transition, random_state=0)


def compact_form(program):
    """(2.12) with positive parts, one variable for mu, and Clarabel's default tolerances."""
    mu = cp.Variable(program.centre.shape)
    gamma = (
        cp.Variable((len(program.anchors), 1)) if program.fixed_marginal else cp.Variable((1, 1))
    )
    offsets = gamma @ np.ones((1, program.n_classes)) if program.fixed_marginal else gamma[0, 0]
    scores = program.anchors @ mu.T @ program.mixing + offsets
    gain = cp.sum(cp.multiply(program.centre, mu) - cp.multiply(program.half_width, cp.abs(mu)))
    problem = cp.Problem(cp.Maximize(gain + cp.mean(gamma)), [cp.sum(cp.pos(scores), axis=1) <= 1])
    return 1 - problem.solve(cp.CLARABEL, canon_backend=cp.SCIPY_CANON_BACKEND, max_threads=1)


def size(model):
    rows, columns = model.program_.anchors.shape
    return f"{rows:,} × {columns - 1}, {len(model.classes_)}"


def against_cvxpy(case, marginal):
    model, X, y = prepare(case, marginal=marginal)
    ours, values = seconds(lambda: model.fit(X, y)), []
    theirs = seconds(lambda: values.append(compact_form(model.program_)))
    return {
        "case": case,
        "rows × features, classes": size(model),
        "LPC, s": f"{ours:.3f}",
        "cvxpy, s": f"{theirs:.1f}",
        "times faster": f"{theirs / ours:.0f}",
        "values differ by": f"{abs(values[0] - model.minimax_risk_):.0e}",
    }


def against_logistic(case, uncertainty):
    model, X, y = prepare(case, uncertainty=uncertainty)
    ours = seconds(lambda: model.fit(X, y))
    # Its features are built beforehand, so only the LPC is charged for them.
    features = np.ascontiguousarray(model.program_.anchors[:, 1:])
    theirs = seconds(lambda: LogisticRegression(max_iter=1000).fit(features, y))
    return {
        "case": case,
        "rows × features, classes": size(model),
        "width, s.e.": f"{uncertainty:g}",
        "LPC, s": f"{ours:.2f}",
        "logistic, s": f"{theirs:.2f}",
        "ratio": f"{ours / theirs:.1f}",
        "duality gap": f"{model.duality_gap_:.0e}",
    }


def with_repair(case):
    feasible, X, y = prepare(case)
    narrow, _, y_narrow = prepare(case, rate=0.4, uncertainty=0.3)
    base, repaired = seconds(lambda: feasible.fit(X, y)), seconds(lambda: narrow.fit(X, y_narrow))
    amount = narrow.repair_.amount
    return {
        "case": case,
        "widened by": f"{amount:.2f} s.e." if amount else "not empty",
        "narrow fit, s": f"{repaired:.3f}",
        "feasible fit, s": f"{base:.3f}",
        "ratio": f"{repaired / base:.1f}",
    }


TABLES = {
    "speed_cvxpy": lambda: [against_cvxpy(case, "free") for case in SMALL],
    "speed_fixed": lambda: [against_cvxpy(case, "empirical") for case in SMALL],
    "speed_logistic": lambda: [in_fresh_process(against_logistic, *each) for each in AT_WIDTHS],
    "speed_repair": lambda: [with_repair(case) for case in CASES],
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES, nargs="+", default=list(TABLES))
    for name in parser.parse_args().only:
        publish(name, pd.DataFrame(TABLES[name]()))
