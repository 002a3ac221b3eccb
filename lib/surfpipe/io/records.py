"""Records: channels sampled along one time axis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from surfpipe.arrays import Array
from surfpipe.errors import DataError, listing
from surfpipe.io import columns
from surfpipe.io.times import clock_column, parse_times
from surfpipe.units import split_header


@dataclass(frozen=True)
class Record:
    source: str
    time: Array
    """Seconds, strictly increasing."""
    values: Array
    """One row a channel, with NaN for a missing sample."""
    names: list[str]
    units: list[str | None]

    def between(self, start: float | None, end: float | None) -> Self:
        first = 0 if start is None else np.searchsorted(self.time, start)
        last = len(self.time) if end is None else np.searchsorted(self.time, end, "right")
        return replace(self, time=self.time[first:last], values=self.values[:, first:last])

    def regular(self) -> Self:
        """The same record at equal steps, interpolated where samples are missing or uneven."""
        grid = np.linspace(self.time[0], self.time[-1], len(self.time))
        # Times stored as float32 jitter although the samples don't.
        jitter = max(0.05 * (grid[1] - grid[0]), 2e-7 * np.abs(grid).max())
        is_even = np.abs(self.time - grid).max() <= jitter
        if not is_even:
            count = round((grid[-1] - grid[0]) / np.median(np.diff(self.time))) + 1
            grid = np.linspace(grid[0], grid[-1], min(count, 8 * len(grid)))
        values = self.values
        if not is_even or np.isnan(values.sum()):
            values = np.stack([_interpolate(grid, self.time, channel) for channel in values])
        return replace(self, time=grid, values=values)

    @property
    def rate(self) -> float:
        """The mean sampling rate [Hz]."""
        return float((len(self.time) - 1) / (self.time[-1] - self.time[0]))

    def longest_gap(self) -> tuple[float, float]:
        """The start and length [s] of the longest time without a sample on a channel that has any."""
        gaps = [(0.0, 0.0)]
        missing = np.isnan(self.values)
        for known in ~missing[missing.any(axis=1) & ~missing.all(axis=1)] if missing.any() else [slice(None)]:
            time = np.r_[self.time[0], self.time[known], self.time[-1]]
            gaps.append((float(time[np.diff(time).argmax()]), float(np.diff(time).max())))
        return max(gaps, key=lambda gap: gap[1])


def _interpolate(grid: Array, time: Array, channel: Array) -> Array:
    known = ~np.isnan(channel)
    return np.interp(grid, time[known], channel[known]) if known.any() else np.zeros(len(grid))


def by_source(frame: pd.DataFrame, name: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """A table's records: one for each value of its `source` column, or else the whole, called `name`."""
    header = columns.find(frame, "source")
    if header is None:
        yield name, frame
    elif len(frame) and frame[header].nunique(dropna=False) == 1:
        yield str(frame[header].iloc[0]), frame.drop(columns=header)
    else:
        for source, rows in frame.groupby(header, sort=False, dropna=False):
            yield str(source), rows.drop(columns=header).dropna(axis=1, how="all")


def channels_of(frame: pd.DataFrame, patterns: Sequence[str] = ()) -> list[str]:
    """The headers that `patterns` pick, or all that hold numbers. Time is never one of them."""
    headers = [
        header for header in frame if header not in (columns.find(frame, "time_s"), clock_column(frame))
    ]
    if patterns:
        return columns.matching(headers, patterns)
    # A row number saved with the table measures nothing.
    return [
        header
        for header in headers
        if columns.is_numeric(frame[header])
        and not (
            len(frame) > 2 and frame[header].dtype.kind == "i" and frame[header].diff().iloc[1:].eq(1).all()
        )
    ]


def to_record(frame: pd.DataFrame, source: str, channels: Sequence[str], rate: float | None = None) -> Record:
    """The record in a table. Rows are put in order of time, and rows of the same time are averaged."""
    if not channels:
        raise DataError(f"no channel of numbers among {listing(frame)}")
    time = np.arange(len(frame)) / rate if rate else _seconds(frame)
    chosen = frame[list(channels)]
    is_plain = all(dtype in (np.float32, np.float64) for dtype in chosen.dtypes)
    if not is_plain or not np.isfinite(np.nansum(values := chosen.to_numpy().T)):
        values = np.stack([columns.numbers(chosen[header]).to_numpy() for header in channels])
    if (np.diff(time) <= 0).any():
        span = np.ptp(time)
        if span == 0 or np.diff(time).min() < -0.2 * span:
            row = frame.index[np.diff(time).argmin() + 1] + 1
            raise DataError(f"row {row}: time starts again; give each record its own file or `source`")
        merged = pd.DataFrame(values.T).groupby(time).mean()
        time, values = merged.index.to_numpy(), merged.to_numpy().T
    headers = [split_header(header) for header in channels]
    return Record(source, time, values, [name for name, _ in headers], [unit for _, unit in headers])


def _seconds(frame: pd.DataFrame) -> Array:
    header = columns.find(frame, "time_s") or clock_column(frame)
    if header is None:
        raise DataError(f"no time column among {listing(frame)}; give --rate HZ, or --col time_s=COLUMN")
    column = frame[header]
    if column.dtype.kind == "m":
        seconds = column.dt.total_seconds()
    elif columns.is_numeric(column) or column.empty:
        seconds = columns.take(frame, header)
    else:
        times = parse_times(column)
        seconds = (times - times.min()).dt.total_seconds()
    columns.refuse(column, seconds.isna(), "is not a time; fill it in or remove the row")
    return seconds.to_numpy(float)
