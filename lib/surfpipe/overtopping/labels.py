"""Overtopping labels: which seconds are known to be wet, known to be dry, or unusable."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Self

import pandas as pd

from surfpipe.errors import DataError, listing
from surfpipe.io import columns
from surfpipe.io.times import clock_column
from surfpipe.overtopping.clock import times_of, to_seconds
from surfpipe.overtopping.forcing import standard_columns
from surfpipe.overtopping.spans import Spans
from surfpipe.quantities import unit_of

_INTERVAL_NAMES = (("start", "end"), ("start", "stop"), ("start_time", "end_time"), ("start_s", "end_s"))


@dataclass(frozen=True)
class Labels:
    wet: Spans
    observed: Spans
    listed: Spans
    """Observed, or marked as unusable."""
    zone: tzinfo | None
    are_intervals: bool
    forcing: pd.DataFrame
    """`time` and any forcing that stood beside the labels."""

    @classmethod
    def read(cls, frame: pd.DataFrame, origin: pd.Timestamp | None = None) -> Self:
        """From a table of seconds or of intervals. A second that is listed as both wet and dry is wet."""
        pairs = ([columns.find(frame, name) for name in names] for names in _INTERVAL_NAMES)
        first, last = next((pair for pair in pairs if all(pair)), (None, None))
        if first and last:
            if (kind := columns.find(frame, "behavior")) and frame[kind].nunique() > 1:
                raise DataError(f"column {kind} has {listing(frame[kind].unique())}; keep only the overtopping rows")
            begins, finishes = _times(frame, first, origin), _times(frame, last, origin)
            if (begins.dt.tz is None) != (finishes.dt.tz is None):
                raise DataError(f"only one of {first} and {last} has a zone; give the other's with --tz")
            columns.refuse(frame[last], finishes < begins, "is before the interval's start")
            starts = to_seconds(begins)
            ends = to_seconds(finishes - pd.Timedelta(1, "us")).clip(starts) + 1
            has_values = columns.find(frame, "overtopping")
            state = (
                columns.take(frame, "overtopping", "bool") if has_values else pd.Series(True, frame.index, "boolean")
            )
        elif header := clock_column(frame) or columns.find(frame, "time_s"):
            begins = _times(frame, header, origin)
            starts = to_seconds(begins)
            ends, state = starts + 1, columns.take(frame, "overtopping", "bool")
        else:
            raise DataError(f"labels need time and overtopping, or start and end, not {listing(frame)}; use --col")
        wet, observed = state.to_numpy(bool, na_value=False), state.notna().to_numpy()
        forcing = standard_columns(frame.drop(columns=[first, last], errors="ignore"))
        if first:  # Beside intervals, unknown numbers describe the event, not the sea.
            forcing = forcing[[name for name in forcing if unit_of(name)]]
        return cls(
            Spans.of(starts[wet], ends[wet]),
            Spans.of(starts[observed], ends[observed]),
            Spans.of(starts, ends),
            begins.dt.tz,
            bool(first),
            forcing.assign(time=begins),
        )


def _times(frame: pd.DataFrame, header: str, origin: pd.Timestamp | None) -> pd.Series:
    column = frame[header]
    if not columns.is_numeric(column) or column.empty:
        return times_of(frame, header)
    if origin is None:
        raise DataError(f"column {header} counts seconds; give the clock time of its zero with --origin")
    columns.refuse(column, column.isna(), "is not a time; fill it in or remove the row")
    return origin + pd.to_timedelta(columns.take(frame, header), unit="s")
