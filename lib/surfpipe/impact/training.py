"""Cross-validation by wave state, the final fit, and predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from surfpipe.arrays import Array
from surfpipe.errors import DataError, listing
from surfpipe.impact.dataset import DataSet
from surfpipe.impact.encoding import Encoder, input_columns, read_inputs
from surfpipe.impact.kriging import Kriging
from surfpipe.impact.schema import FRAMES, REPORT, TARGETS, WAVE_STATE
from surfpipe.io import columns
from surfpipe.io.models import Model, describe_inputs
from surfpipe.learn import metrics
from surfpipe.learn.parallel import map_jobs
from surfpipe.learn.splits import grouped_folds
from surfpipe.units import split_header

MAX_RUNS = 5000
COVERAGE = 0.9


@dataclass(frozen=True)
class Settings:
    inputs: Sequence[str] = ()
    targets: Sequence[str] = ()
    group: Sequence[str] = ()
    folds: int = 5
    seed: int = 0
    jobs: int = 1


def train(data: DataSet, settings: Settings) -> Model:
    """Score a model by grouped cross-validation, then fit it to all runs."""
    if len(data.runs) > MAX_RUNS:
        raise DataError(f"{len(data.runs):,} runs are more than the {MAX_RUNS:,} that kriging can take")
    labels, uses_frames = _input_labels(data, settings.inputs)
    table, measured = input_columns(data.runs, labels), _targets(data.runs, settings.targets, labels)
    measured = measured.where(table.notna().all(axis=1), axis=0)
    is_used = measured.notna().any(axis=1).to_numpy()
    groups = _groups(data.runs, settings.group, table)[is_used]
    _check_enough(measured[is_used], groups, settings.folds)
    inputs, values = (
        read_inputs(table, data.frames if uses_frames else None).take(is_used),
        measured.to_numpy()[is_used],
    )

    folds = grouped_folds(groups, settings.folds, settings.seed)
    encoders = [Encoder.fit(inputs.take(folds != fold)) for fold in range(settings.folds + 1)]  # The last sees all.
    encoded = [encoder.encode(inputs) for encoder in encoders]

    def fit(task: tuple[int, int]) -> Kriging:
        target, fold = task
        rows = (folds != fold) & ~np.isnan(values[:, target])
        return Kriging.fit(encoded[fold][rows], values[rows, target], groups[rows], settings.seed)

    tasks = [(target, fold) for target in range(values.shape[1]) for fold in range(len(encoders))]
    fitted = dict(zip(tasks, map_jobs(fit, tasks, settings.jobs, "model"), strict=True))
    arrays = {f"encoder.{name}": array for name, array in encoders[-1]._asdict().items()}
    arrays |= {
        "run": np.flatnonzero(is_used),
        "fold": folds,
        "columns": table.to_numpy(float)[is_used],
        "measured": values,
    }
    report, widths = [], []
    for target, name in enumerate(measured):
        models = [fitted[target, fold] for fold in range(len(encoders))]
        held_out, width = _held_out(models[:-1], encoded, folds, values[:, target])
        report += _scores(name, values[:, target], held_out, folds, len(data.runs))
        arrays |= {f"{target}.{key}": array for key, array in {**models[-1]._asdict(), "held_out": held_out}.items()}
        widths.append(width)
    notes: dict[str, Any] = {"kind": "kriging", "targets": list(measured), "interval_widths": widths}
    notes["frames"] = data.frames.shape[1:] if data.frames is not None and uses_frames else None
    scores = REPORT.frame(report).sort_values("model", kind="stable")
    return Model("impact-train", describe_inputs(table[is_used]), notes, scores, arrays)


def _input_labels(data: DataSet, wanted: Sequence[str]) -> tuple[list[str], bool]:
    """The names of the input columns, and whether the frames are an input too."""
    if FRAMES in wanted and data.frames is None:
        raise DataError("--inputs names frames, and this is a table without them")
    names = wanted or [name for name in WAVE_STATE if columns.find(data.runs, name)]
    if not names and data.frames is None:
        raise DataError(f"no depth_m, alpha or frames among {listing(data.runs)}; name the inputs with --inputs")
    uses_frames = FRAMES in wanted if wanted else data.frames is not None
    headers = [columns.require(data.runs, name) for name in names if name != FRAMES]
    return [columns.take(data.runs, header).name for header in headers], uses_frames


def _targets(runs: pd.DataFrame, wanted: Sequence[str], inputs: list[str]) -> pd.DataFrame:
    names = wanted or [name for name in TARGETS if columns.find(runs, name)]
    if not names:
        raise DataError(f"none of {listing(TARGETS)} is among {listing(runs)}; name the targets with --targets")
    headers = [columns.require(runs, name) for name in names]
    if both := set(headers) & {columns.require(runs, name) for name in inputs}:
        raise DataError(f"{listing(both)} is both an input and a target")
    if "unit" in runs and runs["unit"].nunique() > 1:
        raise DataError(f"column unit: the runs' pressures are in {listing(runs['unit'].dropna().unique())}; use one")
    return pd.DataFrame({split_header(header)[0]: columns.numbers(runs[header]).astype(float) for header in headers})


def _groups(runs: pd.DataFrame, wanted: Sequence[str], table: pd.DataFrame) -> Array:
    """By default runs of one wave state, or else with equal inputs, are repeats."""
    names = wanted or (WAVE_STATE if all(columns.find(runs, name) for name in WAVE_STATE) else ())
    keys = runs[[columns.require(runs, name) for name in names]] if names else table
    return (
        keys.groupby(list(keys), dropna=False, sort=False).ngroup().to_numpy()
        if keys.shape[1]
        else np.arange(len(runs))
    )


def _check_enough(measured: pd.DataFrame, groups: Array, folds: int) -> None:
    for name, column in measured.items():
        if (count := len(np.unique(groups[column.notna()]))) < folds:
            raise DataError(
                f"{name}: {count} complete wave states or groups are too few for {folds} folds; see --folds"
            )


def _held_out(models: list[Kriging], encoded: list[Array], folds: Array, measured: Array) -> tuple[Array, float]:
    """Out-of-fold predictions with intervals, and how many standard deviations cover `COVERAGE` of all errors."""
    mean, spread, error = np.empty((3, len(folds)))
    for fold, model in enumerate(models):
        rows = folds == fold
        mean[rows], spread[rows] = model.predict(encoded[fold][rows])
        error[rows] = np.abs(model.scaled(measured[rows]) - mean[rows]) / spread[rows]
    held_out = np.empty((3, len(folds)))
    for fold, model in enumerate(models):  # A fold's width comes from the others, so that its coverage is a test.
        rows = folds == fold
        held_out[:, rows] = model.interval(mean[rows], spread[rows] * np.nanquantile(error[~rows], COVERAGE))
    return held_out, float(np.nanquantile(error, COVERAGE))


def _scores(target: str, measured: Array, held_out: Array, folds: Array, runs: int) -> list[dict[str, Any]]:
    known = ~np.isnan(measured)
    measured, folds, (predicted, lower, upper) = measured[known], folds[known], held_out[:, known]
    baseline = np.array([measured[folds != fold].mean() for fold in range(folds.max() + 1)])[folds]
    counts = {"target": target, "runs": len(measured), "runs_left_out": runs - len(measured)}
    coverage = {"kriging": np.mean((lower <= measured) & (measured <= upper)), "mean": np.nan}
    return [
        counts
        | {
            "model": name,
            "r2": metrics.r2(measured, each),
            "mae": metrics.mae(measured, each),
            "coverage": coverage[name],
        }
        for name, each in (("kriging", predicted), ("mean", baseline))
    ]
