from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest

from surfpipe.errors import DataError
from surfpipe.learn.metrics import Ranking
from surfpipe.overtopping import learners
from surfpipe.overtopping.forecaster import predict
from surfpipe.overtopping.predictors import Predictors
from surfpipe.overtopping.season import Horizon, Season
from surfpipe.overtopping.synthetic import binned_season, true_probability
from surfpipe.overtopping.training import Settings, train

CUT = pd.Timestamp("2025-02-10", tz="UTC")
SETTINGS = Settings(test_from=CUT)


@pytest.fixture(scope="module")
def season():
    return binned_season(11)


@pytest.fixture(scope="module")
def model(season):
    return train(season, SETTINGS)


def chosen_test_row(model):
    return model.scores.query("chosen and split == 'test'").iloc[0]


def test_nearly_as_good_as_the_truth_and_predict_agrees(season, model):
    rows = (season["time"] >= model.settings["test_from"]) & season["overtopped"].notna()
    wet, probability = season["overtopped"][rows].to_numpy(bool), predict(model, season)["probability"][rows]
    assert Ranking(wet, probability.to_numpy()).pr_auc() == pytest.approx(chosen_test_row(model)["pr_auc"], abs=1e-12)
    assert chosen_test_row(model)["pr_auc"] > 0.9 * Ranking(wet, true_probability(season)[rows].to_numpy()).pr_auc()
    assert probability.mean() == pytest.approx(wet.mean(), rel=0.25)
    assert (model.scores.query("split == 'validation'")["recall"] >= 0.7).all()


def test_test_rows_change_nothing_in_the_model(season, model):
    late = season["time"] >= CUT + pd.Timedelta("2D")
    other = train(
        season.assign(hs_m=season["hs_m"].mask(late, 9), overtopped=season["overtopped"].mask(late, True)), SETTINGS
    )
    assert (other.settings, other.inputs) == (model.settings, model.inputs)
    assert all(np.array_equal(array, other.arrays[name]) for name, array in model.arrays.items())


@pytest.mark.parametrize("use_forecast", [False, True])
def test_future_forcing_matters_only_with_use_forecast(season, use_forecast):
    ahead = train(
        season, replace(SETTINGS, kinds=["logistic"], lead=3600, target_window=2400, use_forecast=use_forecast)
    )
    stormy = season.assign(hs_m=season["hs_m"].mask(season.index >= 5000, 6))
    differs = predict(ahead, season)["probability"] != predict(ahead, stormy)["probability"]
    assert differs.idxmax() == (4996 if use_forecast else 5000)


def test_shuffled_labels_score_at_the_base_rate(season):
    shuffled = season.assign(overtopped=np.random.default_rng(0).random(len(season)) < 0.01)
    row = chosen_test_row(train(shuffled, SETTINGS))
    assert row["pr_auc"] < 3 * row["base_rate"]


def test_columns_made_from_labels_are_not_inputs(season):
    leaky = season.assign(volume=season["overtopping_s"] * 3.0, row=season.index, surge=season["water_level_m"] / 2)
    names = [item["name"] for item in train(leaky, replace(SETTINGS, kinds=["logistic"])).inputs]
    assert names == ["hs_m", "tp_s", "dir_deg", "water_level_m", "wind_speed_m_s", "wind_dir_deg", "surge"]


def test_gap_in_forcing_is_no_all_clear(season, model):
    rows = predict(model, season.drop(index=range(100, 110)))
    assert rows["alert"][100:110].isna().all()
    assert not rows["in_range"][100:120].any()


def test_too_few_storms(season):
    with pytest.raises(DataError, match="too few to train"):
        train(season[:1000], Settings())


def test_target_window_keeps_unknown_apart_from_dry():
    season = Season(np.arange(7), None, 1, np.array([0, 0, 0, np.nan, 1, 0, 0]), pd.DataFrame())
    np.testing.assert_array_equal(season.target(Horizon(1, 0, 1, 2, False)), [0, np.nan, 1, 1, 0, np.nan, np.nan])


def test_stored_trees_equal_lightgbms(monkeypatch):
    boosters, real = [], lightgbm.train
    monkeypatch.setattr(lightgbm, "train", lambda *given: boosters.append(real(*given)) or boosters[0])
    values = np.random.default_rng(0).standard_normal((500, 3))
    labels = (values[:, 0] * values[:, 1] > 0.3).astype(float)
    predictors = Predictors(pd.DataFrame(values, columns=list("abc")), {"c"}, list("abc"), ["a"])
    fitted = learners.fit("gbdt", predictors, np.arange(500), labels, np.ones(500), 0)
    expected = boosters[0].predict(values - fitted["centre"], raw_score=True)
    np.testing.assert_allclose(learners.log_odds(fitted, values), expected, atol=1e-9)
