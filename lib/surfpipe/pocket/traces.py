"""Operations on one impact's stretch of samples."""

import numpy as np

from surfpipe.arrays import Array

MAINS_HZ = (50, 60)
QUIET_S = 0.25
"""How much of the time before an impact shows the hum."""


def binned(time: Array, values: Array, start: float, end: float, width: float) -> tuple[Array, Array]:
    """Times and values between `start` and `end`, averaged over bins of about `width` seconds."""
    first, last = np.searchsorted(time, [start, end])
    step = max(int((last - first) * width / (min(end, time[-1]) - max(start, time[0]) + 1e-300)), 1)
    count = (last - first) // step
    rows = slice(first, first + count * step)
    return (
        time[rows].reshape(count, step).mean(axis=1),
        values[..., rows].reshape(*values.shape[:-1], count, step).mean(axis=-1, dtype=float),
    )


def running_median(values: Array, width: int) -> Array:
    padded = np.pad(values, width // 2, mode="edge")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, width), axis=1)


def tone(time: Array, frequency: float) -> Array:
    """A cosine and a sine, as two columns."""
    phase = 2 * np.pi * frequency * time
    return np.column_stack([np.cos(phase), np.sin(phase)])


def without_hum(time: Array, values: Array, onset: float) -> Array:
    """`values` less the mains hum that each row shows before `onset`, if that is long enough to show it."""
    quiet_time, quiet = binned(time, values, onset - QUIET_S, onset - 0.002, 5e-4)
    if len(quiet_time) < 20 or np.ptp(quiet_time) < 0.02 or np.diff(quiet_time).max() > 0.004:
        return values
    best, hum = 0.0, None
    variance = quiet.var(axis=1).sum()
    for mains in MAINS_HZ:
        basis = np.column_stack([np.ones(len(quiet_time)), tone(quiet_time, mains)])
        weights = np.linalg.lstsq(basis, quiet.T)[0]
        explained = (basis @ weights).var(axis=0).sum()
        if explained > max(best, 16 * variance / len(quiet_time)):
            best, hum = explained, weights[1:].T @ tone(time, mains).T
    return values if hum is None else values - hum


def is_clipped(trace: Array, level: float) -> bool:
    """Whether the trace lingers on one extreme value.

    A smooth crest stays on its top quantisation level at most 1 + √2 times as long as on the next one.
    """
    for signed in (trace - level, level - trace):
        top = signed.max()
        at_top = np.count_nonzero(signed == top)
        if at_top > 3 and top > 0.1 * np.ptp(trace) > 0:
            next_level = signed[signed < top].max()
            if at_top > 3 * np.count_nonzero(signed == next_level):
                return True
    return False


def first_pulse(time: Array, trace: Array, t_max: float, p_max: float, before: float) -> dict[str, float]:
    """The rise time, 2 (t_max − t_half), and the area of the pulse around `t_max` above the level before it."""
    peak = min(int(np.searchsorted(time, t_max)), len(time) - 1)
    excess, half = trace - before, (p_max - before) / 2
    below = np.flatnonzero(excess[:peak] < half)
    at_rest = np.flatnonzero(excess <= 0)
    start, end = at_rest[at_rest < peak].max(initial=0), at_rest[at_rest > peak].min(initial=len(time) - 1)
    pulse = {"impulse": float(np.trapezoid(excess[start : end + 1].clip(0), time[start : end + 1]))}
    if len(below):
        crossing = slice(below[-1], below[-1] + 2)
        pulse["rise_time_s"] = 2 * (t_max - float(np.interp(half, excess[crossing], time[crossing])))
    return pulse
