"""Which frequency a wall rings at, and which of its sensors lie in the pocket."""

import numpy as np

from surfpipe.arrays import Array
from surfpipe.pocket.traces import binned

POCKET_SENSORS = 10
_BINS = 24
_WINDOW = np.hanning(_BINS + 1)[:-1] + np.hanning(_BINS + 1)[1:]
_ATOM = 2 * _WINDOW / _WINDOW.sum() * np.exp(-6j * np.pi * np.arange(_BINS) / _BINS)
"""Three tapered cycles: blind to a slam at their start, and to a level."""


def likely_rings(time: Array, trace: Array, starts: list[float]) -> list[tuple[float, float]]:
    """The frequencies and start times of the three strongest oscillations that begin at any of `starts`."""
    steps = np.diff(time)
    area = np.r_[0, np.cumsum(steps * (trace[1:] + trace[:-1] - 2 * trace[0]) / 2)]
    shortest, longest = 4 * np.median(steps), (time[-1] - min(starts)) / 2.2
    if longest <= shortest:
        return []
    periods = np.geomspace(shortest, longest, int(16 * np.log2(longest / shortest)) + 2)
    edges = np.array(starts)[:, None, None] + periods[:, None] * np.linspace(0, 3, _BINS + 1)
    means = np.diff(np.interp(edges, time, area)) / (3 * periods[:, None] / _BINS)
    by_start = np.abs(np.where(edges[..., 1:] <= time[-1], means, means[..., :8].mean(-1, keepdims=True)) @ _ATOM)
    strength = np.pad(by_start.max(axis=0), 1)
    peaks = np.flatnonzero((strength[1:-1] > strength[:-2]) & (strength[1:-1] >= strength[2:]))
    best = peaks[np.argsort(-strength[peaks + 1])[:3]]
    return [(1 / periods[peak], starts[by_start[:, peak].argmax()]) for peak in best]


def plateau(time: Array, traces: Array, among: Array, frequency: float, start: float) -> Array:
    """Of the rows `among`, those of `traces` that carry the pocket's pressure, the most typical first.

    Gas at one pressure rings equally on every sensor in it, which makes p_max(z) a plateau there. Sensors above
    it ring less, or carry the crest's slam and its jets as well.
    """
    t, p = binned(time, traces, start - 1 / frequency, start + 3 / frequency, 1 / frequency / 32)
    p = p[among] - p[among].mean(axis=1, keepdims=True)
    cycles = frequency * (t - start)
    amplitude = np.abs(p @ (np.sin(np.pi * cycles.clip(0) / 3) ** 2 * np.exp(2j * np.pi * cycles)))
    strong = np.flatnonzero(amplitude >= 0.5 * np.quantile(amplitude, 0.9, method="higher"))
    distance = np.linalg.norm(p[strong, None] - p[strong], axis=2) / np.linalg.norm(p[strong], axis=1)[:, None]
    neighbours = np.argsort(distance, axis=1)[:, : min(POCKET_SENSORS, len(strong) // 2 + 1)]
    core = neighbours[np.take_along_axis(distance, neighbours, axis=1).mean(axis=1).argmin()]
    typical = np.median(p[strong[core]], axis=0)
    misfit = np.linalg.norm(p[strong] - typical, axis=1) / (np.linalg.norm(typical) + 1e-300)
    order = np.argsort(misfit, kind="stable")
    return among[strong[order[misfit[order] <= max(2 * np.median(misfit[core]), 0.1)]]]
