"""Which pixels are foam, and which of those have just turned bright.

Each pixel remembers four levels, in 128ths of a grey level: the background, the last second's mean and peak, and
the last instant.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surfpipe.arrays import Array
from surfpipe.foam.clusters import FIRST, KIND, LAST, ROW
from surfpipe.jit import kernel

OLD, FRESH = 1, 2
_UNIT = 128
_RECENT_S, _INSTANT_S, _LIGHT_S = 1.0, 0.08, 30.0
_BACKGROUND_RISE, _BACKGROUND_FALL = 0.6, 1.8
"""Grey levels a second. Their ratio makes the background a pixel's lower quartile, which foam seldom reaches."""
_FRESH_SHARE = 0.35
"""How much of its height above the background a fresh pixel has gained lately."""
_FADED_PARTS = 6
"""A pixel that is below its peak by one such part of its height has become the roller's trail."""
_KEPT_PARTS = 6
"""Fresh foam keeps at least one such part of its gain for a moment. Glint on old foam keeps none."""
_SAMPLED_PIXELS = 4000
_BESIDE, _SATURATED = 6, 235


class Thresholds(NamedTuple):
    """In grey levels."""

    foam: float
    """The step above the background that makes foam."""
    white_step: float
    """The step that makes it white enough to be breaking."""
    white_level: float
    """The level that does so too, where breaking is so common that the background is pale."""


class Looks(NamedTuple):
    """One value a cluster. Levels are in thresholds."""

    area: Array
    contrast: Array
    """Its mean level over the background to either side of it."""
    rise: Array
    """Its mean level over that of the last second."""
    brightening: Array
    """The share of its brightness that it is gaining now [1/s]."""
    lead: Array
    """The share by which it outshines the old foam around it."""


def _sample(picture: Array) -> Array:
    step = max(int(np.sqrt(picture.size / _SAMPLED_PIXELS)), 1)
    return picture[::step, ::step].astype(np.float32) + 1


