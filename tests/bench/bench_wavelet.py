from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pywt
import ssqueezepy
from standins import DATA, semisub, ship_section
from timing import process, timed

from surfpipe.wavelet import augment
from surfpipe.wavelet.features import Grid, extract, feature_vectors
from surfpipe.wavelet.motions import Selection, read_motions
from surfpipe.wavelet.synthetic import heave


def motion(frame, rate, period=None):
    return replace(next(read_motions(frame, "", Selection(rate=rate))), period=period)


def _summary(scores):
    before, after = scores.query("plane == 'total'")[["rmse_sim", "rmse_augmented"]].mean()
    return f"{before:.4f} to {after:.4f} ({1 - after / before:.0%} less, {len(scores) // 4} cases)"


def _series_errors(pairs, donors, rate):
    """What `--series` leaves of the residual, for each pair left out."""
    for index, (_, simulation) in enumerate(pairs):
        others, target = donors.without(index), extract(simulation, donors.grid)
        wanted = others.correction(target).add_to(target.k).mean(axis=0)
        reached = extract(motion(augment.augmented_series(others, [target])[["Heave"]], rate), donors.grid).k.mean(
            axis=0
        )
        yield np.linalg.norm(reached - wanted) / np.linalg.norm(target.k.mean(axis=0) - wanted)


def real_data(_):
    """RMSE of mean K with each pair left out; the simulations are stand-ins"""
    scores, errors = [], []
    for seas in combinations((1, 2, 3), 2):
        pairs = [[motion(record, 10) for record in semisub(DATA, sea, 6 - sum(seas))] for sea in seas]
        donors = augment.learn(pairs, Grid())
        scores.append(augment.scores(donors))
        errors += _series_errors(pairs, donors, 10)
    yield f"semisub: {_summary(pd.concat(scores))}; --series leaves {np.round(errors, 2)}"
    inner, each, errors = [], [], []
    runs = pd.read_csv(DATA / "wavelet/ship-section/runs.csv", dtype={"run": str}).query("~dead_motion")
    for _, group in runs.groupby("free"):
        pairs = [
            [motion(r, 200, run.period_s) for r in ship_section(DATA, run.run, run.period_s)]
            for run in group.itertuples()
        ]
        donors = augment.learn(pairs, Grid(window=30))
        inner.append(augment.scores(donors)[4:-4])
        each.append(augment.scores(donors, each=True))
        errors += _series_errors(pairs, donors, 200)
    yield f"ship section, donors on both sides: {_summary(pd.concat(inner))}; --series leaves {np.round(errors, 2)}"
    for gap in ("<= 10", "> 10 and period_gap_pct <= 30", "> 30"):
        yield f"one donor, gap in % {gap}: {_summary(pd.concat(each).query(f'period_gap_pct {gap}'))}"


def peers(_):
    """60 synthetic windows of 8,000 samples at 256 scales, on one thread"""
    record = motion(pd.DataFrame({"heave": heave(1.6, True, np.random.default_rng(0), 200, 2400)}), 200).record
    grid, windows = Grid().settled([record]), record.values.reshape(60, 8000)
    ours, (_, k) = timed(lambda: feature_vectors(record, grid), 7)
    wavelet = ssqueezepy.Wavelet(("gmw", {"gamma": 3, "beta": 20}))
    scales = (20 / 3) ** (1 / 3) * 200 / (2 * np.pi * grid.scales)

    def ssqueeze():
        return np.array(
            [
                np.abs(ssqueezepy.cwt(x - x.mean(), wavelet, scales, padtype="symmetric")[0]).mean(axis=1)
                for x in windows
            ]
        )

    theirs, means = timed(ssqueeze, 3)
    apart = np.abs(means / means.max(axis=1, keepdims=True) - k).max()
    yield f"ours {ours:.3f} s; ssqueezepy {theirs:.2f} s, {theirs / ours:.1f} times as long; K within {apart:.4f}"
    theirs = timed(
        lambda: [np.abs(pywt.cwt(x, 200 / grid.scales, "cmor1.5-1", method="fft")[0]).mean(axis=1) for x in windows]
    )[0]
    yield f"PyWavelets {theirs:.1f} s, {theirs / ours:.0f} times as long"


def long_records(folder):
    """synthetic heave at 200 Hz, through the command"""
    for minutes in (40, 400):
        pd.DataFrame({"heave": heave(1.6, True, np.random.default_rng(0), 200, 60 * minutes)}).to_parquet(
            folder / "r.parquet"
        )
        for extra in ("--jobs 1", "--jobs 1 --overlap 0.9", "--jobs 2 --overlap 0.9"):
            wall, _, memory = process(f"wavelet-augment features r.parquet --rate 200 {extra}", folder, 2)
            yield f"{minutes} min {extra}: {wall:.1f} s, {memory:.0f} MB"


BENCHMARKS = [real_data, peers, long_records]
