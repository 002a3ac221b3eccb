"""The noise-free oscillation behind a noisy trace.

Near rest, any damped nonlinear oscillator is a sum of terms exp(−m β t) cos(k ω t + phase). A robust fit of the
few terms that the data support leaves out noise, spikes and hum, and keeps crests sharper than troughs.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surfpipe.arrays import Array, robust_std
from surfpipe.pocket.envelope import CYCLES, Extremes, describe
from surfpipe.pocket.traces import MAINS_HZ, binned, running_median, tone

BINS_PER_CYCLE = 96
_MAX_TERMS = 24
Term = tuple[int, int]
"""A harmonic k and a power m of the envelope."""
_TERMS = [(k, m) for k in range(8) for m in range(max(1, k // 2), max(k, 1) + 4)]


@dataclass(frozen=True)
class Ringing:
    """Terms, in time since `start`, and their weights with one column a trace."""

    start: float
    end: float
    omega: float
    beta: float
    terms: tuple[Term, ...] = ((1, 1),)
    mains: tuple[int, ...] = ()

    @property
    def period(self) -> float:
        return 2 * np.pi / self.omega

    def basis(self, time: Array) -> Array:
        """A constant, a cosine and a sine a term, then the same for each hum."""
        harmonic, power = np.array(self.terms).T
        waves = np.exp(np.outer(time - self.start, 1j * self.omega * harmonic - self.beta * power))
        return np.column_stack([np.ones(len(time)), waves.view(float), *(tone(time, hz) for hz in self.mains)])

    def slopes(self, time: Array, weights: Array) -> Array:
        """The derivatives of the weighted basis by ω and β, each in units of ω."""
        harmonic, power = np.array(self.terms).T
        count = 2 * len(self.terms)
        waves = self.basis(time)[:, 1 : count + 1].copy().view(complex) * weights[1 : count + 1].view(complex).conj()
        return self.omega * (time - self.start)[:, None] * (waves @ np.column_stack([1j * harmonic, -power])).real

    def refined(self, time: Array, trace: Array, trust: Array, steps: int) -> tuple[Self, Array]:
        """Gauss-Newton steps on ω and β. Returns the new model and its residual."""
        model = self
        for _ in range(steps):
            basis = model.basis(time)
            design = np.column_stack([basis, model.slopes(time, _solve(basis, trace, trust))])
            faster, damper = np.clip(_solve(design, trace, trust)[-2:], -0.04, 0.04) * model.omega
            beta = float(np.clip(model.beta + damper, -0.02 * model.omega, 0.5 * model.omega))
            model = replace(model, omega=model.omega + faster, beta=beta)
            if np.hypot(faster, damper) < 1e-4 * model.omega:
                break
        basis = model.basis(time)
        return model, trace - basis @ _solve(basis, trace, trust)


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
    mean = traces.mean(axis=0)
    start, crest = _first_crest(time, mean, 1 / frequency, loud)
    model = Ringing(start, crest, 2 * np.pi * frequency, 0.2 * frequency)
    for cycles in (2.3, CYCLES + 0.3):  # A short window forgives a rough frequency.
        model = replace(model, end=min(crest + cycles * model.period, time[-1]))
        t, p = binned(time, traces, start, model.end, model.period / BINS_PER_CYCLE)
        if model.end - crest < 2.1 * model.period or len(t) < 4 * (model.end - start) / model.period:
            return None
        # The first crest is where slams strike, so it has no say in whether the rest rings.
        late = t > crest + model.period / 4
        model, residual = model.refined(t, p.mean(axis=0), late.astype(float), steps=8)
        if residual[late].var() > 0.45 * p.mean(axis=0)[late].var():
            return None
    model, trust, residual = _enrich(model, t, p.mean(axis=0))

    basis = model.basis(t)
    weights = _solve(basis, p.mean(axis=0), trust)
    grid = np.arange(start - model.period / 16, model.end, model.period / 400)
    clean = model.basis(grid)
    clean[:, 1 + 2 * len(model.terms) :] = 0
    signal = clean @ weights
    p_rel = _relaxed_level(time, mean, model, grid, signal)
    quantities = _quantities(model, grid, signal, p_rel)
    if quantities is None or np.ptp(signal) < max(0.3 * (signal.max() - before), 8 * robust_std(residual)):
        return None
    quantities["fit_quality"] = 1 - np.average(residual**2, weights=trust) / p.mean(axis=0).var()

    own = _solve(np.column_stack([basis, model.slopes(t, weights)]), p.T, trust)
    signals = (np.column_stack([clean, model.slopes(grid, weights)]) @ own).T
    each = [_quantities(model, grid, one, p_rel + (one - signal).mean()) for one in signals[: len(p) * (len(p) > 1)]]
    return Fit(quantities, [one for one in each if one], grid, signal, *_extremes(model, grid, signal))


def _solve(basis: Array, values: Array, trust: Array) -> Array:
    root = np.sqrt(trust)
    return np.linalg.lstsq(basis * root[:, None], (values.T * root).T, rcond=1e-9)[0]


def _first_crest(time: Array, trace: Array, period: float, loud: tuple[float, float]) -> tuple[float, float]:
    """When the highest crest that is wider than a spike passes 70 % on its way up, and when it peaks."""
    t, p = binned(time, trace, loud[0] - period / 2, loud[1] + period / 2, period / BINS_PER_CYCLE)
    per_cycle = max(int(period * len(t) / (np.ptp(t) + 1e-300)), 1)
    smooth = running_median(p, per_cycle // 10 * 2 + 1)
    top = int(smooth.argmax())
    height = (smooth[top] - smooth[top:].min()) / 2
    # The median blunts a crest that starts with a jump, which may then lose to the next one.
    while (earlier := top - per_cycle) >= 0:
        near = slice(max(earlier - per_cycle // 6, 0), earlier + per_cycle // 6 + 1)
        if p[near].max() < p[top] or smooth[near].max() < smooth[top] - 0.3 * height:
            break
        top = near.start + int(smooth[near].argmax())
    falls = top + int(np.argmax(smooth[top:] < smooth[top] - 0.3 * height))
    low = np.flatnonzero(smooth[:top] < smooth[top] - 0.3 * height)
    start = low[-1] + 1 if len(low) else 0
    if falls - start > per_cycle / 2 + 1:  # Held at the top, as before a roll decay: start at the release.
        start = top = max(falls - per_cycle // 8, 0)
    return float(t[start]), float(t[top])


def _enrich(model: Ringing, time: Array, trace: Array) -> tuple[Ringing, Array, Array]:
    """Add terms while they pay their way. Returns the model, the trust in each sample and the residual."""
    per_cycle = len(time) * model.period / np.ptp(time)
    terms = [term for term in _TERMS if term[0] <= per_cycle / 3]
    harmonics = np.arange(1, 4) / model.period
    hums = [
        hz
        for hz in MAINS_HZ
        if 1 < hz * np.ptp(time) < len(time) / 3 and np.abs(harmonics - hz).min() * model.period > 0.3
    ]
    floor = 2e-4 * np.ptp(trace)
    # A spike stands out of the running median, where a sharp but smooth crest barely does.
    rough = trace - running_median(trace, int(per_cycle // 10) * 2 + 1)
    is_spike = rough > 0.15 * np.ptp(trace - rough)
    trust = (np.convolve(is_spike, np.ones(int(per_cycle // 48) * 2 + 1), "same") == 0).astype(float)
    for _ in range(3):
        model = _select(replace(model, terms=((1, 1),), mains=()), terms, hums, time, trace, trust, floor)
        model, residual = model.refined(time, trace, trust, steps=2)
        scale = max(float(robust_std(residual)), 10 * floor)
        trust = (1 - np.minimum((residual / (6 * scale)) ** 2, 1)) ** 2  # Tukey's biweight
    return model, trust, residual


def _select(
    model: Ringing, terms: list[Term], hums: list[int], time: Array, trace: Array, trust: Array, floor: float
) -> Ringing:
    """Forward selection by the Bayesian information criterion, with ω and β free to first order."""
    root = np.sqrt(trust)[:, None]
    basis = model.basis(time)
    chosen = np.linalg.qr(root * np.column_stack([basis, model.slopes(time, _solve(basis, trace, trust))]))[0]
    offered = root * replace(model, terms=tuple(terms), mains=tuple(hums)).basis(time)[:, 1:]
    offered /= np.linalg.norm(offered, axis=0) + 1e-300
    residual = root[:, 0] * trace
    for _ in range(min(_MAX_TERMS, len(time) // 8)):
        offered -= chosen @ (chosen.T @ offered)
        residual = residual - chosen @ (chosen.T @ residual)
        gains = ((residual @ offered) ** 2 / (np.square(offered).sum(axis=0) + 1e-9)).reshape(-1, 2).sum(axis=1)
        best = int(gains.argmax())
        if gains[best] < 2.5 * np.log(len(time)) * max(residual.var(), floor**2):
            break
        pair = offered[:, 2 * best : 2 * best + 2]
        chosen = np.linalg.qr(pair[:, pair.any(axis=0)])[0]
        if best < len(terms):
            model = replace(model, terms=(*model.terms, terms[best]))
        else:
            model = replace(model, mains=(*model.mains, hums[best - len(terms)]))
    return model


def _relaxed_level(time: Array, trace: Array, model: Ringing, grid: Array, signal: Array) -> float:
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


def _extremes(model: Ringing, grid: Array, signal: Array) -> tuple[Extremes, Extremes]:
    crests = _follow(grid, signal, model.start + model.period / 12, model.period, CYCLES + 1)
    times, depths = _follow(grid, -signal, crests[0][0] + model.period / 2, model.period, len(crests[0]) - 1)
    return crests, (times, -depths)


def _quantities(model: Ringing, grid: Array, signal: Array, p_rel: float) -> dict[str, float] | None:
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
