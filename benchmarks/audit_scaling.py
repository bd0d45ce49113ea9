"""Audit's time and memory as the table grows, with 3 guesses of 10 classes."""

import numpy as np
import pandas as pd
from common import publish, seconds
from growth import growth_table
from scipy.special import softmax

from lpc_helpers import Audit

CLASSES, GUESSES = 10, "abc"


def measure(n_rows: int) -> dict:
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.integers(CLASSES, size=n_rows))
    guesses = {
        name: softmax(2.5 * np.eye(CLASSES)[truth] + rng.normal(size=(n_rows, CLASSES)), axis=1)
        for name in GUESSES
    }

    def work() -> None:
        audit = Audit(guesses, budget=300, random_state=0)
        audit.record(truth[audit.next()]).summary(labels=[])

    return {"seconds": seconds(work), "bytes": sum(guess.nbytes for guess in guesses.values())}


def main() -> None:
    publish("audit_scaling", growth_table(measure, "rows"))


if __name__ == "__main__":
    main()
