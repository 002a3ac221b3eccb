"""The table of formulas that a search finds, simple to accurate, with honest errors."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from surfpipe.arrays import Array
from surfpipe.errors import DataError
from surfpipe.io import columns
from surfpipe.learn import metrics
from surfpipe.learn.splits import grouped_folds
from surfpipe.wavesetup import printing
from surfpipe.wavesetup.expression import Expression
from surfpipe.wavesetup.genome import Sum
from surfpipe.wavesetup.schema import CONDITIONS, DEFAULT_FUNCTIONS, FRONT
from surfpipe.wavesetup.search import Problem, error_power, pose, search
from surfpipe.wavesetup.variables import Variable, read_variable, si_ending, with_derived

log = logging.getLogger(__name__)
MIN_ROWS = 10
_FOLDS = 10


@dataclass(frozen=True)
class Settings:
    target: str = "setup_m"
    inputs: Sequence[str] = ()
    group: str | None = None
    functions: Sequence[str] = DEFAULT_FUNCTIONS
    dimensions: bool = True
    trials: int = 60_000
    seed: int = 0
    jobs: int = 1


def fit_front(frame: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """A table of `FRONT`. Rows that a `split` column marks as test rows are only scored."""
    labels = settings.inputs or [c.name for c in CONDITIONS if not c.optional or columns.find(frame, c.name)]
    inputs, target = [read_variable(frame, label) for label in labels], read_variable(frame, settings.target)
    _check(inputs, target, settings.dimensions)
    if frame.empty:
        return FRONT.frame()
    table = pd.DataFrame({variable.name: variable.values for variable in inputs})
    train, test = _train_and_test(frame, table.notna().all(axis=1) & target.values.notna())
    problem = pose(
        [variable._replace(values=variable.values[train]) for variable in inputs],
        target._replace(values=target.values[train]),
        settings.dimensions,
    )
    folds = _folds(frame[train], settings)
    front = search(problem, settings.functions, settings.trials, settings.seed, settings.jobs)

    known, measured = with_derived(table), target.values.to_numpy()
    rows = []
    for candidate in front:
        row = _rounded(problem, candidate.formula, known[train], measured[train])
        row |= _cross_validated(problem, candidate.formula, folds)
        if test.any():
            pair = measured[test], Expression(row["formula"])(known[test])
            row |= {"test_rmse_m": metrics.rmse(*pair), "test_mae_m": metrics.mae(*pair), "test_r2": metrics.r2(*pair)}
        rows.append(row)
    result = _choose(pd.DataFrame(rows), int(train.sum()))
    ranges = {
        f"{name}_{end}": table[name][train].agg(how) for name in table for end, how in (("low", "min"), ("high", "max"))
    }
    result = result.assign(target=target.label, inputs=",".join(variable.label for variable in inputs), **ranges)
    ending = si_ending(target.dimension)
    return FRONT.frame(result).rename(
        columns=lambda name: name[:-2] + ending if name.endswith(("mae_m", "rmse_m")) else name
    )


def _check(inputs: list[Variable], target: Variable, use_dimensions: bool) -> None:
    names = [variable.name for variable in (*inputs, target)]
    if len(set(names)) < len(names):
        raise DataError(f"{max(names, key=names.count)} is named twice among --inputs and --target")
    if use_dimensions and target.unit is None and any(any(variable.dimension) for variable in inputs):
        raise DataError(f"the unit of {target.name} is unknown; write --target '{target.name}[m]', or [-] for none")


def _train_and_test(frame: pd.DataFrame, complete: pd.Series) -> tuple[Array, Array]:
    log.info("%d rows with missing values are left out", (~complete).sum())
    has_split = columns.find(frame, "split")
    role = columns.take(frame, "split", "text").str.casefold() if has_split else pd.Series("train", frame.index)
    columns.refuse(role, role.notna() & ~role.isin(["train", "test"]), "is neither train nor test")
    train, test = (complete & (role == "train")).to_numpy(), (complete & (role == "test")).to_numpy()
    if train.sum() < MIN_ROWS:
        raise DataError(f"{train.sum()} complete training rows are too few; a search needs {MIN_ROWS}")
    return train, test


def _folds(frame: pd.DataFrame, settings: Settings) -> Array:
    members = np.arange(len(frame))
    if settings.group:
        group = columns.take(frame, settings.group, "text")
        columns.refuse(group, group.isna(), "is no group; fill it in")
        members = pd.factorize(group)[0]
        if members.max() == 0:
            raise DataError(f"--group {settings.group} has one value, so no group can be left out")
    return grouped_folds(members, min(members.max() + 1, _FOLDS), settings.seed)


def _rounded(problem: Problem, formula: Sum, table: pd.DataFrame, measured: Array) -> dict[str, Any]:
    """The formula with the fewest digits that leave its error as it is."""
    exact = metrics.rmse(measured, problem.scale * problem.rows.predict(formula))
    for digits in range(3, 12):
        symbolic = printing.to_sympy(formula, problem.names, problem.typical, problem.scale, digits)
        expression = Expression(printing.text(symbolic))
        predicted = expression(table)
        if metrics.rmse(measured, predicted) <= 1.002 * exact + 1e-5 * problem.scale:
            break
    return {
        "formula": printing.text(symbolic),
        "latex": printing.latex(symbolic),
        "nodes": expression.nodes,
        "train_mae_m": metrics.mae(measured, predicted),
        "loss": np.mean((problem.rows.weights * (measured - predicted)) ** 2),
    }


def _cross_validated(problem: Problem, formula: Sum, folds: Array) -> dict[str, float]:
    rows, predicted = problem.rows, np.empty(len(folds))
    for fold in range(folds.max() + 1):
        refitted, _ = rows.take(folds != fold).fit(formula, 30)
        predicted[folds == fold] = rows.take(folds == fold).predict(refitted)
    predicted = np.nan_to_num(predicted, nan=1e50).clip(-1e50, 1e50)
    squares = (rows.weights * (rows.target - predicted)) ** 2
    measured, predicted = problem.scale * rows.target, problem.scale * predicted
    power = error_power(measured, predicted)
    low, high = np.quantile((measured - predicted) / np.abs(predicted) ** power, [0.05, 0.95])
    # Rows of one fold may be one beach, so the error's error comes from the folds.
    excess = np.bincount(folds, squares - squares.mean())
    return {
        "cv_rmse_m": metrics.rmse(measured, predicted),
        "cv_loss": squares.mean(),
        "cv_loss_error": max(np.linalg.norm(excess), np.linalg.norm(squares - squares.mean())) / len(folds),
        "error_power": power,
        "error_low": low,
        "error_high": high,
    }


def _choose(front: pd.DataFrame, count: int) -> pd.DataFrame:
    """The front as printed, with the simplest formula that is as good as any marked."""
    if front.empty or front["loss"].isna().all():
        raise DataError("no formula is finite on these rows; check for zeros and negative values, or add --functions")
    front = front.dropna(subset="loss").sort_values(["nodes", "loss"], ignore_index=True)
    for error in ("loss", "cv_loss"):
        front = front[front[error] < front[error].cummin().shift(fill_value=np.inf)]
    # Refitting constants doesn't undo the search's choice of form, so size is charged as in the BIC.
    charge = count ** (front["nodes"] / (2 * count))
    loss = front["cv_loss"] * charge
    is_good = loss <= (loss + charge * front["cv_loss_error"])[loss.idxmin()]
    return front.assign(chosen=front.index == is_good.idxmax()).drop(columns=["loss", "cv_loss", "cv_loss_error"])