def lower_quartile(pictures: Sequence[Array]) -> Array:
    lowest = [np.full_like(pictures[0], 255) for _ in range(len(pictures) // 5 + 1)]
    for picture in pictures:
        for rank, held in enumerate(lowest):
            lowest[rank], picture = np.minimum(held, picture), np.maximum(held, picture)
    return lowest[-1]


def find_thresholds(pictures: Sequence[Array], background: Array, view: Array) -> Thresholds:
    """From the brightest foam in `pictures`, staying clear of the waves' own texture."""
    step = max(int(np.sqrt(view.sum() / 50_000)), 1)
    seen = view[::step, ::step] > 0
    base = background[::step, ::step][seen] + 1.0
    levels = np.array([picture[::step, ::step][seen] for picture in pictures]) + 1.0
    excess = levels / np.median(levels / base, axis=1, keepdims=True) - base
    # Foam only brightens, so what lies below a pixel's median is texture.
    texture = np.quantile(np.median(excess, axis=0) - np.quantile(excess, 0.16, axis=0), 0.75)
    brightest = float(np.quantile(excess, 0.9995))
    foam = float(np.clip(max(brightest / 3, 6 * texture), 20, 80))
    whitest = np.quantile(levels[excess > foam], 0.99) if brightest > 2 * foam else 255
    return Thresholds(foam, max(0.6 * brightest, foam), float(whitest - foam / 3))


class Brightness:
    def __init__(self, opening: Sequence[Array], view: Array) -> None:
        """`opening` samples the first seconds of footage, and `view` is 1 where to look."""
        background = lower_quartile(opening)
        self.thresholds = find_thresholds(opening, background, view)
        self._view, self._kinds = view, np.zeros_like(view)
        self._light = np.median([_sample(picture) for picture in opening], axis=0)
        self._gain = self._light_gain(opening[0], 0)
        first = np.minimum(opening[0] * np.float32(self._gain), 255 * _UNIT)
        self._background = background.astype(np.int16) * _UNIT
        self._recent, self._peak, self._instant = (first.astype(np.int16) for _ in range(3))

    def _light_gain(self, picture: Array, step: float) -> int:
        """The factor, in 128ths, that undoes a change of light or exposure."""
        sample = _sample(picture)
        gain = np.median(self._light / sample)
        self._light += (sample - self._light) * -np.expm1(-step / _LIGHT_S)
        return round(_UNIT * float(np.clip(gain, 0.25, 4)))

    def classify(self, picture: Array, later: Array, step: float) -> Array:
        """0, `OLD` or `FRESH` for each pixel of a frame that comes `step` seconds after the last.

        Foam lingers, so what has gone in the `later` picture was glint.
        """
        self._gain = self._light_gain(picture, step)
        share = round(-4096 * np.expm1(-step / _RECENT_S))
        rise, fall = (max(round(_UNIT * rate * min(step, 5)), 1) for rate in (_BACKGROUND_RISE, _BACKGROUND_FALL))
        steps = tuple(round(_UNIT * threshold) for threshold in self.thresholds)
        memories = self._background.reshape(-1), self._recent.reshape(-1), self._peak.reshape(-1)
        flat = picture.reshape(-1), later.reshape(-1), self._view.reshape(-1), self._kinds.reshape(-1)
        _classify(*flat, *memories, self._gain, steps, (rise, fall), share)
        return self._kinds

    def measure(self, picture: Array, step: float, runs: Array, bounds: Array) -> Looks:
        """How each cluster looks. This ends the frame that `classify` began."""
        area, level, height, rise, gained, contrast = _totals(
            picture, self._gain, self._background, self._recent, self._instant, runs, bounds
        )
        share = -np.expm1(-step / _INSTANT_S)
        _follow(picture.reshape(-1), self._gain, self._instant.reshape(-1), round(4096 * share))
        lag = step / share if step else np.inf  # How far the last instant trails a steady rise
        unit = area * self.thresholds.foam * _UNIT
        # `classify` has already moved the recent level towards this frame.
        rise /= max(np.exp(-step / _RECENT_S), 0.1)
        height = np.maximum(height, 1)
        lead = 1 - _foam_around(picture, self._gain, self._background, self._kinds, runs, bounds) * area / height
        lead[level > _SATURATED * _UNIT * area] = 1  # The camera cannot show what is brighter.
        return Looks(area, contrast / unit, rise / unit, gained / height / lag, lead)


@kernel
def _classify(
    picture: Array,
    later: Array,
    view: Array,
    kinds: Array,
    background: Array,
    recent: Array,
    peak: Array,
    gain: int,
    steps: tuple[int, ...],
    limits: tuple[int, int],
    share: int,
) -> None:
    # Sums are kept to 32 bits, so that twice as many pixels fit in one vector instruction.
    i32, fresh_share = np.int32, np.int32(_FRESH_SHARE * 256)
    foam, white_step, white_level = i32(steps[0]), i32(steps[1]), i32(steps[2])
    rise, fall = i32(limits[0]), i32(-limits[1])
    for pixel in range(len(picture)):
        level = min(i32(picture[pixel] * i32(gain)), i32(255 * _UNIT))
        height, gained = i32(level - background[pixel]), i32(level - recent[pixel])
        is_fresh = ((height > white_step) | (level > white_level)) & (
            i32(gained * i32(256)) > i32(height * fresh_share)
        )
        lost = i32(peak[pixel] - level)
        is_fresh &= i32(lost * i32(_FADED_PARTS)) < height
        peak[pixel] = max(level, i32(peak[pixel] - (i32(lost * i32(share)) >> 12)))
        soon = i32(later[pixel] * i32(gain))
        is_fresh &= i32(i32(soon - recent[pixel]) * i32(_KEPT_PARTS)) > gained
        is_foam = (height > foam) & (i32(i32(soon - background[pixel]) * i32(2)) > foam)
        kinds[pixel] = is_foam * view[pixel] * (FRESH if is_fresh else OLD)
        background[pixel] += min(max(height, fall), rise)
        recent[pixel] += i32(gained * i32(share)) >> 12


@kernel
def _follow(picture: Array, gain: int, memory: Array, share: int) -> None:
    i32 = np.int32
    for pixel in range(len(picture)):
        level = min(i32(picture[pixel] * i32(gain)), i32(255 * _UNIT))
        memory[pixel] += i32(i32(level - memory[pixel]) * i32(share)) >> 12


@kernel
def _totals(
    picture: Array, gain: int, background: Array, recent: Array, instant: Array, runs: Array, bounds: Array
) -> Array:
    """Each cluster's area, and its summed level, alone, over the three memories and over the background beside it."""
    totals = np.zeros((6, len(bounds) - 1))
    for cluster in range(len(bounds) - 1):
        for run in range(bounds[cluster], bounds[cluster + 1]):
            y, first, last = runs[run, ROW], runs[run, FIRST], runs[run, LAST]
            level = under = lately = just_now = 0
            for x in range(first, last + 1):
                level += min(picture[y, x] * gain, 255 * _UNIT)
                under, lately, just_now = (under + background[y, x], lately + recent[y, x], just_now + instant[y, x])
            beside = max(
                background[y, max(first - _BESIDE, 0)], background[y, min(last + _BESIDE, picture.shape[1] - 1)]
            )
            area = last - first + 1
            for row, total in enumerate(
                (area, level, level - under, level - lately, level - just_now, level - area * beside)
            ):
                totals[row, cluster] += total
    return totals


@kernel
def _foam_around(picture: Array, gain: int, background: Array, kinds: Array, runs: Array, bounds: Array) -> Array:
    """The mean height of the old foam just outside each fresh cluster, or 0."""
    means = np.zeros(len(bounds) - 1)
    for cluster in range(len(means)):
        total, count = 0, 0
        for run in runs[bounds[cluster] : bounds[cluster + 1] if runs[bounds[cluster], KIND] == FRESH else 0]:
            for column in range(run[FIRST], run[LAST] + 1, 2):
                for down, across in ((0, -1), (0, 1), (-1, 0), (1, 0)):
                    y, x = run[ROW] + down * (_BESIDE - 1), column + across * (_BESIDE - 1)
                    if 0 <= y < len(kinds) and 0 <= x < kinds.shape[1] and kinds[y, x] == OLD:
                        total, count = total + min(picture[y, x] * gain, 255 * _UNIT) - background[y, x], count + 1
        means[cluster] = total / max(count, 1)
    return means
