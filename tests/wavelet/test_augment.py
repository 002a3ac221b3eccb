from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surfpipe.errors import DataError
from surfpipe.wavelet import augment, filters
from surfpipe.wavelet.features import Grid, extract
from surfpipe.wavelet.motions import Selection, read_motions
from surfpipe.wavelet.residuals import interpolation_weights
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
