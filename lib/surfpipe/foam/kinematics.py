"""How one breaker moves and what it covers, in whatever unit its ellipses have."""

from typing import NamedTuple

import numpy as np

from surfpipe.arrays import Array

_MOST_PATCHES, _LONGEST_LAG_S = 150, 2.0
_SLIM = 0.12, 0.25
_FRONT_SHARE = 0.8
"""Speed is mostly the front's: a roller's back is blurred by its trail, but growth alone moves the front a little."""


class Motion(NamedTuple):
    speed: float
    direction_deg: float
    major: float
    minor: float
    swept_area: float
    length_time: float
    area_time: float


def measure(times: Array, ellipses: Array, areas: Array, pixels: Array, step: float) -> Motion:
    """Of one event's patches, in order of time. Pieces in one frame are parts of one crest.

    Patches count by their `pixels`, so that in an oblique view the near part of a crest sets its speed.
    """
    instants, firsts = np.unique(times, return_index=True)
    centres, turns = ellipses[:, 0] + 1j * ellipses[:, 1], np.exp(1j * np.radians(ellipses[:, 4]))
    earlier, later = _pairs(times, instants, centres, pixels)
    weights = np.minimum(pixels[earlier], pixels[later]) * (times[later] - times[earlier])

    def edges(way: complex) -> tuple[Array, Array]:
        along, turned = (centres / way).real, turns / way
        reach = np.hypot(ellipses[:, 2] * turned.real, ellipses[:, 3] * turned.imag) / 2
        return along + reach, along - reach

    def speeds(way: complex) -> list[float]:
        """Of the front and the back, as median slopes."""
        slopes = [(edge[later] - edge[earlier]) / (times[later] - times[earlier]) for edge in edges(way)]
        return np.quantile(slopes, 0.5, axis=1, weights=weights, method="inverted_cdf").tolist()

    # A crest that grows at one end is peeling, not moving that way. What both ends share is motion, unless it
    # is so long that its ends only show where it was cut.
    crest = complex(np.exp(0.5j * np.angle(pixels @ turns**2)))
    ends, slimness = speeds(crest), pixels @ (ellipses[:, 3] / ellipses[:, 2]) / pixels.sum()
    shared = sorted([0, *ends])[1]
    along, across = shared + (sum(ends) / 2 - shared) * slimness**2, sum(speeds(1j * crest)) / 2
    heading = complex(np.exp(1j * np.angle(crest * complex(along * np.interp(slimness, _SLIM, [0, 1]), across))))
    speed = abs(float(np.dot(speeds(heading), [_FRONT_SHARE, 1 - _FRONT_SHARE])))

    # Pieces one behind another don't make a crest longer than its span.
    left, right = edges(1j * heading)
    span = np.maximum.reduceat(left, firsts) - np.minimum.reduceat(right, firsts)
    pieces, area = np.add.reduceat(ellipses[:, 2], firsts), np.add.reduceat(areas, firsts)
    length = np.minimum(pieces, np.maximum(span, np.maximum.reduceat(ellipses[:, 2], firsts)))
    width = np.add.reduceat(pixels * ellipses[:, 3], firsts) / np.add.reduceat(pixels, firsts)
    spells = np.diff(instants, append=instants[-1] + step)
    length_time = float(length @ spells)
    swept = max(area[0] + speed * length_time, area.max())
    direction = float(np.angle(heading, deg=True) % 360)
    return Motion(speed, direction, length.max(), width.max(), swept, length_time, float(area @ spells))


def _pairs(times: Array, instants: Array, centres: Array, pixels: Array) -> tuple[Array, Array]:
    """Patches, and the nearest ones a little later, which are the same part of the crest."""
    weights = np.cumsum(pixels[times < times[-1]])
    picks = np.unique(weights.searchsorted(np.linspace(0, weights[-1], _MOST_PATCHES)))
    lags = min(times[-1] - times[0], _LONGEST_LAG_S) * np.array([0.25, 0.5, 0.75])
    targets = instants.searchsorted(times[picks, None] + lags)
    earlier, then = picks[np.nonzero(targets < len(instants))[0]], instants[targets[targets < len(instants)]]
    first, last = times.searchsorted(then), times.searchsorted(then, "right") - 1
    choices = np.minimum(first[:, None] + np.arange((last - first).max() + 1), last[:, None])
    return earlier, first + np.abs(centres[choices] - centres[earlier, None]).argmin(axis=1)
