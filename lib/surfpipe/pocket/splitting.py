"""Finding the impacts in a record."""

from bisect import bisect
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surfpipe.arrays import Array, runs
from surfpipe.io.records import Record
from surfpipe.pocket.hum import QUIET_S

SIGNIFICANT = 7
"""Noise levels that a sensor must depart by. Gaussian noise does so once in 4 × 10¹¹ samples."""
_SEGMENTS = 32
_CELLS = 1500


class Rest(NamedTuple):
    """What each sensor reads when nothing happens."""

    level: Array
    noise: Array
    drift: Array
    """Its steady change over the whole record."""


class Impact(NamedTuple):
    """Sample numbers: quiet from `lead`, rising at `onset`, loud until `fade`, and settling until `end`."""

    lead: int
    onset: int
    fade: int
    end: int
    rest: Rest
    is_doubtful: bool = False


@dataclass
class _Burst:
    start: int
    end: int
    peak: float
    longest_lobe: int


def find_rest(values: Array) -> Rest:
    count = min(_SEGMENTS, max(values.shape[1] // 16, 1))
    length = values.shape[1] // count
    segments = values[:, : count * length].reshape(len(values), count, length)[:, :, :: max(length // 149, 1)]
    means, spreads = segments.mean(axis=2, dtype=float), segments.std(axis=2, dtype=float)
    noise = np.quantile(spreads, 0.1, axis=1, method="lower")
    # Light damping can fill all of a record but its first moments.
    first = values[:, : max(length // 2, 16)].std(axis=1, dtype=float)
    noise = np.where((first > 0) & (10 * first < noise), 2 * first, noise)
    starts_quiet = spreads[:, 0] <= np.maximum(3 * noise, 0.02 * spreads.max(axis=1))
    level = np.where(starts_quiet, means[:, 0], np.median(means, axis=1))
    drift = count * np.median(np.diff(means, axis=1), axis=1) if count > 1 else np.zeros(len(values))
    return Rest(level, noise, np.abs(drift))


class Survey:
    """How active the wall is along a record, gathered a block of the record at a time."""

    def __init__(self) -> None:
        self.rests: list[Rest] = []
        self._ends = [0]
        self._activity: list[Array] = []
        self._cells: list[Array] = []
        """The first sample and the time of each cell, which has one value of activity."""
        self._floors: list[float] = []
        self._cell_size = 0
        self._decays = False

    def add(self, block: Record) -> None:
        count, rest = len(block.time), find_rest(block.values)
        if self.rests:  # A block that is loud throughout overstates the noise.
            rest = rest._replace(noise=np.minimum(rest.noise, 2 * self.rests[-1].noise + 0.1 * rest.noise))
        self._cell_size = self._cell_size or min(max(count // _CELLS, 1), 32)
        activity, floor = _activity(block.values, rest, self._cell_size)
        self._activity.append(activity)
        self._floors += [floor] * bool(floor)
        self._cells.append(
            np.array([self._ends[-1] + np.arange(0, count, self._cell_size), block.time[:: self._cell_size]])
        )
        if not self.rests and not floor:
            early, late = (part.std(axis=1).sum() for part in np.array_split(block.values, 2, axis=1))
            self._decays = late < 0.95 * early
        self.rests.append(rest)
        self._ends.append(self._ends[-1] + count)

    def impacts(self, threshold: float | None, min_gap: float | None) -> list[Impact]:
        """Those that depart from rest by `threshold`, by default a tenth of the largest."""
        activity, cells, total = np.concatenate(self._activity), np.hstack(self._cells), self._ends[-1]
        samples, times = np.append(cells[0], total).astype(int), np.append(cells[1], cells[1, -1])
        default = max(0.1 * activity.max(), np.median(self._floors or [0]))
        bursts = _bursts(activity, times, min(threshold or default, default) / 2, min_gap)
        spans = [(burst.start, burst.end) for burst in bursts if burst.peak > (threshold or default)]
        if not spans and self._decays and threshold is None:
            # A record that rings from end to end has no quiet to stand out from. Unlike hum, it decays.
            return [Impact(0, 0, self._ends[1] // 2 + 1, self._ends[1], self.rests[0], is_doubtful=True)]
        impacts = []
        for index, (start, stop) in enumerate(spans):
            onset, fade = samples[[start, stop]]
            lead = min(2 * onset - fade, samples[np.searchsorted(times, times[start] - QUIET_S)], onset - 16)
            earliest = (samples[spans[index - 1][1]] + onset) // 2 if index else 0
            latest = samples[spans[index + 1][0]] if index + 1 < len(spans) else total
            rest = self.rests[bisect(self._ends, onset) - 1]
            impacts.append(Impact(max(lead, earliest), onset, fade, min(fade + 8 * (fade - onset) + 64, latest), rest))
        return impacts


def _bursts(activity: Array, times: Array, level: float, min_gap: float | None) -> list[_Burst]:
    bursts: list[_Burst] = []
    for start, end in zip(*runs(activity > level), strict=True):
        lobe, last = _Burst(start, end, activity[start:end].max(), end - start), bursts[-1] if bursts else None
        if last and (_continues(last, lobe, activity) if min_gap is None else times[start] - times[last.end] < min_gap):
            bursts[-1] = _Burst(last.start, end, max(last.peak, lobe.peak), max(last.longest_lobe, end - start))
        else:
            bursts.append(lobe)
    return bursts


def _continues(burst: _Burst, lobe: _Burst, activity: Array) -> bool:
    """Whether `lobe` belongs to `burst`: ringing and splashes pause for less time than they last."""
    rise = np.argmax(activity[lobe.start : lobe.end] > lobe.peak / 2) + 1
    lately = activity[max(lobe.start - burst.longest_lobe // 4 - 1, 0) : lobe.start].max()
    is_new_blow = rise < burst.longest_lobe / 20 and lobe.peak > max(5 * lately, burst.peak / 4)
    return lobe.start - burst.end <= max(burst.longest_lobe, lobe.longest_lobe, 2) and not is_new_blow


def _without_glitches(distance: Array) -> Array:
    """Lone samples that tower over all their neighbours, brought down to them."""
    padded, beside = np.pad(distance, 6), np.zeros_like(distance)
    for shift in (*range(6), *range(7, 13)):
        np.maximum(beside, padded[shift : shift + len(distance)], out=beside)
    return np.where(distance > 4 * beside, beside, distance)


def _activity(values: Array, rest: Rest, cell_size: int) -> tuple[Array, float]:
    """The wall's departure from rest in each cell of samples, and the least departure that means anything."""
    # A glitch lasts one sample or hits one sensor; an impact on a dense array hits several.
    witnesses = 1 if len(values) < 8 else 2 + len(values) // 40
    starts = np.arange(0, values.shape[1], cell_size)
    departures = np.empty((len(values), len(starts)))
    for departure, channel, level in zip(departures, values, rest.level, strict=True):
        distance = np.subtract(channel, level, dtype=channel.dtype)
        distance = _without_glitches(np.abs(distance)) if witnesses == 1 else np.abs(distance, out=distance)
        departure[:] = np.maximum.reduceat(distance, starts)
    floors = np.maximum(SIGNIFICANT * rest.noise, 1e-6 * np.abs(rest.level))
    responds = departures.max(axis=1) > floors + rest.drift
    if responds.sum() < witnesses:
        return np.zeros(len(starts)), 0
    activity = np.partition(departures[responds], -witnesses, axis=0)[-witnesses]
    return activity, 1.4 * float(np.median(floors[responds])) + 1e-300
