"""Time series with given features. K has neither amplitude nor phase, so a simulation supplies both."""

from dataclasses import replace

import numpy as np
from scipy import fft

from surfpipe.arrays import Array
from surfpipe.io.records import Record
from surfpipe.wavelet.features import Grid, feature_vectors

_ROUNDS, _MEMORY, _CLOSE_ENOUGH = 40, 6, 0.1
_MAX_GAIN = 1.5
"""What the simulation has is raised by this much at most. The rest is noise, as it is in a basin."""


def with_features(record: Record, grid: Grid, wanted: Array, rng: np.random.Generator) -> Record:
    """`record` with its spectrum shaped, at zero phase, and noise added until its mean K is `wanted`."""
    count = len(record.time)
    means = record.values.mean(axis=1, keepdims=True)
    spectrum = fft.dct(record.values - means, norm="ortho")
    frequency = np.maximum(np.arange(count), 0.5) * record.rate / (2 * count)
    is_in_band = (frequency > 0.7 * grid.frequencies[-1]) & (frequency < 1.4 * grid.frequencies[0])
    # Noise of equal energy per octave has a level K. This level is near 1 for a regular wave's peak.
    noise = rng.standard_normal(spectrum.shape) * is_in_band * record.values.std(axis=1, keepdims=True)
    noise *= np.sqrt(2 * record.rate / frequency)

    def along(curve: Array) -> Array:
        return np.interp(-np.log(frequency), -np.log(grid.frequencies), curve)

    own = feature_vectors(record, grid)[1].mean(axis=0) + 1e-12
    wanted = np.maximum(wanted, 1e-6)
    aim, best, least = np.log(wanted), record, np.linalg.norm(own - wanted)
    tried: list[tuple[Array, Array]] = []
    for _ in range(_ROUNDS):
        level = np.exp(aim - aim[own.argmax()]) * own.max()  # The peak keeps its amplitude.
        gain = np.minimum(level / own, _MAX_GAIN)
        shaped = spectrum * along(gain) + noise * along(np.sqrt((level**2 - (gain * own) ** 2).clip(0)))
        trial = replace(record, values=fft.idct(shaped, norm="ortho") + means)
        reached = feature_vectors(trial, grid)[1].mean(axis=0)
        if (error := np.linalg.norm(reached - wanted)) < least:
            best, least = trial, error
        if least < _CLOSE_ENOUGH * np.linalg.norm(own - wanted):
            break
        tried = [*tried[-_MEMORY:], (aim + np.log(wanted / (reached + 1e-12)).clip(-0.7, 0.7), wanted - reached)]
        aim = _extrapolate(tried).clip(aim - 1, aim + 1)
    return best


def _extrapolate(tried: list[tuple[Array, Array]]) -> Array:
    """Anderson's mix of the last proposals: that whose errors would cancel. The filters blur each plain step."""
    proposals, errors = map(np.array, zip(*tried, strict=True))
    overlap = errors @ errors.T
    shares = np.linalg.solve(overlap + 1e-4 * overlap[-1, -1] * np.eye(len(tried)), np.ones(len(tried)))
    return shares @ proposals / shares.sum()
