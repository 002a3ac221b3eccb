"""Operations on one impact's stretch of samples."""

import numpy as np

from surfpipe.arrays import Array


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
