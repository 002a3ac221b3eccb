"""The paper's quantities, taken from the noise-free oscillation behind noisy traces."""

from dataclasses import dataclass, replace

import numpy as np

from surfpipe.arrays import Array, robust_std
from surfpipe.pocket.envelope import CYCLES, Extremes, describe
from surfpipe.pocket.hum import without_hum
from surfpipe.pocket.oscillator import Oscillator, enrich, solve
from surfpipe.pocket.traces import binned, running_median

BINS_PER_CYCLE = 96


@dataclass(frozen=True)
class Fit:
    quantities: dict[str, float]
    by_sensor: list[dict[str, float]]
    time: Array
    pressure: Array
    """The noise-free signal at `time`."""
    crests: Extremes
    troughs: Extremes


def fit_ringing(time: Array, traces: Array, frequency: float, loud: tuple[float, float], before: float) -> Fit | None:
    """The oscillation near `frequency` in the mean of `traces`, whose first crest lies in the span `loud`.

    None if there is none that matters beside the rise from the level `before`.
    """
    # Hum can make a later crest the highest, so the first fit takes any early crest that comes close.
    rough = _damped_cosine(time, traces.mean(axis=0), 1 / frequency, loud, slack=0.1)
    if rough is None:
        return None
    traces = without_hum(time, traces, loud[0], rough)
    mean = traces.mean(axis=0)
    model = _damped_cosine(time, mean, rough.period, loud, slack=0) or rough
    t, p = binned(time, traces, model.start, model.end, model.period / BINS_PER_CYCLE)
    model, trust, residual = enrich(model, t, p.mean(axis=0))

    basis = model.basis(t)
    weights = solve(basis, p.mean(axis=0), trust)
    grid = np.arange(model.start - model.period / 16, model.end, model.period / 400)
    clean = model.basis(grid)
    signal = clean @ weights
    p_rel = _relaxed_level(time, mean, model, grid, signal)
    quantities = _quantities(model, grid, signal, p_rel)
    if quantities is None or np.ptp(signal) < max(0.3 * (signal.max() - before), 8 * robust_std(residual)):
        return None
    quantities["fit_quality"] = 1 - np.average(residual**2, weights=trust) / p.mean(axis=0).var()

    own = solve(np.column_stack([basis, model.slopes(t, weights)]), p.T, trust)
    signals = (np.column_stack([clean, model.slopes(grid, weights)]) @ own).T
    each = [_quantities(model, grid, one, p_rel + (one - signal).mean()) for one in signals[: len(p) * (len(p) > 1)]]
    return Fit(quantities, [one for one in each if one], grid, signal, *_extremes(model, grid, signal))


def _damped_cosine(
    time: Array, trace: Array, period: float, loud: tuple[float, float], slack: float
) -> Oscillator | None:
    """The plainest model of five cycles from the first crest, or None if it explains too little of them."""
    start, crest = _first_crest(time, trace, period, loud, slack)
    model = Oscillator(start, crest, 2 * np.pi / period, 0.2 / period)
    for cycles in (2.3, CYCLES + 0.3):  # A short window forgives a rough frequency.
        model = replace(model, end=min(crest + cycles * model.period, time[-1]))
        t, p = binned(time, trace, start, model.end, model.period / BINS_PER_CYCLE)
        # The first crest is where slams strike, so it has no say in whether the rest rings.
        late = t > crest + model.period / 4
        if model.end - crest < 2.1 * model.period or late.sum() < 3.5 * (model.end - crest) / model.period:
            return None
        model, residual = model.refined(t, p, late.astype(float), steps=8)
        if residual[late].var() >= 0.45 * p[late].var():
            return None
    return model


