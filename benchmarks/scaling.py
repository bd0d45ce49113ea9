"""How the time and memory of the other estimators grow with the rows and the classes."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import TABLES, in_fresh_process, load, publish, seconds
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

from lpc_helpers import (
    LPC,
    KernelLPC,
    MeanClassifier,
    corrupt_labels,
    symmetric_transition,
)
from lpc_helpers.data import make_mixture
from lpc_helpers.report import COLOURS, use_style

NOISE = symmetric_transition(0.2)
# name: (estimator, numbers of rows)
ESTIMATORS = {
    "MeanClassifier, Gaussian kernel": (MeanClassifier(NOISE, kernel="rbf"), [25_000, 100_000]),
    "KernelLPC": (KernelLPC(NOISE, random_state=0), [2500, 10_000]),
    "KernelLPC, fixed marginal": (
        KernelLPC(NOISE, marginal="empirical", random_state=0),
        [2500, 10_000],
    ),
}


def fit_and_predict(name, n):
    X, y = make_classification(n, 20, n_informative=10, flip_y=0, random_state=0)
    y_noisy = corrupt_labels(y, NOISE, random_state=0)
    return {"s": seconds(lambda: ESTIMATORS[name][0].fit(X, y_noisy).predict(X[:10_000]))}


def growth(name):
    few, many = ESTIMATORS[name][1]
    small, large = (in_fresh_process(fit_and_predict, name, n) for n in (few, many))
    return {
        "estimator": name,
        "rows": f"{many:,}",
        "seconds": f"{large['s']:.1f}",
        "times that of a quarter of the rows": f"{large['s'] / small['s']:.1f}",
        "peak MB": large["peak MB"],
    }


def both_times(X, y, features):
    transition = symmetric_transition(0.2, len(np.unique(y)))
    y_noisy = corrupt_labels(y, transition, random_state=0)
    model = LPC(transition, features=features, uncertainty=3)
    ours = seconds(lambda: model.fit(X, y_noisy))
    psi = np.ascontiguousarray(model.program_.anchors[:, 1:])
    return ours, seconds(lambda: LogisticRegression(max_iter=1000).fit(psi, y_noisy))


def plot_times():
    X, y = load("letter")
    rows, classes = [10**power for power in range(3, 7)], [2, 4, 8, 13, 26]
    panels = {
        "rows (mixture, cubic)": (rows, [both_times(*make_mixture(n, 0), "cubic") for n in rows]),
        "classes (all of letter, classes merged)": (
            classes,
            [both_times(X, y % k, "linear") for k in classes],
        ),
    }
    use_style()
    figure, axes = plt.subplots(1, 2, figsize=(7.2, 3.2), sharey=True)
    for ax, (label, (sizes, times)) in zip(axes, panels.items(), strict=True):
        ours, theirs = np.transpose(times)
        ax.loglog(sizes, ours, "o-", color=COLOURS["LPC"], label="LPC")
        ax.loglog(
            sizes, theirs, "s--", color=COLOURS["uncorrected logistic"], label="LogisticRegression"
        )
        ax.set(xlabel=label)
    axes[1].set_xticks(classes, map(str, classes))
    axes[1].tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    axes[0].set(ylabel="seconds to fit")
    axes[0].legend()
    figure.savefig(TABLES / "scaling.png", dpi=120)


if __name__ == "__main__":
    plot_times()
    publish("scaling", pd.DataFrame(map(growth, ESTIMATORS)))
