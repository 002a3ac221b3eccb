"""Columns and snapshots as one standardised matrix."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from surfpipe.arrays import Array
from surfpipe.io import columns

_COMPONENTS = 6


class Inputs(NamedTuple):
    """One row a run."""

    numbers: Array
    """Its columns, then its measures of shape."""
    fields: Array

    def take(self, rows: Array) -> Self:
        return type(self)(self.numbers[rows], self.fields[rows])


def input_columns(runs: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({column.name: column for column in (columns.take(runs, label) for label in labels)}, runs.index)


def read_inputs(table: pd.DataFrame, frames: Array | None) -> Inputs:
    if frames is None:
        return Inputs(table.to_numpy(float), np.empty((len(table), 0)))
    from surfpipe.impact.silhouettes import describe_shapes  # OpenCV is slow to import.

    shapes = describe_shapes(frames)
    return Inputs(np.hstack([table.to_numpy(float), shapes.measures]), shapes.fields.astype(float))


class Encoder(NamedTuple):
    field_mean: Array
    components: Array
    """The principal components of the distance fields."""
    mean: Array
    spread: Array
    limits: Array
    """The least and greatest training value of each input, and then of what the components leave unexplained."""

    @classmethod
    def fit(cls, inputs: Inputs) -> Self:
        field_mean = inputs.fields.mean(axis=0)
        _, sizes, components = np.linalg.svd(inputs.fields - field_mean, full_matrices=False)
        components = components[: min(_COMPONENTS, np.count_nonzero(sizes > 0.01 * sizes[:1]))]
        matrix = _project(inputs, field_mean, components)
        spread = np.where(np.ptp(matrix, axis=0) > 0, matrix.std(axis=0), 1)
        return cls(field_mean, components, matrix.mean(axis=0), spread, np.quantile(matrix, [0, 1], axis=0))

    def encode(self, inputs: Inputs) -> Array:
        return ((_project(inputs, self.field_mean, self.components) - self.mean) / self.spread)[:, :-1]

    def is_familiar(self, inputs: Inputs) -> Array:
        """Whether each run is within the training limits, give or take half their width."""
        matrix, margin = _project(inputs, self.field_mean, self.components), np.ptp(self.limits, axis=0) / 2
        return ((matrix >= self.limits[0] - margin) & (matrix <= self.limits[1] + margin)).all(axis=1)


def _project(inputs: Inputs, field_mean: Array, components: Array) -> Array:
    """The numbers, the fields' components, and the size of what those leave unexplained."""
    scores = (inputs.fields - field_mean) @ components.T
    return np.column_stack(
        [inputs.numbers, scores, np.linalg.norm(inputs.fields - field_mean - scores @ components, axis=1)]
    )
