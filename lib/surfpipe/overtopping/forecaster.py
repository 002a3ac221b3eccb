"""A trained occurrence model, its file, and its predictions."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from surfpipe.arrays import Array
from surfpipe.errors import DataError, listing
from surfpipe.io.models import Model, in_range
from surfpipe.overtopping import learners
from surfpipe.overtopping.clock import bin_edges, to_seconds, to_times
from surfpipe.overtopping.forcing import on_bins, read_forcing
from surfpipe.overtopping.schema import PREDICTIONS
from surfpipe.overtopping.season import Horizon


@dataclass(frozen=True)
class Forecaster:
    """The calibrated mean log odds of one or more members."""

    members: dict[str, learners.Fitted]
    slope: float
    intercept: float
    threshold: float

    def probability(self, features: Array) -> Array:
        return self.calibrated(
            np.mean([learners.log_odds(member, features) for member in self.members.values()], axis=0)
        )

    def calibrated(self, log_odds: Array) -> Array:
        return np.exp(-np.logaddexp(0, -(self.slope * log_odds + self.intercept)))

    def to_model(
        self, inputs: list[dict[str, Any]], horizon: Horizon, settings: dict[str, Any], scores: pd.DataFrame
    ) -> Model:
        arrays = {f"{kind}.{name}": array for kind, member in self.members.items() for name, array in member.items()}
        alerting = {
            "kinds": list(self.members),
            "calibration": [self.slope, self.intercept],
            "threshold": self.threshold,
        }
        return Model("otop-train", inputs, settings | {"horizon": asdict(horizon)} | alerting, scores, arrays)

    @classmethod
    def from_model(cls, model: Model) -> Self:
        members: dict[str, learners.Fitted] = {kind: {} for kind in model.settings["kinds"]}
        for key, array in model.arrays.items():
            kind, name = key.split(".")
            members[kind][name] = array
        slope, intercept = model.settings["calibration"]
        return cls(members, slope, intercept, model.settings["threshold"])


def predict(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    """A table of `PREDICTIONS` for the forcing in `frame`, which is put on the model's step."""
    if frame.empty:
        return PREDICTIONS.frame()
    table, horizon = read_forcing(frame), Horizon(**model.settings["horizon"])
    names, main = [item["name"] for item in model.inputs], model.settings["main"]
    if missing := [name for name in names if name not in table]:
        raise DataError(f"the model needs {listing(missing)}; add them, name them with --col, or train with --inputs")
    seconds, zone = to_seconds(table["time"]), table["time"].dt.tz
    edges = bin_edges(seconds.min(), seconds.max(), horizon.step, zone)
    forcing = on_bins({"forcing": table}, edges).reindex(columns=names)
    features = horizon.predictors(forcing, main).table
    forecaster = Forecaster.from_model(model)
    probability = pd.Series(forecaster.probability(features.to_numpy())).where(features[main].notna().all(axis=1))
    shift = (1 - horizon.lead - horizon.window) * horizon.use_forecast
    has_history = forcing[main].notna().all(axis=1).rolling(horizon.history + 1).min() == 1
    is_familiar = in_range(forcing, model.inputs) & forcing.notna().all(axis=1) & has_history
    window_start = edges[:-1] + horizon.lead * horizon.step
    return PREDICTIONS.frame(
        {
            "time": to_times(edges[:-1], zone),
            "probability": probability,
            "alert": (probability >= forecaster.threshold).astype("boolean").where(probability.notna()),
            "in_range": is_familiar.shift(shift, fill_value=False),
            "window_start": to_times(window_start, zone),
            "window_end": to_times(window_start + horizon.window * horizon.step, zone),
        }
    )
