"""certify's time in its slow cases, beside that of an earlier version."""

import argparse
import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import ROOT, earlier_version, publish, seconds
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


def measure_version(folder: Path, index: int) -> list[float]:
    """``measure`` in a process that imports the package from this folder."""
    command = [sys.executable, __file__, "--case", str(index)]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return json.loads(subprocess.check_output(command, env=environment))


def compare(baseline: Path) -> pd.DataFrame:
    lines = []
    for index, (n_classes, n_rows, noise, predictions) in enumerate(CASES):
        before, now = (np.array(measure_version(folder, index)) for folder in (baseline, ROOT))
        time, width = now / before
        lines.append(
            {
                "classes": n_classes,
                "rows": f"{n_rows:,}",
                "noise": noise,
                "predictions": predictions,
                "seconds": f"{now[0]:.3f}",
                "time over the baseline's": f"{time:.2f}",
                "width over the baseline's": f"{width:.3f}",
            }
        )
    return pd.DataFrame(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("baseline", nargs="?", help="a git revision")
    choice.add_argument("--case", type=int, help="print one case's seconds and width")
    given = parser.parse_args()
    if given.case is not None:
        print(json.dumps(measure(CASES[given.case])))
    else:
        with earlier_version(given.baseline) as folder:
            publish("certify", compare(folder))


if __name__ == "__main__":
    main()
