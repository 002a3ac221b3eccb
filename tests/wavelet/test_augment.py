from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from standins import ship_section

from surfpipe.errors import DataError
from surfpipe.wavelet import augment, filters
from surfpipe.wavelet.features import Grid, extract, planes, scalograms, split_planes
from surfpipe.wavelet.motions import Selection, read_motions
from surfpipe.wavelet.residuals import Donors, interpolation_weights
from surfpipe.wavelet.synthetic import campaign, heave
from surfpipe.wavelet.transform import FilterBank

TIME = np.arange(4000) / 50
SINE = np.sin(2 * np.pi * TIME)


def motion(rate=50, **channels):
    return next(read_motions(pd.DataFrame(channels), "test", Selection(rate=rate)))


def features(each, grid=None):
    return extract(each, (grid or Grid()).settled([each.record]))


def plain_magnitude(window, frequencies, rate):
    """|W| by the definition: float64, at every sample of the mirrored window."""
    mirrored = np.r_[window, window[::-1]]
    ratio = np.fft.fftfreq(len(mirrored), 1 / rate).clip(0) / frequencies[:, None]
    gain = 2 * ratio**20 * np.exp(20 / 3 * (1 - ratio**3))
    return np.abs(np.fft.ifft(np.fft.fft(mirrored) * gain))[:, : len(window)]


@pytest.fixture(scope="module")
def demo():
    pairs, (target,) = augment.sort_motions(list(read_motions(campaign(0), "demo", Selection())))
    donors = augment.learn(pairs, Grid())
    return pairs, donors, extract(target, donors.grid)


@pytest.mark.parametrize(
    "signal", [SINE + TIME / 90, np.random.default_rng(0).standard_normal(4000), SINE * (TIME > 30)]
)
def test_k_equals_the_plain_transform(signal):
    grid = Grid(band=(3.29542 / 40, 0.434124 * 50))
    expected = plain_magnitude(signal[:2000], grid.frequencies, 50).mean(axis=1)
    np.testing.assert_allclose(
        features(motion(z=signal + 5 * SINE * (TIME > 41)), grid).k[0], expected / expected.max(), atol=2e-3
    )


@pytest.mark.parametrize(
    "wavelet", [filters.morse(), filters.from_pywavelets("cmor1.5-1"), filters.from_pywavelets("mexh")]
)
def test_unit_sine_has_unit_magnitude(wavelet):
    cosine = np.cos(2 * np.pi * (TIME + 0.01))  # Whose mirror image continues it
    assert FilterBank(wavelet, np.array([1.0]), 4000, 50).mean_magnitude(cosine[None]) == pytest.approx(1, rel=0.01)


def test_rates_share_one_grid():
    grid, time = Grid(band=(0.1, 8)), np.arange(16_000) / 200
    slow, fast = features(motion(z=SINE), grid), features(motion(200, z=np.sin(2 * np.pi * time)), grid)
    np.testing.assert_allclose(slow.k, fast.k, atol=3e-3)
    assert slow.period == pytest.approx(1, rel=2e-3)


def test_translations_and_rotations_count_equally():
    slow, fast = (np.cos(2 * np.pi * frequency * (TIME + 0.01)) for frequency in (1, 4))
    k = features(motion(heave=0.01 * slow, roll=40 * fast, load=TIME)).k[0]
    assert (k[:100].max(), k[100:].max()) == pytest.approx((1, 1), abs=0.02)


def test_interpolation_in_log_period():
    shares, weight = interpolation_weights(np.log([1.0, 1.4, 1.8]) - np.log(1.5))
    assert list(shares) == pytest.approx(
        [0, np.log(1.8 / 1.5) / np.log(1.8 / 1.4), np.log(1.5 / 1.4) / np.log(1.8 / 1.4)]
    )
    assert weight == 1
    assert interpolation_weights(np.log([1.31]))[1] == 0
    assert list(interpolation_weights(np.zeros(2))[0]) == [0.5, 0.5]


def test_augmented_simulation_is_nearer_its_unseen_experiment(demo):
    _, donors, target = demo
    truth = extract(motion(heave=heave(1.6, True, np.random.default_rng([0, 16]))), donors.grid).k.mean(axis=0)
    k = augment.augmented_features(donors, [target]).filter(like="k_").to_numpy()
    assert np.linalg.norm(k.mean(axis=0) - truth) < 0.25 * np.linalg.norm(target.k.mean(axis=0) - truth)
    assert 0 <= k.min() <= k.max() <= 1


def test_distant_donor_changes_nothing(demo):
    _, donors, target = demo
    far = replace(target, motion=replace(target.motion, period=3))
    np.testing.assert_array_equal(augment.augmented_features(donors, [far]).filter(like="k_"), target.k)


def test_series_have_the_features_and_keep_the_waves(demo):
    _, donors, target = demo
    table = augment.augmented_series(donors, [target], copies=2)
    first, second = (rows["heave [m]"].to_numpy() for _, rows in table.groupby("copy"))
    wanted = donors.correction(target).add_to(target.k).mean(axis=0)
    reached = extract(motion(heave=first), donors.grid).k.mean(axis=0)
    assert np.linalg.norm(reached - wanted) < 0.2 * np.linalg.norm(target.k.mean(axis=0) - wanted)
    assert np.corrcoef(first, target.motion.record.values[0])[0, 1] > 0.95
    assert not np.allclose(first, second)
    assert table.equals(augment.augmented_series(donors, [target], copies=2))


