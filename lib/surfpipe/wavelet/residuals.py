"""What experiments have that their simulations lack, carried over to other wave periods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from surfpipe.arrays import Array
from surfpipe.learn.metrics import rmse
from surfpipe.wavelet.features import Features, Grid

FULL_GAP, USELESS_GAP = np.log(1.1), np.log(1.3)
"""A donor counts fully within 10 % in period, and not at all beyond 30 %."""
_SAME_PERIOD = 0.02
_NARROW = 0.4
"""A width at half height, in log frequency. The Morse filter alone gives a sine 0.3."""


class Donor(NamedTuple):
    """One pair."""

    source: str
    period: float
    response_period: float
    simulated: Array
    """The simulation's mean K."""
    residual: Array
    """The experiment's mean K less that (Eq. 8)."""
    spread: Array


class Correction(NamedTuple):
    residual: Array
    spread: Array
    weight: float
    """Already applied to both."""

    def add_to(self, k: Array) -> Array:
        """Eq. 9, kept in range."""
        return (k + self.residual).clip(0, 1)

    def varied(self, rng: np.random.Generator, rows: int) -> Self:
        """With `rows` random residuals, which vary as smoothly along frequency as the filters allow."""
        scales = np.linspace(0, 50, len(self.spread))
        bumps = np.exp(-((scales - np.arange(-2, 53)[:, None]) ** 2) / 2)
        noise = rng.standard_normal((rows, len(bumps))) @ (bumps / np.linalg.norm(bumps, axis=0))
        return self._replace(residual=self.residual + self.spread * noise)


def donor(experiment: Features, simulation: Features) -> Donor:
    simulated = simulation.k.mean(axis=0)
    residual = experiment.k.mean(axis=0) - simulated
    # The variation that the simulation lacks, and the residual's own uncertainty.
    spread = np.sqrt((experiment.k.var(axis=0) - simulation.k.var(axis=0)).clip(0) + (0.2 * residual) ** 2)
    period = experiment.motion.period or simulation.period
    return Donor(experiment.motion.record.source, period, simulation.response_period, simulated, residual, spread)


@dataclass(frozen=True)
class Donors:
    grid: Grid
    pairs: Sequence[Donor]
    shifts: bool = True
    """Whether residuals move along frequency with the response's peak."""

    @classmethod
    def fit(cls, grid: Grid, pairs: Sequence[Donor]) -> Self:
        """Shift residuals if that does better on pairs that are left out.

        Where that cannot tell, shift for regular waves, whose harmonics move with their period. A broad
        response is shaped by the body's own frequencies, which stay put.
        """
        step = np.log(grid.frequencies[0] / grid.frequencies[1])
        is_regular = all(step * (pair.simulated > 0.5).sum() < _NARROW for pair in pairs)
        choices = [cls(grid, pairs, shifts) for shifts in (is_regular, not is_regular)]
        return min(choices, key=lambda choice: choice._left_out_error())

    def without(self, index: int) -> Self:
        return replace(self, pairs=[*self.pairs[:index], *self.pairs[index + 1 :]])

    def _left_out_error(self) -> float:
        return sum(
            rmse(pair.simulated + pair.residual, self.without(index).correction(pair).add_to(pair.simulated))
            for index, pair in enumerate(self.pairs if len(self.pairs) > 1 else ())
        )

    def correction(self, target: Features | Donor) -> Correction:
        shares, weight = interpolation_weights(np.log([pair.period / target.period for pair in self.pairs]))
        axis = -np.log(self.grid.frequencies)
        total = np.zeros((2, len(axis)))
        for pair, share in zip(self.pairs, shares, strict=True):
            shift = np.log(target.response_period / pair.response_period) if self.shifts else 0
            total += [weight * share * np.interp(axis - shift, axis, curve) for curve in (pair.residual, pair.spread)]
        return Correction(total[0], total[1], weight)


def interpolation_weights(gaps: Array) -> tuple[Array, float]:
    """Each donor's share, from its log period less the target's, and the weight that the result deserves.

    The nearest donors on each side are interpolated. As for a random walk tied down at both ends, gaps a and b
    then leave as much unknown as one gap of ab / (a + b).
    """
    distance = np.maximum(np.abs(gaps), _SAME_PERIOD)
    closeness = np.zeros(len(gaps))
    for side in (gaps < 0, gaps >= 0):
        nearest = side & (distance <= distance[side].min(initial=np.inf) + _SAME_PERIOD / 2)
        closeness[nearest] = 1 / distance[nearest] / nearest.sum()
    if (is_same := distance <= _SAME_PERIOD).any():
        return is_same / is_same.sum(), 1.0
    return closeness / closeness.sum(), float(np.interp(1 / closeness.sum(), [FULL_GAP, USELESS_GAP], [1, 0]))
