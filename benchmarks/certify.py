"""certify's time in its slow cases, beside that of the simplest."""

from functools import partial

import numpy as np
import pandas as pd
from common import publish, seconds
from scipy.special import softmax

from lpc_helpers import TransitionSet, certify, corrupt_labels, estimate_transition

SOURCES = 5
# Classes, rows, what is known of the noise, and the predictions.
CASES = [
    (2, 1_000, "matrix", "labels"),
    (2, 1_000, "estimate", "labels"),
    (2, 100_000, "estimate", "labels"),
    (2, 1_000, "set", "probabilities"),
    (2, 100_000, "set", "probabilities"),
    (2, 100_000, "5 estimates", "probabilities"),
    (10, 10_000, "estimate", "labels"),
    (10, 10_000, "5 estimates", "probabilities"),
    (100, 100_000, "matrix", "probabilities"),
    (100, 100_000, "5 matrices", "labels"),
    (100, 10_000, "singular", "labels"),
    (100, 1_000, "set", "labels"),
    (100, 100_000, "estimate", "probabilities"),
]


def arguments(n_classes: int, n_rows: int, noise: str, predictions: str) -> dict:
    rng = np.random.default_rng(0)
    truth = rng.integers(n_classes, size=n_rows)
    scores = (1 + np.log(n_classes) / 2) * np.eye(n_classes)[truth]
    scores += rng.normal(size=scores.shape)
    count = SOURCES if noise.startswith(str(SOURCES)) else 1
    sources, y_noisy, transition = rng.integers(count, size=n_rows), truth.copy(), {}
    for source in range(count):
        matrix = 0.7 * np.eye(n_classes) + 0.3 * rng.dirichlet(np.ones(n_classes), n_classes).T
        if noise == "singular":
            matrix[:, -1] = matrix[:, :2].mean(axis=1)
        observe = partial(corrupt_labels, transition=pd.DataFrame(matrix), random_state=rng)
        y_noisy[sources == source] = observe(truth[sources == source])
        transition[source] = pd.DataFrame(matrix)
        if noise == "set":
            transition[source] = TransitionSet(0.9 * transition[source], (1.1 * matrix).clip(0, 1))
        elif "estimate" in noise:
            verified = np.arange(500 * n_classes) % n_classes
            transition[source] = estimate_transition(verified, observe(verified))
    predicted = scores.argmax(axis=1) if predictions == "labels" else softmax(4 * scores, axis=1)
    return {
        "predicted": predicted,
        "y_noisy": y_noisy,
        "transition": transition,
        "sources": sources,
    }


def measure(case: tuple) -> tuple[float, float]:
    """The time, and the interval's width."""
    given, found = arguments(*case), []
    return seconds(lambda: found.append(certify(**given))), found[0].upper - found[0].lower


def main() -> None:
    times, widths = np.transpose([measure(case) for case in CASES])
    table = pd.DataFrame(CASES, columns=["classes", "rows", "noise", "predictions"])
    table["rows"] = table["rows"].map("{:,}".format)
    table["seconds"] = [f"{time:.3f}" for time in times]
    table["time over the first line's"] = [f"{time / times[0]:,.0f}" for time in times]
    table["interval's width"] = [f"{width:.3f}" for width in widths]
    publish("certify", table)


if __name__ == "__main__":
    main()
