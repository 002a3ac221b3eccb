"""What a file holds, in a few rows."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from surfpipe.io.models import Model, is_model
from surfpipe.io.npz import read_npz
from surfpipe.io.options import DEFAULTS, ReadOptions
from surfpipe.io.source import open_source
from surfpipe.io.tables import load_table, read_table
from surfpipe.quantities import unit_of

Row = tuple[str, str, str | None, str]
"""An item's kind, name, unit and description."""


def summarise(path: str | Path, options: ReadOptions = DEFAULTS) -> tuple[list[Row], list[dict[str, Any]]]:
    """Rows that describe a table, a model or a set of arrays, and the file's history."""
    if Path(path).is_dir():
        return _table_rows(read_table(path, options)), []
    with open_source(path) as source:
        arrays, header = read_npz(source.file) if source.format == "npz" else ({}, {})
        if is_model(header):
            return _model_rows(Model.from_npz(arrays, header), header["format_version"]), header["history"]
        if any(array.ndim > 1 for array in arrays.values()):
            rows: list[Row] = [("array", name, unit_of(name), f"{a.dtype}, {a.shape}") for name, a in arrays.items()]
            return rows, header.get("history", [])
        frame = load_table(source, options)
    return _table_rows(frame), frame.attrs["history"]


def _table_rows(frame: pd.DataFrame) -> list[Row]:
    described = (("column", name, unit_of(name), _column_text(column)) for name, column in frame.items())
    return [("file", "rows", None, str(len(frame))), *described]


def _column_text(column: pd.Series) -> str:
    parts = [str(column.dtype)]
    if column.dtype.kind in "iufM" and column.count():
        style = "" if column.dtype.kind == "M" else ".6g"
        parts.append(f"{column.min():{style}} to {column.max():{style}}")
    if column.hasnans:
        parts.append(f"{column.isna().sum()} missing")
    return ", ".join(parts)


def _model_rows(model: Model, version: int) -> list[Row]:
    return [
        ("file", "model", None, f"{model.command}, format {version}"),
        *(("input", item["name"], item["unit"], f"{item['low']:.6g} to {item['high']:.6g}") for item in model.inputs),
        *(("setting", name, None, json.dumps(value)) for name, value in model.settings.items()),
    ]
