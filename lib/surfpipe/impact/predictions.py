"""What a trained model says about new runs, and said about its own when they were left out."""

import numpy as np
import pandas as pd

from surfpipe.errors import DataError
from surfpipe.impact.dataset import DataSet
from surfpipe.impact.encoding import Encoder, input_columns, read_inputs
from surfpipe.impact.kriging import Kriging
from surfpipe.io import columns
from surfpipe.io.models import Model, in_range

_ENDINGS = ("pred", "lower", "upper")


def predict(model: Model, data: DataSet) -> pd.DataFrame:
    """The runs, with the columns of `PREDICTIONS`."""
    size = model.settings["frames"]
    if size and (data.frames is None or list(data.frames.shape[1:]) != list(size)):
        given = "none" if data.frames is None else data.frames.shape[1:]
        raise DataError(
            f"the model needs frames of (snapshots, height, width) {tuple(size)}, and these runs have {given}"
        )
    table = input_columns(data.runs, [item["name"] for item in model.inputs])
    names = [f"{target}_{ending}" for target in model.settings["targets"] for ending in _ENDINGS]
    added = pd.DataFrame(np.nan, data.runs.index, names).assign(in_range=False)
    complete = table.notna().all(axis=1).to_numpy()
    if complete.any():
        inputs = read_inputs(table, data.frames if size else None).take(complete)
        encoder = Encoder(*(model.arrays[f"encoder.{name}"] for name in Encoder._fields))
        encoded = encoder.encode(inputs)
        for index, width in enumerate(model.settings["interval_widths"]):
            kriging = Kriging(*(model.arrays[f"{index}.{name}"] for name in Kriging._fields))
            mean, spread = kriging.predict(encoded)
            added.loc[complete, names[3 * index : 3 * index + 3]] = kriging.interval(mean, width * spread).T
        added.loc[complete, "in_range"] = in_range(table[complete], model.inputs) & encoder.is_familiar(inputs)
    return columns.add(data.runs, added)


def held_out_rows(model: Model) -> pd.DataFrame:
    """Each training run's inputs, fold, and out-of-fold predictions with their errors in percent."""
    rows = pd.DataFrame(model.arrays["columns"], columns=[item["name"] for item in model.inputs])
    rows.insert(0, "run", model.arrays["run"])
    rows["fold"] = model.arrays["fold"]
    for index, target in enumerate(model.settings["targets"]):
        rows[target] = model.arrays["measured"][:, index]
        for ending, values in zip(_ENDINGS, model.arrays[f"{index}.held_out"], strict=True):
            rows[f"{target}_{ending}"] = values
        rows[f"{target}_error_pct"] = 100 * (rows[f"{target}_pred"] / rows[target].replace(0, np.nan) - 1)
    return rows
