"""A data set: a table of runs and, if there are any, their snapshots."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from surfpipe.arrays import Array
from surfpipe.errors import DataError
from surfpipe.impact.schema import FRAMES
from surfpipe.io import npz
from surfpipe.io.options import DEFAULTS, ReadOptions
from surfpipe.io.source import open_source
from surfpipe.io.tables import finish_table, load_table, stack
from surfpipe.io.video import as_grey


class DataSet(NamedTuple):
    runs: pd.DataFrame
    frames: Array | None = None
    """(runs, snapshots, height, width)"""


def read_dataset(path: str | Path, options: ReadOptions = DEFAULTS) -> DataSet:
    """An NPZ with `frames`, or any table."""
    with open_source(path) as source:
        arrays, header = npz.read_npz(source.file) if source.format == "npz" else ({}, {})
        if FRAMES not in arrays:
            return DataSet(load_table(source, options))
        frames = as_grey(arrays.pop(FRAMES), 4)
        runs = npz.to_frame(arrays, header) if arrays else pd.DataFrame(index=range(len(frames)))
        if len(runs) != len(frames):
            raise DataError(f"`frames` has {len(frames)} runs, and the other arrays have {len(runs)}")
        return DataSet(finish_table(runs, header, options), frames)


def stack_datasets(parts: list[DataSet]) -> DataSet:
    frames = [part.frames for part in parts if part.frames is not None]
    if len(frames) not in (0, len(parts)) or len({each.shape[1:] for each in frames}) > 1:
        raise DataError("the data sets' frames differ in number or size")
    joined = np.concatenate(frames) if len(frames) > 1 else next(iter(frames), None)
    return DataSet(stack([part.runs for part in parts]), joined)
