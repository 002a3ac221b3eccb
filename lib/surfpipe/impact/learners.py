"""What all kinds of model have in common: they are fitted to arrays, and forecast a mean and a spread."""

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from surfpipe.arrays import Array
from surfpipe.impact.encoding import Encoder, Inputs
from surfpipe.impact.kriging import Kriging
from surfpipe.io.npz import under
from surfpipe.learn.plan import Compute

Options = Mapping[str, Any]
DEFAULTS: dict[str, dict[str, Any]] = {
    "kriging": {"components": 6},
    "mlp": {"components": 6, "width": 128, "rate": 1e-3, "epochs": 1000},
    "clstm": {"components": 6, "dropout": 0.3, "rate": 1e-3, "epochs": 100},
}
_GRIDS: dict[str, dict[str, tuple[float, ...]]] = {
    "kriging": {"components": (2, 6, 12)},
    "mlp": {"width": (32, 128, 256), "rate": (1e-3, 1e-2)},
    "clstm": {"dropout": (0.1, 0.3), "rate": (3e-4, 1e-3)},
}


def grid(options: Options) -> list[Options]:
    choices = _GRIDS[options["kind"]]
    return [{**options, **dict(zip(choices, values, strict=True))} for values in product(*choices.values())]


class Examples(NamedTuple):
    inputs: Inputs
    values: Array
    """(runs, targets), NaN where unknown."""
    groups: Array

    def take(self, rows: Array) -> Self:
        return type(self)(self.inputs.take(rows), self.values[rows], self.groups[rows])


class Forecast(NamedTuple):
    """(runs, targets), standardised, after the logarithm where `sign` is not 0."""

    mean: Array
    spread: Array
    scaling: Array
    """Rows of each target's sign, centre and standard deviation."""

    def interval(self, widths: Array | float) -> Array:
        """The prediction, and the lower and upper ends `widths` spreads away, in the targets' units."""
        sign, centre, scale = self.scaling
        reach = np.where(sign < 0, -1, 1) * widths * self.spread
        warped = centre + scale * (self.mean + np.multiply.outer([0, -1, 1], reach))
        return np.where(sign != 0, sign * np.exp(warped.clip(max=700)), warped)

    def errors(self, measured: Array) -> Array:
        """In spreads."""
        sign, centre, scale = self.scaling
        warped = np.where(sign != 0, np.log((sign * measured).clip(1e-300)), measured)
        return np.abs((warped - centre) / scale - self.mean) / self.spread


def fit(examples: Examples, options: Options, compute: Compute, name: str) -> dict[str, Array]:
    encoder = Encoder.fit(examples.inputs, options["components"])
    arrays = {f"encoder/{key}": array for key, array in encoder._asdict().items()}
    if options["kind"] != "kriging":
        from surfpipe.impact import networks  # torch is slow to import.

        return arrays | networks.fit(examples, encoder, options, compute, name)
    encoded = encoder.encode(examples.inputs)
    for target, values in enumerate(examples.values.T):
        known = ~np.isnan(values)
        kriging = Kriging.fit(encoded[known], values[known], examples.groups[known], compute.seed)
        arrays |= {f"{target}/{key}": array for key, array in kriging._asdict().items()}
    return arrays


def encoder_of(arrays: Mapping[str, Array]) -> Encoder:
    return Encoder(**under(arrays, "encoder/"))


def forecast(arrays: Mapping[str, Array], inputs: Inputs, options: Options, device: str) -> Forecast:
    if options["kind"] != "kriging":
        from surfpipe.impact import networks

        return networks.forecast(arrays, inputs, options, device)
    encoded = encoder_of(arrays).encode(inputs)
    models = [Kriging(**under(arrays, f"{target}/")) for target in range(len(options["targets"]))]
    mean, spread = np.array([model.predict(encoded) for model in models]).transpose(1, 2, 0)
    return Forecast(mean, spread, np.array([model.scaling for model in models]).T)
