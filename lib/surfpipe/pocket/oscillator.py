"""A model of a damped nonlinear oscillation, and its robust fit.

Near rest, any such oscillation is a sum of terms exp(−m β t) cos(k ω t + phase). The few terms that the data
support leave out noise and spikes, and keep crests sharper than troughs.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surfpipe.arrays import Array, robust_std
from surfpipe.pocket.traces import running_median

_MAX_TERMS = 24
Term = tuple[int, int]
"""A harmonic k and a power m of the envelope."""
_TERMS = [(k, m) for k in range(8) for m in range(max(1, k // 2), max(k, 1) + 4)]


@dataclass(frozen=True)
class Oscillator:
    """Terms in time since `start`, which hold until `end`."""

    start: float
    end: float
    omega: float
    beta: float
    terms: tuple[Term, ...] = ((1, 1),)

    @property
    def period(self) -> float:
        return 2 * np.pi / self.omega

    def with_terms(self, *terms: Term) -> Self:
        return replace(self, terms=terms)

    def basis(self, time: Array) -> Array:
        """A constant, then a cosine and a sine a term."""
        harmonic, power = np.array(self.terms).T
        waves = np.exp(np.outer(time - self.start, 1j * self.omega * harmonic - self.beta * power))
        return np.column_stack([np.ones(len(time)), waves.view(float)])

    def slopes(self, time: Array, weights: Array) -> Array:
        """The derivatives of the weighted basis by ω and β, each in units of ω."""
        harmonic, power = np.array(self.terms).T
        waves = self.basis(time)[:, 1:].copy().view(complex) * weights[1:].view(complex).conj()
        return self.omega * (time - self.start)[:, None] * (waves @ np.column_stack([1j * harmonic, -power])).real

    def refined(self, time: Array, trace: Array, trust: Array, steps: int) -> tuple[Self, Array]:
        """Gauss-Newton steps on ω and β. Returns the new model and its residual."""
        model = self
        for _ in range(steps):
            basis = model.basis(time)
            design = np.column_stack([basis, model.slopes(time, solve(basis, trace, trust))])
            faster, damper = np.clip(solve(design, trace, trust)[-2:], -0.04, 0.04) * model.omega
            beta = float(np.clip(model.beta + damper, -0.02 * model.omega, 0.5 * model.omega))
            model = replace(model, omega=model.omega + faster, beta=beta)
            if np.hypot(faster, damper) < 1e-4 * model.omega:
                break
        basis = model.basis(time)
        return model, trace - basis @ solve(basis, trace, trust)


def solve(basis: Array, values: Array, trust: Array) -> Array:
    """The weights of `basis` that fit `values` best, for samples that count as much as `trust` says."""
    root = np.sqrt(trust)
    return np.linalg.lstsq(basis * root[:, None], (values.T * root).T, rcond=1e-9)[0]


def enrich(model: Oscillator, time: Array, trace: Array) -> tuple[Oscillator, Array, Array]:
    """Add terms while they pay their way. Returns the model, the trust in each sample and the residual."""
    per_cycle = len(time) * model.period / np.ptp(time)
    terms = [term for term in _TERMS if term[0] <= per_cycle / 3]
    floor = 2e-4 * np.ptp(trace)
    # A spike stands out of the running median, where a sharp but smooth crest barely does.
    rough = trace - running_median(trace, int(per_cycle // 10) * 2 + 1)
    is_spike = rough > 0.15 * np.ptp(trace - rough)
    trust = (np.convolve(is_spike, np.ones(int(per_cycle // 48) * 2 + 1), "same") == 0).astype(float)
    for _ in range(3):
        model = _select(model.with_terms((1, 1)), terms, time, trace, trust, floor)
        model, residual = model.refined(time, trace, trust, steps=2)
        scale = max(float(robust_std(residual)), 10 * floor)
        trust = (1 - np.minimum((residual / (6 * scale)) ** 2, 1)) ** 2  # Tukey's biweight
    return model, trust, residual


def _select(model: Oscillator, terms: list[Term], time: Array, trace: Array, trust: Array, floor: float) -> Oscillator:
    """Forward selection by the Bayesian information criterion, with ω and β free to first order."""
    root = np.sqrt(trust)[:, None]
    basis = model.basis(time)
    chosen = np.linalg.qr(root * np.column_stack([basis, model.slopes(time, solve(basis, trace, trust))]))[0]
    offered = root * model.with_terms(*terms).basis(time)[:, 1:]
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
        model = model.with_terms(*model.terms, terms[best])
    return model
