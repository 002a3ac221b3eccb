"""Mains hum, told apart from ringing."""

import numpy as np

from surfpipe.arrays import Array, robust_std
from surfpipe.pocket.oscillator import Oscillator
from surfpipe.pocket.traces import binned

MAINS_HZ = (50, 60)
QUIET_S = 0.25
"""How much of the time before an impact shows the hum. Twice as much after it does too."""
_BIN_S = 4e-4
_MISFIT = 0.02
"""The share of the ringing that a few terms leave unexplained."""


def _tone(time: Array, frequency: float) -> Array:
    phase = 2 * np.pi * frequency * time
    return np.column_stack([np.cos(phase), np.sin(phase)])


def without_hum(time: Array, traces: Array, onset: float, rough: Oscillator) -> Array:
    """`traces` less any clear hum. It is measured before `onset`, and beside the `rough` ringing as that fades."""
    t, p = binned(time, traces, onset - QUIET_S, rough.start + 2 * QUIET_S, min(_BIN_S, rough.period / 12))
    is_before, is_after = t < onset - 0.002, t > rough.start + rough.period
    if (is_before | is_after).sum() < 50 or np.median(np.diff(t)) > 0.004:
        return traces
    age, mean = (t - rough.start).clip(0), p.mean(axis=0)
    model = rough.with_terms((1, 1), (1, 2), (1, 3), (1, 4), (2, 2), (2, 3), (3, 3))
    ringing = np.column_stack([model.basis(rough.start + age), age]) * is_after[:, None]
    noise = robust_std(np.diff(mean[is_before | is_after], 4)) / np.sqrt(70) + 1e-6 * np.ptp(mean) + 1e-300
    envelope = np.ptp(mean) / 2 * np.exp(-max(rough.beta, 0) * age) * is_after
    trust = (is_before | is_after) / np.hypot(noise, _MISFIT * envelope)
    known = trust[:, None] * np.column_stack([is_before, ringing])

    def unexplained(values: Array) -> Array:
        return (weighted := trust[:, None] * values) - known @ np.linalg.lstsq(known, weighted, rcond=1e-8)[0]

    left, best, hum = unexplained(p.T), 25.0, None
    for mains in MAINS_HZ:
        tone = unexplained(_tone(t, mains))
        weights = np.linalg.lstsq(tone, left)[0]
        found = tone @ weights.mean(axis=1)
        evidence = found @ found / max(np.mean((left.mean(axis=1) - found) ** 2), 0.1)
        if evidence > best:
            best, hum = evidence, (mains, weights)
    return traces if hum is None else traces - (_tone(time, hum[0]) @ hum[1]).T
