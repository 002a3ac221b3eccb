"""Finding the impacts in a record."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surfpipe.arrays import Array, runs
from surfpipe.io.records import Record

SIGNIFICANT = 7
"""Noise levels that a sensor must depart by. Gaussian noise does so once in 4 × 10¹¹ samples."""
_SEGMENTS = 32
_BLOCKS = 20_000


class Impact(NamedTuple):
    """Sample indexes: quiet from `lead`, rising at `onset`, loud until `fade`, alone until `end`."""

    lead: int
    onset: int
    fade: int
    end: int


class Rest(NamedTuple):
    """What each sensor reads when nothing happens."""

    level: Array
    noise: Array
    drift: Array
    """Its steady change over the whole record."""


@dataclass
class _Burst:
    start: int
    end: int
    peak: float
    longest_lobe: int


def find_rest(values: Array) -> Rest:
    count = min(_SEGMENTS, max(values.shape[1] // 16, 1))
    length = values.shape[1] // count
    segments = values[:, : count * length].reshape(len(values), count, length)[:, :, :: max(length // 199, 1)]
    means, spreads = segments.mean(axis=2, dtype=float), segments.std(axis=2, dtype=float)
    noise = np.quantile(spreads, 0.1, axis=1, method="lower")
    starts_quiet = spreads[:, 0] <= np.maximum(3 * noise, 0.02 * spreads.max(axis=1))
    level = np.where(starts_quiet, means[:, 0], np.median(means, axis=1))
    drift = count * np.median(np.diff(means, axis=1), axis=1) if count > 1 else np.zeros(len(values))
    return Rest(level, noise, np.abs(drift))


def find_impacts(record: Record, rest: Rest, threshold: float | None, min_gap: float | None) -> list[Impact]:
    """The impacts that depart from rest by `threshold`, by default a tenth of the largest."""
    block = min(max(len(record.time) // _BLOCKS, 1), 32)
    activity, floor = _activity(record.values, rest, block)
    default = max(0.1 * activity.max(), floor)
    threshold = default if threshold is None else threshold
    edges = record.time[np.minimum(np.arange(len(activity) + 1) * block, len(record.time) - 1)]
    bursts: list[_Burst] = []
    for start, end in zip(*runs(activity > min(threshold, default) / 2), strict=True):
        lobe = _Burst(start, end, activity[start:end].max(), end - start)
        last = bursts[-1] if bursts else None
        if last and (_continues(last, lobe, activity) if min_gap is None else edges[start] - edges[last.end] < min_gap):
            bursts[-1] = _Burst(last.start, end, max(last.peak, lobe.peak), max(last.longest_lobe, end - start))
        else:
            bursts.append(lobe)
    spans = [(burst.start * block, burst.end * block) for burst in bursts if burst.peak > threshold]
    leads = [0, *((fade + onset) // 2 for (_, fade), (onset, _) in itertools.pairwise(spans))]
    ends = [*(onset for onset, _ in spans[1:]), len(record.time)]
    return [
        Impact(lead, onset, min(fade, end), end) for lead, (onset, fade), end in zip(leads, spans, ends, strict=False)
    ]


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


def _activity(values: Array, rest: Rest, block: int) -> tuple[Array, float]:
    """The wall's departure from rest in each block of samples, and the least departure that means anything."""
    # A glitch lasts one sample or hits one sensor; an impact on a dense array hits several.
    witnesses = 1 if len(values) < 8 else 2 + len(values) // 40
    starts = np.arange(0, values.shape[1], block)
    departures = np.empty((len(values), len(starts)))
    for departure, channel, level in zip(departures, values, rest.level, strict=True):
        distance = np.abs(channel - channel.dtype.type(level))
        if witnesses == 1:
            distance = _without_glitches(distance)
        departure[:] = np.maximum.reduceat(distance, starts)
    floors = np.maximum(SIGNIFICANT * rest.noise, 1e-6 * np.abs(rest.level))
    responds = departures.max(axis=1) > floors + rest.drift
    if responds.sum() < witnesses:
        return np.zeros(len(starts)), 0
    activity = np.partition(departures[responds], -witnesses, axis=0)[-witnesses]
    return activity, 1.4 * float(np.median(floors[responds]))
