"""Which columns of a table are a wall's sensors."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from surfpipe.errors import DataError, listing
from surfpipe.io.records import Record, by_source, channels_of, to_record
from surfpipe.units import split_header


def wall_records(
    frame: pd.DataFrame, name: str, patterns: Sequence[str] = (), rate: float | None = None
) -> Iterator[Record]:
    """The table's records. Without `patterns`, its channels must all measure one thing."""
    for source, rows in by_source(frame, name, rate):
        channels = channels_of(rows, patterns)
        # Sensors share a unit or, where there is none, a name that only a number tells apart.
        kinds = {(unit or re.sub(r"\d.*", "", stem)).casefold() for stem, unit in map(split_header, channels)}
        if len(kinds) > 1 and not patterns:
            raise DataError(f"{listing(channels)} seem to measure different things; pick sensors with --channels")
        yield to_record(rows, source, channels, rate)
