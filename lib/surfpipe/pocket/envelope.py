"""The paper's quantities, from an oscillation's crests and troughs."""

import numpy as np

from surfpipe.arrays import Array

CYCLES = 5
Extremes = tuple[Array, Array]
"""Times and pressures."""


def decay_rate(extremes: Extremes, p_rel: float) -> float:
    """β [1/s] of Eqs. 5–6: the least-squares fit of P exp(−β (t − t₀)) through the first extreme."""
    time, share = extremes[0] - extremes[0][0], (extremes[1] - p_rel) / (extremes[1][0] - p_rel)
    span = time / time[-1]
    decay = -np.log(np.clip(share[-1], 0.01, 1))  # Over the whole span
    for _ in range(50):
        fitted = np.exp(-decay * span)
        step = float(-(span * fitted) @ (share - fitted) / (np.square(span * fitted).sum() + 1e-300))
        decay += min(max(step, -1), 1)
        if abs(step) < 1e-6:
            break
    return float(decay / time[-1])


def describe(crests: Extremes, troughs: Extremes, p_rel: float) -> dict[str, float]:
    return {
        "p_max": crests[1][0],
        "p_min": troughs[1][0],
        "p_rel": p_rel,
        "t_max_s": crests[0][0],
        "t_min_s": troughs[0][0],
        "f_max_hz": (len(crests[0]) - 1) / (crests[0][-1] - crests[0][0]),
        "beta_pos_per_s": decay_rate(crests, p_rel),
        "beta_neg_per_s": decay_rate(troughs, p_rel),
    }
