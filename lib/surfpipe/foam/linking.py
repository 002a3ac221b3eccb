"""Which patches are the same breaker. Times are sorted, and ellipses are rows of x, y, major, minor and angle [°]."""

import math

import numpy as np

from surfpipe.arrays import Array
from surfpipe.foam.clusters import root
from surfpipe.jit import kernel

_TOUCH_PX = 3.0
_YOUNG_S, _NEWCOMER = 0.25, 0.2
_WIDTHS_A_SECOND = 4.0
"""How fast a roller may outrun its own outline."""


@kernel
def _gap(a: Array, b: Array) -> float:
    """The widest strip between two ellipses, along their axes or between their centres. Negative if they overlap."""
    dx, dy = b[0] - a[0], b[1] - a[1]
    turn_a, turn_b = math.radians(a[4]), math.radians(b[4])
    widest = -math.inf
    for way in (math.atan2(dy, dx), turn_a, turn_a + math.pi / 2, turn_b, turn_b + math.pi / 2):
        reach = math.hypot(a[2] * math.cos(way - turn_a), a[3] * math.sin(way - turn_a))
        reach += math.hypot(b[2] * math.cos(way - turn_b), b[3] * math.sin(way - turn_b))
        widest = max(widest, abs(dx * math.cos(way) + dy * math.sin(way)) - reach / 2)
    return widest


@kernel
def _is_within(a: Array, b: Array, distance: float) -> bool:
    apart = max(abs(a[0] - b[0]), abs(a[1] - b[1])) - (a[2] + b[2]) / 2
    return apart <= distance and _gap(a, b) <= distance


@kernel
def _offset(a: Array, b: Array) -> tuple[float, float]:
    """How far apart two centres are along and across the longer ellipse, in the two's lengths and widths."""
    turn = math.radians(a[4] if a[2] > b[2] else b[4])
    dx, dy = b[0] - a[0], b[1] - a[1]
    along, across = dx * math.cos(turn) + dy * math.sin(turn), dy * math.cos(turn) - dx * math.sin(turn)
    return abs(along) / (a[2] + b[2]), abs(across) / (a[3] + b[3])


@kernel
def _strands(times: Array, ellipses: Array, step: float, gap: float) -> tuple[Array, Array]:
    """Labels of patches that continue one another; and pairs that touch, with 1 if end to end and else -1."""
    labels, nearest, earliest = np.arange(len(times)), np.full(len(times), math.inf), 0
    contacts = [(0, 0, 0)]
    for patch in range(len(times)):
        while times[patch] - times[earliest] > max(gap, 1.5 * step):
            earliest += 1
        for other in range(earliest, patch):
            a, b, wait = ellipses[patch], ellipses[other], times[patch] - times[other]
            if _is_within(a, b, _TOUCH_PX + min(a[3], b[3]) * _WIDTHS_A_SECOND * min(wait, step)):
                along, across = _offset(a, b)
                if wait < 1.5 * step:
                    contacts.append((patch, other, 1 if along > across else -1))
                distance = math.hypot(along, across) + wait
                if wait > 0 and distance < nearest[patch]:
                    labels[patch], nearest[patch] = other, distance
    best = np.full(len(times), math.inf)
    for patch in range(len(times)):
        best[labels[patch]] = min(best[labels[patch]], nearest[patch])
    for patch in range(len(times)):
        # Beside a patch that has a much better heir, it is a newcomer.
        labels[patch] = labels[labels[patch]] if nearest[patch] <= best[labels[patch]] + _NEWCOMER else patch
    return labels, np.array(contacts)


def by_contact(times: Array, ellipses: Array, step: float, gap: float) -> Array:
    """Labels that join patches which touch, or could have moved into touch, within `gap` seconds.

    Breakers that meet end to end are one crest. One that runs into another from behind stays apart from it.
    """
    labels, contacts = _strands(times, ellipses, step, gap)
    pairs, which = np.unique(np.sort(labels[contacts[:, :2]]), axis=0, return_inverse=True)
    votes, lives, parents = np.bincount(which, contacts[:, 2]), np.zeros(len(times)), np.arange(len(times))
    np.maximum.at(lives, labels, times - times[labels])
    for pair in np.argsort(-np.bincount(which), kind="stable"):
        first, second = sorted(root(parents, label) for label in pairs[pair])
        if votes[pair] > 0 or min(lives[first], lives[second]) < _YOUNG_S:
            parents[second], lives[first] = first, max(lives[first], lives[second])
    return np.array([root(parents, label) for label in labels])


@kernel
def by_dbscan(times: Array, ellipses: Array, step: float) -> Array:
    """The paper's: filled ellipses stacked by frame, joined within as many pixels or frames as a second has frames."""
    parents, earliest, eps = np.arange(len(times)), 0, 1 / step
    for patch in range(len(times)):
        while times[patch] - times[earliest] > 1 + 1e-9:
            earliest += 1
        for other in range(earliest, patch):
            first, second = root(parents, other), root(parents, patch)
            slack = eps * math.sqrt(max(1 - (times[patch] - times[other]) ** 2, 0))
            if first != second and _is_within(ellipses[patch], ellipses[other], slack):
                parents[max(first, second)] = min(first, second)
    return np.array([root(parents, patch) for patch in range(len(times))])


def by_sort(times: Array, ellipses: Array, step: float, gap: float) -> Array:
    """Bewley et al. (2016): each track's box moves on at constant speed, and takes the patch that overlaps it most."""
    from scipy.optimize import linear_sum_assignment

    turn = np.radians(ellipses[:, 4:]) + np.array([0, np.pi / 2])
    boxes = np.hstack([ellipses[:, :2], np.hypot(ellipses[:, 2:3] * np.cos(turn), ellipses[:, 3:4] * np.sin(turn))])
    labels, velocity, newest = np.arange(len(times)), np.zeros_like(boxes), np.empty(0, int)
    for now in np.split(np.arange(len(times)), np.flatnonzero(np.diff(times)) + 1):
        newest = newest[times[now[0]] - times[newest] <= max(gap, 1.5 * step)]
        ages = times[now[0]] - times[newest, None]
        overlap = _overlap(boxes[newest] + velocity[newest] * ages, boxes[now])
        tracks, patches = linear_sum_assignment(-overlap)
        is_match = overlap[tracks, patches] >= 0.1
        tracks, old, new = tracks[is_match], newest[tracks[is_match]], now[patches[is_match]]
        labels[new] = labels[old]
        # A Kalman filter's gain settles to a constant, which stands in for it.
        velocity[new, :2] = (velocity[old, :2] + (boxes[new, :2] - boxes[old, :2]) / ages[tracks]) / 2
        newest = np.r_[np.delete(newest, tracks), now]
    return labels


def _overlap(first: Array, second: Array) -> Array:
    """Intersection over union for each pair of boxes x, y, width, height."""
    a, b = first[:, None], second[None]
    sides = np.minimum((a[..., 2:] + b[..., 2:]) / 2 - np.abs(a[..., :2] - b[..., :2]), np.minimum(a, b)[..., 2:])
    shared = sides.clip(0).prod(axis=2)
    return shared / (a[..., 2:].prod(axis=2) + b[..., 2:].prod(axis=2) - shared)