def test_model_gives_what_its_pairs_give(sh, demos):
    sh.ok(f"wavelet-augment fit {demos}/wavelet-augment -o m.npz")
    direct, saved = (sh.table(f"wavelet-augment {demos}/wavelet-augment {model}") for model in ("", "--model m.npz"))
    pd.testing.assert_frame_equal(direct, saved)


@pytest.mark.parametrize(
    ("channels", "grid", "words"),
    [
        ({"heave": SINE, "roll": 0 * SINE + 2}, Grid(), "roll never moves"),
        ({"heave": SINE * (TIME > 45)}, Grid(), "nothing moves in the window from 0 s"),
        ({"heave": SINE}, Grid(window=100), "less than one window"),
        ({"heave": SINE}, Grid(band=(0.1, 30)), "above half the rate"),
        ({"heave": np.sin(TIME * 2 * np.pi / 16)}, Grid(), "outside the band"),
    ],
)
def test_unusable_records(channels, grid, words):
    with pytest.raises(DataError, match=words):
        features(motion(**channels), grid)


def test_pictures_and_pooling_follow_the_paper():
    signal, grid = SINE * np.hanning(4000) + 0.2 * np.sin(9 * np.pi * TIME), Grid(window=40.96, band=(0.1, 20))
    expected = plain_magnitude(signal[:2048] - signal[:2048].mean(), grid.scales, 50).reshape(256, 256, 8).mean(axis=2)
    (picture,) = scalograms(motion(z=signal).record, grid)[1]
    assert np.abs(picture - 255 * expected / expected.max()).max() < 2
    pooled = np.array([[expected[i : i + 8, j : j + 8].max() for j in range(0, 256, 8)] for i in range(0, 256, 8)]).sum(
        1
    )
    np.testing.assert_allclose(
        features(motion(z=signal), replace(grid, pool=32)).k[0], pooled / pooled.max(), atol=3e-3
    )


def test_planes_and_equations_8_9_and_14(demo):
    pairs, donors, target = demo
    measured, simulated = (planes(extract(each, donors.grid).k.mean(axis=0)) for each in pairs[0])
    own, ours = planes(target.k[0]), Donors(donors.grid, [donors.pairs[0]._replace(period=1.6)], shifts=False)
    black, white = (measured[plane] - simulated[plane] + own[plane] for plane in ("black", "white"))
    np.testing.assert_allclose(
        ours.correction(target).add_to(target.k[0]), (black + white - 0.5).clip(0, 1), atol=1e-12
    )
    table = split_planes(target.table(donors.grid))
    assert (table.filter(like="black_").max().max(), table.filter(like="white_").min().min()) == (0.5, 0.5)
    row = augment.scores(donors).iloc[0]
    old, new = row["rmse_sim"], row["rmse_augmented"]
    assert old == pytest.approx(np.sqrt(np.mean((measured["total"] - simulated["total"]) ** 2)))
    assert (row["difference_pct"], row["gain_pct"]) == pytest.approx(
        (2 * abs(old - new) / (old + new) * 100, 100 - 100 * new / old)
    )


def test_real_regular_waves_gain_from_neighbours_and_lose_nothing_to_distant_donors(data):
    runs = pd.read_csv(data / "wavelet/ship-section/runs.csv", dtype={"run": str}).query("free == 'heave roll'")
    pairs = [
        [replace(motion(200, **record), period=run.period_s) for record in ship_section(data, run.run, run.period_s)]
        for run in runs.itertuples()
    ]
    donors = augment.learn(pairs, Grid(window=30))
    inner = augment.scores(donors).query("plane == 'total'")[1:-1]
    assert inner["rmse_augmented"].mean() < 0.5 * inner["rmse_sim"].mean()
    distant = augment.scores(donors, each=True).query("plane == 'total' and period_gap_pct > 20")
    assert distant["rmse_augmented"].mean() <= distant["rmse_sim"].mean()


def test_real_dead_run_is_refused(sh, data):
    assert "never moves" in sh.error(f"wavelet-augment features {data}/wavelet/ship-section/3102_4.parquet")


@pytest.mark.parametrize("verb", ["scalogram", "features --planes", "score --each", "fit", "apply --series --copies 2"])
def test_every_output_is_drawn(sh, demos, verb):
    assert sh.ok(f"wavelet-augment {verb} {demos}/wavelet-augment | wavelet-augment plot").startswith(b"\x89PNG")


@pytest.mark.parametrize("period", [0.07, 1.6])
def test_k_equals_the_plain_transform_in_irregular_seas(period):
    windows = heave(period, False, np.random.default_rng(0), 200, 200).reshape(5, -1)
    grid = Grid(band=(3.29542 / 40, 0.434124 * 200))
    expected = np.array([plain_magnitude(window, grid.scales, 200).mean(axis=1) for window in windows])
    ours = features(motion(200, z=windows.ravel()), grid).k
    np.testing.assert_allclose(ours, expected / expected.max(axis=1, keepdims=True), atol=2e-3)
