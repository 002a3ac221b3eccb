import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from surfpipe.errors import DataError
from surfpipe.impact.dataset import DataSet
from surfpipe.impact.kriging import Kriging
from surfpipe.impact.predictions import held_out_rows, predict
from surfpipe.impact.synthetic import Look, campaign
from surfpipe.impact.training import Settings, train
from surfpipe.learn.metrics import r2

FROM_FRAMES = Settings(inputs=["frames"], seed=5)


@pytest.fixture(scope="module")
def runs():
    return campaign(5, Look())


@pytest.fixture(scope="module")
def model(runs):
    return train(runs[0], FROM_FRAMES)


def test_frames_alone_come_near_the_generators_own_score(runs, model):
    data, exact = runs
    for row in model.scores.query("model == 'kriging'").itertuples():
        assert row.r2 > r2(data.runs[row.target].to_numpy(), exact[row.target].to_numpy()) - 0.03
        assert 0.85 <= row.coverage <= 0.95


def test_mirrored_flume_with_bright_water():
    data, _ = campaign(6, Look(size=120, view=0.34, air=70, water=170, unevenness=0.5, noise=6, is_mirrored=True))
    assert train(data, FROM_FRAMES).scores.query("model == 'kriging'")["r2"].min() >= 0.9


def test_repeats_stay_in_one_fold(runs, model):
    assert held_out_rows(model).groupby([runs[0].runs["depth_m"], runs[0].runs["alpha"]])["fold"].nunique().max() == 1


def test_new_runs_are_covered_and_strange_ones_flagged(model):
    data, _ = campaign(8, Look())
    rows = predict(model, data)
    assert 0.8 < rows["f_max_hz"].between(rows["f_max_hz_lower"], rows["f_max_hz_upper"]).mean() < 0.98
    assert (rows["p_min_lower"] < rows["p_min_upper"]).all()
    assert rows["in_range"].mean() > 0.95
    assert not predict(model, DataSet(data.runs[:9], data.frames[:9, :, :, ::-1]))["in_range"].any()
    with pytest.raises(DataError, match="needs frames of"):
        predict(model, DataSet(data.runs, data.frames[:, :, :99]))


def test_missing_values_are_left_out_and_counted(runs):
    table = runs[0].runs.copy()
    table.loc[:4, "p_max"] = table.loc[9, "alpha"] = np.nan
    model = train(DataSet(table), Settings(targets=["p_max", "f_max_hz"]))
    assert list(model.scores.query("model == 'kriging'")["runs_left_out"]) == [6, 1]
    rows = predict(model, DataSet(pd.DataFrame({"Depth [mm]": [370, 370, 500], "alpha": [0.5, np.nan, 0.5]})))
    assert (list(rows["in_range"]), list(rows["p_max_pred"].isna())) == ([True, False, False], [False, True, False])


def test_too_few_wave_states(runs):
    with pytest.raises(DataError, match="4 complete wave states"):
        train(DataSet(runs[0].runs[:12]), Settings())


def test_kriging_equals_scikit_learns():
    rng = np.random.default_rng(0)
    inputs, new, values = rng.standard_normal((30, 2)), rng.standard_normal((5, 2)), rng.standard_normal(30)
    ours = Kriging(inputs, values, np.arange(30), np.log([2, 0.1, 0.2, 0.25, 4, 1, 1]), np.array([0, 0, 1]))
    kernel = 2 * kernels.RBF([2, 0.5]) + kernels.DotProduct() + kernels.WhiteKernel(0.3)
    expected = GaussianProcessRegressor(kernel, optimizer=None).fit(inputs, values).predict(new, return_std=True)
    np.testing.assert_allclose(ours.predict(new), expected, rtol=1e-6)
