"""One side of a certificate: a lower bound on the error, or on the accuracy."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from ..noise.binomial import binomial_lower
from ..noise.channel import Channel
from .betting import CELL_EDGES, betting_lower_bound
from .corrected_costs import REFERENCE_ACCURACY, lower_charges, reference_posterior
from .evidence import Evidence

# Bets are tuned for standard deviations down to the largest possible one over this.
SPREAD_RATIO = 4
# Roughly how much wider bets are than the exact binomial bound.
BETTING_COST = 1.4


class OneSide:
    """A plan to bound the mean of ``cost[predicted, true]`` from below.

    Everything set here follows from the matrices and from who labelled what, never from the
    labels or the predictions. Only ``bound`` and ``mean_charge`` look at those.
    """

    def __init__(
        self,
        evidence: Evidence,
        channels: tuple[Channel, ...],
        cost: np.ndarray,
        on_step: Callable[[], object],
    ) -> None:
        self.evidence, shares = evidence, evidence.shares
        self.tables = lower_charges(channels, shares, cost, evidence.n_items, on_step)
        pairs = list(zip(self.tables, channels, strict=True))
        means = np.array([table @ channel.matrix for table, channel in pairs])
        variances = np.array([table**2 @ channel.matrix for table, channel in pairs]) - means**2

        # Sources differ in their mean charge. Shifts that average to zero take that out of
        # the variance: each source is compared with what it should show at the tested mean.
        base = (means * (1 - cost)).sum(axis=(1, 2)) / (1 - cost).sum()
        rise = np.maximum((means * cost).sum(axis=(1, 2)) / cost.sum() - base, 1e-12)
        self.shifts, self.slopes = shares @ base - base, rise / (shares @ rise)

        self.means, self.signal = means, shares @ rise**2
        self.noise = np.maximum(shares @ variances.reshape(len(shares), -1), 0)
        self.is_plain = evidence.is_hard and evidence.n_items == len(evidence.item)

        entries = np.concatenate([table.ravel() for table in self.tables])
        self.low, self.high = entries.min(), entries.max()
        two_valued = np.minimum(entries - self.low, self.high - entries).max() < 1e-7
        alike = all(channel.equals(channels[0]) for channel in channels[1:])
        self.is_binomial = self.is_plain and two_valued and alike and self.high > self.low + 1e-6

    @property
    def promise(self) -> float:
        """The bound that the reference classifier can expect."""
        variance = self.noise.mean() + self.signal * REFERENCE_ACCURACY * (1 - REFERENCE_ACCURACY)
        margin = 2 * np.sqrt(variance / self.evidence.n_items)
        means = np.tensordot(self.evidence.shares, self.means, axes=1)
        expected = (means * reference_posterior(len(means))).sum() / len(means)
        return expected - margin * (1 if self.is_binomial else BETTING_COST)

    @cached_property
    def mean_charge(self) -> float:
        return float(self.evidence.charges(self.tables).mean())

    def bound(self, failure: float, ceiling: float = np.inf) -> float:
        """The lower bound, or ``ceiling`` if less. Above 1, the data reject every possible mean."""
        evidence = self.evidence
        if self.is_binomial:
            highs = int((evidence.charges(self.tables) > (self.low + self.high) / 2).sum())
            chance = binomial_lower(highs, evidence.n_items, failure)
            # The two levels are equal to within 1e-7, and the bound allows for that.
            return min(max(float(self.low + (self.high - self.low - 1e-7) * chance), 0.0), ceiling)
        tables = [table + shift for table, shift in zip(self.tables, self.shifts, strict=True)]
        floors = evidence.by_source @ np.array([table.min() for table in tables])
        slopes = evidence.by_source @ self.slopes
        kinds = pd.unique(floors + 1j * slopes)
        worst_loss = (CELL_EDGES[1:, None] * kinds.imag - kinds.real).max(axis=1, initial=1e-6)
        values = evidence.charges(tables)
        return betting_lower_bound(values, slopes, self._spread(), worst_loss, failure, ceiling)

    def _spread(self) -> tuple[np.ndarray, np.ndarray]:
        """The range of the charges' standard deviation, for a mean cost in each cell."""
        starts, ends = CELL_EDGES[:-1], CELL_EDGES[1:]
        means = np.array([starts, ends, np.minimum(np.maximum(starts, 0.5), ends)])
        from_cost = self.signal * means * (1 - means)
        most = np.maximum(np.sqrt(self.noise.max() + from_cost.max(axis=0)), 1e-6)
        # Probabilities, and averages over several answers, can vary much less than hard labels.
        least = np.sqrt(self.noise.min() + from_cost.min(axis=0)) if self.is_plain else 0
        return np.maximum(least, most / SPREAD_RATIO), most
