"""Apply a transition matrix to clean labels."""

from typing import Any

import numpy as np
import pandas as pd

from .labels import MISSING, brief, encode_labels, positions
from .parsing import parse_matrix


def corrupt_labels(y_true: Any, transition: Any, *, random_state: Any = None) -> Any:
    """Simulate label noise: replace each true label by a random observed one.

    A row of ``y_true`` gets each label with the chance ``transition[observed, true]``.

    Returns
    -------
    array or Series
        The noisy labels: a Series on the same index if given one. Missing labels stay missing.

    Examples
    --------
    About 30% of the positives are flipped, and no negative.

    >>> import numpy as np
    >>> from lpc_helpers import binary_transition, corrupt_labels
    >>> y_true = np.repeat([0, 1], 5000)
    >>> T = binary_transition(rho_plus=0.3, rho_minus=0)
    >>> is_flipped = corrupt_labels(y_true, T, random_state=0) != y_true
    >>> is_flipped.reshape(2, 5000).mean(axis=1).round(1).tolist()
    [0.0, 0.3]
    """
    labels, codes = encode_labels(y_true, "y_true")
    channel = parse_matrix(transition).require_matrix().channel(labels)
    columns = positions(labels, channel.classes)
    if (columns == MISSING).any():
        raise ValueError(f"transition has no column for {brief(labels[columns == MISSING])}.")

    if isinstance(random_state, int | np.integer):
        # The same seed often generated the data. Its own stream would tie the flips to them.
        random_state = np.random.SeedSequence(int(random_state), spawn_key=(1,))
    draws = np.random.default_rng(random_state).random(len(codes))
    observed = np.zeros(len(codes), dtype=int)
    for code, column in enumerate(columns):
        cumulative = channel.matrix[:, column].cumsum()
        rows = codes == code
        observed[rows] = np.searchsorted(cumulative / cumulative[-1], draws[rows], side="right")

    y_noisy = channel.observed[observed]
    if (codes == MISSING).any():
        y_noisy = np.where(codes == MISSING, np.array(None), y_noisy.astype(object))
    if isinstance(y_true, pd.Series):
        return pd.Series(y_noisy, index=y_true.index, name=y_true.name)
    return y_noisy