def _first_crest(
    time: Array, trace: Array, period: float, loud: tuple[float, float], slack: float
) -> tuple[float, float]:
    """When the highest crest that is wider than a spike passes 70 % on its way up, and when it peaks."""
    t, p = binned(time, trace, loud[0] - period / 2, loud[1] + period / 2, period / BINS_PER_CYCLE)
    per_cycle = max(int(period * len(t) / (np.ptp(t) + 1e-300)), 1)
    smooth = running_median(p, per_cycle // 10 * 2 + 1)
    top = int(smooth.argmax())
    height = (smooth[top] - smooth[top:].min()) / 2
    # The median blunts a crest that starts with a jump, which may then lose to the next one.
    while (earlier := top - per_cycle) >= 0:
        near = slice(max(earlier - per_cycle // 6, 0), earlier + per_cycle // 6 + 1)
        if p[near].max() < p[top] - slack * height or smooth[near].max() < smooth[top] - 0.3 * height:
            break
        top = near.start + int(smooth[near].argmax())
    falls = top + int(np.argmax(smooth[top:] < smooth[top] - 0.3 * height))
    low = np.flatnonzero(smooth[:top] < smooth[top] - 0.3 * height)
    start = low[-1] + 1 if len(low) else 0
    if falls - start > per_cycle / 2 + 1:  # Held at the top, as before a roll decay: start at the release.
        start = top = max(falls - per_cycle // 8, 0)
    return float(t[start]), float(t[top])


def _relaxed_level(time: Array, trace: Array, model: Oscillator, grid: Array, signal: Array) -> float:
    """The level once the ringing has died down, if it is steady then; or else the last cycles' mean."""
    cycles = min(int((model.end - model.start) / model.period), 3)
    last = signal[grid > model.end - cycles * model.period]
    centre = float(np.average(last, weights=np.hanning(len(last))))
    settled = model.start + max(3 / max(model.beta, 1e-9), 3 * model.period)
    first, stop = np.searchsorted(time, [settled, settled + 8 * model.period])
    if stop - first < 16 or time[stop - 1] - settled < 6 * model.period:
        return centre
    early, late = (np.average(half, weights=np.hanning(len(half))) for half in np.array_split(trace[first:stop], 2))
    is_steady = abs(early - late) < 0.005 * np.ptp(signal) and abs(late - centre) < 0.2 * np.ptp(last)
    return float(early + late) / 2 if is_steady else centre


def _extremes(model: Oscillator, grid: Array, signal: Array) -> tuple[Extremes, Extremes]:
    crests = _follow(grid, signal, model.start + model.period / 12, model.period, CYCLES + 1)
    times, depths = _follow(grid, -signal, crests[0][0] + model.period / 2, model.period, len(crests[0]) - 1)
    return crests, (times, -depths)


def _quantities(model: Oscillator, grid: Array, signal: Array, p_rel: float) -> dict[str, float] | None:
    crests, troughs = _extremes(model, grid, signal)
    if len(troughs[0]) < 2 or min(crests[1][1] - p_rel, p_rel - troughs[1][0]) < 0.05 * abs(crests[1][0] - p_rel):
        return None
    # A record that starts with a jump starts just after the fitted crest.
    t_max = max(crests[0][0], model.start)
    return describe(crests, troughs, p_rel) | {"t_max_s": t_max, "p_max": np.interp(t_max, grid, signal)}


def _follow(grid: Array, signal: Array, expected: float, period: float, most: int) -> Extremes:
    """Up to `most` successive maxima, the first near `expected`."""
    times: list[float] = []
    heights = []
    while len(times) < most and expected < grid[-1] - period / 20:
        first, last = np.searchsorted(grid, [expected - period / 3, expected + period / 3])
        top = int(np.clip(first + signal[first:last].argmax(), 1, len(grid) - 2))
        left, middle, right = signal[top - 1 : top + 2]
        shift = np.clip((left - right) / (2 * (left - 2 * middle + right) - 1e-300), -1, 1)
        times.append(grid[top] + shift * (grid[1] - grid[0]))
        heights.append(middle)
        expected = times[-1] + period
    return np.array(times), np.array(heights)
