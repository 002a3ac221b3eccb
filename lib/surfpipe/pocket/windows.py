"""Cutting impacts out of records that may be too long to hold.

Records come as a function that reads them in blocks. A first reading finds the impacts, and a second cuts them out.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from surfpipe.arrays import Array
from surfpipe.errors import DataError
from surfpipe.io.records import Record
from surfpipe.pocket.splitting import SIGNIFICANT, Impact, Survey
from surfpipe.pocket.traces import is_clipped

_KEPT_BYTES = 100 << 20
"""Records up to this size are read only once."""
Reader = Callable[[], Iterable[Record]]


@dataclass(frozen=True)
class Window:
    """One impact's samples, and each sensor's state in it."""

    record: Record
    loud: tuple[float, float]
    """From the onset until the signal fades [s]."""
    before: Array
    status: Array
    is_doubtful: bool
    """Whether this is a whole record in which nothing stood out, and so an impact only if it rings."""

    @property
    def time(self) -> Array:
        return self.record.time

    @property
    def values(self) -> Array:
        return self.record.values


def cut_windows(read: Reader, threshold: float | None, min_gap: float | None) -> Iterator[Window]:
    surveys, size = [], 0
    kept: list[Record] = []
    for _, blocks in groupby(_in_order(read()), lambda block: block.source):
        surveys.append(Survey())
        for block in blocks:
            surveys[-1].add(block)
            size += block.values.nbytes
            kept = [*kept, block] if size <= _KEPT_BYTES else []
    again = groupby(kept or _in_order(read()), lambda block: block.source)
    for survey, (_, blocks) in zip(surveys, again, strict=False):
        yield from _cut(blocks, survey, survey.impacts(threshold, min_gap))


def _in_order(blocks: Iterable[Record]) -> Iterator[Record]:
    """Without missing samples, or any that step back across the start of a block."""
    source, last = None, -np.inf
    for block in blocks:
        block = block.filled()
        if block.source == source and len(block.time):
            if last - block.time[0] > 0.2 * np.ptp(block.time):
                raise DataError(f"time starts again after {last:g} s; give each record its own file or `source`")
            block = block.between(np.nextafter(last, np.inf), None)
        if len(block.time) >= 4:
            source, last = block.source, block.time[-1]
            yield block


def _cut(blocks: Iterator[Record], survey: Survey, impacts: list[Impact]) -> Iterator[Window]:
    held: deque[tuple[int, Record]] = deque()
    reached = 0
    for impact in impacts:
        while reached < impact.end:
            block = next(blocks)
            held.append((reached, block))
            reached += len(block.time)
            while held and held[0][0] + len(held[0][1].time) <= impact.lead:
                held.popleft()
        parts = [(block, slice(max(impact.lead - first, 0), max(impact.end - first, 0))) for first, block in held]
        times, values = [block.time[rows] for block, rows in parts], [block.values[:, rows] for block, rows in parts]
        time, signals = (np.concatenate(each, axis=-1) if len(each) > 1 else each[0] for each in (times, values))
        yield _window(replace(held[0][1], time=time, values=signals), impact)


def _window(record: Record, impact: Impact) -> Window:
    onset, fade = impact.onset - impact.lead, impact.fade - impact.lead
    quiet, loud = record.values[:, : onset * 3 // 4], record.values[:, onset:fade]
    before = quiet.mean(axis=1, dtype=float) if quiet.shape[1] >= 8 else impact.rest.level
    departure = np.maximum(loud.max(axis=1) - before, before - loud.min(axis=1))
    # A sensor that reads as much as the rest is alive, even if it never fell quiet for its noise to be seen.
    floor = np.minimum(SIGNIFICANT * impact.rest.noise, 0.5 * np.quantile(departure, 0.75))
    is_dead = departure <= np.maximum(floor, 1e-6 * np.abs(before))
    status = [
        "dead" if dead else "clipped" if is_clipped(trace, level) else "ok"
        for dead, trace, level in zip(is_dead, loud, before, strict=True)
    ]
    return Window(record, (record.time[onset], record.time[fade - 1]), before, np.array(status), impact.is_doubtful)
