"""Timestamps as people write them, and their zones."""

import re
import warnings
from datetime import tzinfo

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from surfpipe.errors import DataError
from surfpipe.quantities import slug
from surfpipe.units import split_header

_CLOCKS = ("time", "datetime", "date_time", "timestamp", "valid_time", "date")
_LONGEST_S = 100 * 366 * 86400
_OFFSET = r"\d:\d\d(?::\d\d)?(?:\.\d+)?\s*(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_DAY_AND_MONTH = r"^(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d\d)(?!\d)"


def parse_times(column: pd.Series, tz: str | None = None, date_format: str | None = None) -> pd.Series:
    """A column as timestamps. Times without a zone take `tz`, if it is given."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return localize(column, tz)
    if date_format == "%s":
        return pd.to_datetime(pd.to_numeric(column, errors="coerce"), unit="s", utc=True)
    text = column.astype("str").str.strip()
    zoned = text.str.contains(_OFFSET)
    if zoned.any() and not zoned[text.notna()].all():
        if tz is None:
            raise DataError(f"column {column.name}: some times have a zone and some don't; give --tz")
        parts = (parse_times(text[rows], tz, date_format).dt.tz_convert("UTC") for rows in (zoned, ~zoned))
        return pd.concat(parts).reindex(column.index)
    try:
        times = pd.to_datetime(text, format=date_format or "ISO8601", utc=zoned.any(), errors="coerce")
        if date_format is None and (times.isna() & text.notna()).any():
            times = _guess(text, utc=zoned.any())
    except DataError:
        raise
    except (ValueError, OverflowError) as error:
        raise DataError(
            f"column {column.name}: unclear times or zones ({error}); check them and --date-format"
        ) from error
    unread = text[times.isna() & text.notna()]
    if len(unread):
        raise DataError(
            f"column {column.name}, row {unread.index[0] + 1}: {unread.iloc[0]!r} is not a date and time; "
            "correct it or give --date-format"
        )
    return localize(times, tz)


def _guess(text: pd.Series, utc: bool) -> pd.Series:
    """Parse dates that aren't ISO 8601, if the column itself shows which number is the day."""
    day, month, _ = (part.astype(float) for _, part in text.str.extract(_DAY_AND_MONTH).items())
    if (day.notna() & (day != month)).any() and (day > 12).any() == (month > 12).any():
        raise DataError(
            f"column {text.name}: {text[day.notna() & (day != month)].iloc[0]!r} could be day-first or "
            "month-first; give --date-format, such as '%d/%m/%Y %H:%M'"
        )
    dayfirst = bool((day > 12).any())
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        layout = guess_datetime_format(text.dropna().iloc[0], dayfirst=dayfirst)
        times = pd.to_datetime(text, format=layout or "ISO8601", utc=utc, errors="coerce")
        # A clock time alone would silently become today's.
        dated = text.where(text.str.contains(r"\d[/.-]\d+[/.-]\d|[A-Za-z]{3}.*\d{2}"))
        if (times.isna() & dated.notna()).any():
            return pd.to_datetime(dated, format="mixed", dayfirst=dayfirst, utc=utc, errors="coerce")
    return times


def localize(times: pd.Series, tz: str | None) -> pd.Series:
    """Give `tz` to times that have no zone. Row order settles an hour that the clock repeats."""
    if tz is None or times.dt.tz is not None:
        return times
    try:
        return times.dt.tz_localize(tz, ambiguous="infer")
    except ValueError as error:
        raise DataError(
            f"column {times.name}: a time falls in a daylight-saving change in {tz} ({error}); "
            "write its UTC offset, or give --tz a fixed one such as +01:00"
        ) from error


def parse_time(text: str, tz: str | None = None) -> pd.Timestamp:
    try:
        return parse_times(pd.Series([text]), tz).iloc[0]
    except DataError as error:
        raise DataError(f"{text!r} is not a clear time; write it like 2024-10-20T06:00") from error


def after(origin: pd.Timestamp | pd.Series, seconds: pd.Series) -> pd.Series:
    """The clock times of seconds that count from `origin`."""
    if (seconds.abs() > _LONGEST_S).any():
        raise DataError(f"column {seconds.name}: {seconds.abs().max():g} s from the origin is more than a century")
    return origin + pd.to_timedelta(seconds, unit="s")


def on_axis(moment: pd.Timestamp, zone: tzinfo | None) -> pd.Timestamp:
    """`moment` as comparable with a table's times in `zone`. Without a zone of its own, it is read in theirs."""
    if moment.tz is None:
        return moment.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    if zone is None:
        raise DataError(f"{moment} has a zone and the table's times have none; give theirs with --tz")
    return moment


def _plain_headers(frame: pd.DataFrame) -> dict[str, str]:
    return {
        re.sub("_(utc|gmt)$", "", slug(split_header(header)[0])): header
        for header in sorted(frame, key=len, reverse=True)
    }


def clock_column(frame: pd.DataFrame) -> str | None:
    """The header that most likely holds each row's time."""
    headers = _plain_headers(frame)
    return next((headers[name] for name in _CLOCKS if name in headers), None)


def settle_times(frame: pd.DataFrame, tz: str | None, date_format: str | None) -> pd.DataFrame:
    """Turn a table's columns of times into timestamps, joining a date column to a time of day.

    Without `tz` or `date_format`, text that doesn't parse stays text: it is an error only for a verb that
    needs it.
    """
    headers = _plain_headers(frame)
    for name in (*_CLOCKS, "start", "end", "start_time", "end_time", "issued"):
        header = headers.get(name, "")
        if header not in frame or (pd.api.types.is_numeric_dtype(frame[header]) and not date_format):
            continue
        column, rest = frame[header], frame
        if name == "time" and "date" in headers and "".join(map(str, column.iloc[:1])).find(":") in (1, 2):
            column = (frame[headers["date"]].astype("str") + " " + column.astype("str")).rename(header)
            rest = frame.drop(columns=headers["date"])
        try:
            zone = "UTC" if re.search(r"(^|_)(utc|gmt)$", slug(header)) else tz
            frame = rest.assign(**{header: parse_times(column, zone, date_format)})
        except DataError:
            if tz or date_format:
                raise
            frame = rest.assign(**{header: column})
    return frame
