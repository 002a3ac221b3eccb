"""What a user can say about a file that the file doesn't say itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    decimal: str | None = None
    missing: tuple[float, ...] = ()
    """Numbers that stand for a missing value."""
    names: tuple[str, ...] = ()
    """Column names, in place of the file's own or where it has none."""
    renames: tuple[tuple[str, str], ...] = ()
    """Pairs of a name and the column, with or without `[unit]`, that holds it."""
    tz: str | None = None
    """The zone of times that have none."""
    date_format: str | None = None
    origin: str | None = None
    """The clock time of a record's zero."""
    points: tuple[str, ...] = ()
    """Names for the points of a wave model's output."""
    table: str | None = None
    """Which sheet, group or field to read of a file that has several."""
    channels: tuple[str, ...] = ()
    """Patterns that the channels of the wanted group match."""
    is_rereading: bool = False
    """Whether any warnings have been given already."""
    at: tuple[float, float] | None = None
    """The latitude and longitude to take from a grid."""


DEFAULTS = ReadOptions()
