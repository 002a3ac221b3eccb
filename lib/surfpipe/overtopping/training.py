"""Training and honest scoring of occurrence models. Every choice is made on rows before the test period."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from surfpipe.arrays import Array
from surfpipe.errors import DataError
from surfpipe.io.models import Model, describe_inputs
from surfpipe.io.times import on_axis
from surfpipe.learn.parallel import map_jobs
from surfpipe.overtopping import learners
from surfpipe.overtopping.clock import to_times
from surfpipe.overtopping.forecaster import Forecaster
from surfpipe.overtopping.predictors import Predictors, main_inputs
from surfpipe.overtopping.schema import KINDS, REPORT
from surfpipe.overtopping.scoring import score
from surfpipe.overtopping.season import Horizon, Season, choose_inputs, read_season
from surfpipe.overtopping.spans import Spans

log = logging.getLogger(__name__)
MIN_STORMS = 4
_FOLDS = 3
_CALM_ROWS = 20_000
_BLEND_MARGIN = 1.05
"""A single kind must beat the blend by this factor, since a few storms rank models by luck."""


@dataclass(frozen=True)
class Settings:
    target: str = "overtopped"
    inputs: Sequence[str] = ()
    kinds: Sequence[str] = KINDS
    history: float = 6 * 3600
    """This and the next two are in seconds."""
    lead: float = 0
    target_window: float | None = None
    use_forecast: bool = False
    test_from: pd.Timestamp | None = None
    recall: float = 0.7
    seed: int = 0
    jobs: int = 1


class _Problem(NamedTuple):
    predictors: Predictors
    target: Array
    is_usable: Array
    storms: Spans
    gap: int

    def rows(self, start: int, end: int) -> Array:
        return start + np.flatnonzero(self.is_usable[start : max(end, 0)])


def train(frame: pd.DataFrame, settings: Settings) -> Model:
    season = read_season(frame, settings.target)
    horizon = _horizon(season.step, settings)
    target = season.target(horizon)
    storms = season.storms(target)
    cut = _test_start(season, target, storms, settings.test_from)
    end = max(cut - horizon.gap, 0)
    names = choose_inputs(season.forcing[:end], season.labels[:end], settings.inputs)
    main = main_inputs(season.forcing[names][:end])
    predictors = horizon.predictors(season.forcing[names], main)
    is_usable = ~np.isnan(target) & predictors.table[main].notna().all(axis=1).to_numpy()
    problem = _Problem(predictors, target, is_usable, storms, horizon.gap)

    origins = _validation_origins(problem, end)
    forecasters, held_out, chosen = _fit_all(problem, origins, end, settings)
    features, report = predictors.table.to_numpy(), []
    for split, spans in (("validation", (origins[0], end)), ("test", (cut, len(target)))):
        rows = problem.rows(*spans)
        left_out = np.count_nonzero(~np.isnan(target[slice(*spans)])) - len(rows)
        for name, forecaster in forecasters.items():
            chance = held_out[name] if split == "validation" else forecaster.probability(features[rows])
            scores = score(
                rows, target[rows] == 1, chance, chance >= forecaster.threshold, storms, season.step, settings.seed
            )
            report.append(
                {"model": name, "split": split, "chosen": name == chosen, "rows_left_out": left_out, **scores}
            )
    if not report[-1]["storms"]:
        log.warning("the test period has no overtopping, so most test scores are null; move --test-from")
    test_from = to_times(season.seconds[:1] + cut * season.step, season.zone)[0]
    notes = {"target": settings.target, "main": main, "test_from": str(test_from), "recall": settings.recall}
    inputs = describe_inputs(season.forcing[names][:end])
    return forecasters[chosen].to_model(inputs, horizon, notes, REPORT.frame(report))


def _horizon(step: int, settings: Settings) -> Horizon:
    lead, window = settings.lead / step, (settings.target_window or step) / step
    if lead % 1 or window % 1:
        raise DataError(f"--lead and --target-window must be whole numbers of bins, which last {step} s")
    return Horizon(step, int(settings.history // step), int(lead), int(window), settings.use_forecast)


def _test_start(season: Season, target: Array, storms: Spans, test_from: pd.Timestamp | None) -> int:
    """The first test row: by default of the last quarter of labelled rows. A storm there is all test."""
    if test_from is None:
        labelled = np.flatnonzero(~np.isnan(target))
        cut = int(np.quantile(labelled, 0.75)) if len(labelled) else 0
    else:
        cut = int(np.searchsorted(season.seconds, on_axis(test_from, season.zone).timestamp()))
    (storm,) = storms.first_overlap(np.array([cut]), np.array([cut + 1]))
    return cut if storm < 0 else int(storms.starts[storm])


def _validation_origins(problem: _Problem, end: int) -> list[int]:
    """Rows in calms between storms. The first leaves two fifths of the storms to learn from."""
    rows = problem.rows(0, end)
    wet = rows[problem.target[rows] == 1]
    seen = np.unique(problem.storms.first_overlap(wet, wet + 1))
    if len(seen) < MIN_STORMS:
        raise DataError(
            f"{len(seen)} storms before the test period are too few to train and validate, which takes {MIN_STORMS}; "
            "add data or move --test-from"
        )
    firsts = np.unique(np.linspace(max(0.4 * len(seen), 2), len(seen), _FOLDS + 1)[:-1].round().astype(int))
    calms = [
        (problem.storms.ends[seen[first - 1]], problem.storms.starts[seen[first]])
        for first in firsts[firsts < len(seen)]
    ]
    return [int(min((start + problem.gap + stop) // 2, stop)) for start, stop in calms]


def _fit_all(
    problem: _Problem, origins: list[int], end: int, settings: Settings
) -> tuple[dict[str, Forecaster], dict[str, Array], str]:
    """Every candidate fitted up to `end`, its probabilities on validation rows, and the best one's name."""
    kinds, features = ["baseline", *settings.kinds], problem.predictors.table.to_numpy()
    stops = [*(origin - problem.gap for origin in origins), end]
    samples = [_sample(problem, problem.rows(0, stop), settings.seed) for stop in stops]

    def fit(task: tuple[str, int]) -> learners.Fitted:
        rows, weights = samples[task[1]]
        return learners.fit(task[0], problem.predictors, rows, problem.target[rows], weights, settings.seed)

    tasks = [(kind, fold) for kind in kinds for fold in range(len(stops))]
    fitted = dict(zip(tasks, map_jobs(fit, tasks, settings.jobs, "model"), strict=True))
    blocks = [features[problem.rows(*span)] for span in pairwise([*origins, end])]
    log_odds = {
        kind: np.concatenate([learners.log_odds(fitted[kind, fold], block) for fold, block in enumerate(blocks)])
        for kind in kinds
    }
    candidates = {kind: [kind] for kind in kinds} | ({"blend": kinds[1:]} if len(kinds) > 2 else {})
    wet = problem.target[problem.rows(origins[0], end)] == 1
    forecasters, chances = {}, {}
    for name, members in candidates.items():
        odds = np.mean([log_odds[kind] for kind in members], axis=0)
        forecaster = Forecaster({kind: fitted[kind, len(origins)] for kind in members}, *_calibration(odds, wet), 1)
        chances[name] = forecaster.calibrated(odds)
        threshold = np.quantile(chances[name][wet], 1 - settings.recall, method="lower")
        forecasters[name] = replace(forecaster, threshold=float(threshold))
    # The log score uses every row, so it is steadier than PR-AUC on a few storms.
    loss = {name: -np.log(np.where(wet, chance, 1 - chance).clip(1e-9)).mean() for name, chance in chances.items()}
    handicap = {name: 1 if name == "blend" else _BLEND_MARGIN for name in list(candidates)[1:]}
    return forecasters, chances, min(handicap, key=lambda name: loss[name] * handicap[name])


def _sample(problem: _Problem, rows: Array, seed: int) -> tuple[Array, Array]:
    """Rows to train on and their weights. Years of calm teach little, so a weighted share stands for them."""
    wet = problem.target[rows] == 1
    if wet.all() or not wet.any():
        raise DataError("a training period has only wet rows or only dry ones; add data, or shorten --history")
    main = problem.predictors.table[problem.predictors.main].to_numpy()[rows]
    risk = ((main - main.mean(axis=0)) / main.std(axis=0).clip(1e-12)).sum(axis=1)
    share = np.where(wet | (risk > np.quantile(risk, 0.9)), 1, min(_CALM_ROWS / len(rows), 1))
    kept = np.random.default_rng(seed).random(len(rows)) < share
    return rows[kept], 1 / share[kept]


def _calibration(log_odds: Array, wet: Array) -> tuple[float, float]:
    """Platt's slope and intercept. A model with no skill gets the base rate, and is never turned upside down."""
    if wet.all():
        return 1.0, 0.0
    line = learners.fit_logistic((log_odds - log_odds.mean())[:, None], wet, np.ones(len(wet)), np.array([10]))
    slope = max(float(line["slopes"][0]), 1e-3)
    return slope, float(line["intercept"] - slope * log_odds.mean())
