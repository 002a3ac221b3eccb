"""Waves, water levels and weather: standard names, SI units, and one time axis."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from surfpipe.arrays import Array
from surfpipe.errors import DataError, about, listing
from surfpipe.io import columns
from surfpipe.overtopping.clock import times_of, to_seconds, usual_step
from surfpipe.quantities import identify, slug
from surfpipe.units import split_header

_NOT_FORCING = re.compile(
    r"(time|date|start|end|xp|yp|lat|lon|latitude|longitude|station|id|index|column|frame|score|quality|event|storm"
    r"|observed|overtop[a-z]*|severity|duration|count|label|flood[a-z]*)(_|$)"
)
_COOPS = {"predicted": "tide", "verified": "water_level", "preliminary": "water_level"}


def standard_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """The forcing in `frame`: known quantities in SI under their standard names, and other numbers as they are."""
    found: dict[str, pd.Series] = {}
    for header in sorted(frame, key=lambda header: slug(header).startswith("preliminary")):
        stem, unit = split_header(header)
        if _NOT_FORCING.match(slug(stem)) or not columns.is_numeric(frame[header]):
            continue
        is_gauge = bool(unit) and slug(stem) in _COOPS
        name, values = _standard(frame[header], f"{_COOPS[slug(stem)]} [{unit}]" if is_gauge else header)
        if name not in found or header == name:
            found[name] = values
        elif is_gauge:  # Verified levels come months after preliminary ones.
            found[name] = found[name].fillna(values)
        else:
            found[slug(header)] = values
    return pd.DataFrame(found, index=frame.index)


def _standard(column: pd.Series, header: str) -> tuple[str, pd.Series]:
    match = identify(header)
    if match and match.quantity.name not in ("time_s", "x_m", "z_m"):
        try:
            return match.name, columns.measure(column, match.quantity, match.unit)
        except DataError:
            if not match.tag:
                raise  # With a tag, as in pres_change, it may be another quantity after all.
    return slug(header), columns.numbers(column).astype(float)


def read_forcing(frame: pd.DataFrame) -> pd.DataFrame:
    """`time` and the standard columns."""
    table = standard_columns(frame)
    if len(frame) and not len(table.columns):
        raise DataError(f"no forcing among {listing(frame)}")
    return pd.concat([times_of(frame).rename("time"), table], axis=1)


def is_direction(name: str) -> bool:
    return bool(re.search(r"(^|_)(dir|direction|heading|bearing)(_|$)", name))


def coarsest_step(tables: Mapping[str, pd.DataFrame]) -> int | None:
    return max(filter(None, (usual_step(to_seconds(table["time"])) for table in tables.values())), default=None)


def on_bins(tables: Mapping[str, pd.DataFrame], edges: Array) -> pd.DataFrame:
    """Forcing tables, keyed by source, as one row a bin.

    Tables of different times continue a column. If two give one quantity for the same times, the second's column
    is named after its source.
    """
    joined: dict[str, pd.Series] = {}
    for source, table in tables.items():
        with about(source):
            binned = _on_bins(table, edges)
        for name, column in binned.dropna(axis=1, how="all").items():
            earlier = joined.get(name, column * np.nan)
            if 2 * (column.notna() & earlier.notna()).sum() > min(column.count(), earlier.count()):
                joined[f"{name}_{slug(Path(source).stem)}"] = column
            else:
                joined[name] = column.fillna(earlier)
    return pd.DataFrame(joined, index=range(len(edges) - 1))


def _on_bins(table: pd.DataFrame, edges: Array) -> pd.DataFrame:
    """Each bin's mean. Forcing that is coarser than the bins is interpolated, but never across a gap."""
    table = table.sort_values("time") if not table["time"].is_monotonic_increasing else table
    seconds, step, count = to_seconds(table["time"]), edges[1] - edges[0], len(edges) - 1
    bins = ((seconds - edges[0]) // step).clip(-1, count) + 1  # With one more at each end, for what lies outside
    own_step = usual_step(seconds[:10_000]) or 0
    binned = {}
    for name, column in table.drop(columns="time").items():
        known = column.notna().to_numpy()
        values = column.to_numpy()[known]
        parts = [np.sin(np.radians(values)), np.cos(np.radians(values))] if is_direction(name) else [values]
        counts = np.bincount(bins[known], minlength=count + 2)[1:-1]
        means = [np.bincount(bins[known], part, count + 2)[1:-1] / np.where(counts, counts, np.nan) for part in parts]
        if own_step > step and known.any():
            after = np.searchsorted(seconds[known], edges[:-1])
            is_bridged = (counts == 0) & (np.r_[np.inf, np.diff(seconds[known]), np.inf][after] <= 1.5 * own_step)
            for mean, part in zip(means, parts, strict=True):
                mean[is_bridged] = np.interp(edges[:-1][is_bridged], seconds[known], part)
        binned[name] = np.degrees(np.arctan2(*means)).round(8) % 360 if is_direction(name) else means[0]
    return pd.DataFrame(binned)
