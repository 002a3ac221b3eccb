"""The smallest ellipse that encloses each cluster's pixel centres."""

import math

import numpy as np

from surfpipe.arrays import Array
from surfpipe.foam.clusters import FIRST, LAST, ROW
from surfpipe.jit import kernel

_TOLERANCE = 2e-3


@kernel
def enclosing_ellipses(runs: Array, bounds: Array) -> Array:
    """For each cluster: x, y, the full major and minor axes, and the major axis's angle [degrees]."""
    ellipses = np.empty((len(bounds) - 1, 5))
    x, y = np.empty(4 * len(runs) + 2), np.empty(4 * len(runs) + 2)
    for cluster in range(len(ellipses)):
        corners = _hull(runs[bounds[cluster] : bounds[cluster + 1]], x, y)
        _enclose(x[:corners], y[:corners], ellipses[cluster])
    return ellipses


@kernel
def _hull(runs: Array, x: Array, y: Array) -> int:
    """Andrew's monotone chain, down one side and up the other. Returns how many corners it wrote."""
    size = 0
    for side in range(2):
        base = size
        for step in range(2 * len(runs)):
            point = 2 * len(runs) - 1 - step if side else step
            px, py = runs[point // 2, LAST if point % 2 else FIRST], runs[point // 2, ROW]
            while size >= base + 2 and (
                (x[size - 1] - x[size - 2]) * (py - y[size - 2]) <= (y[size - 1] - y[size - 2]) * (px - x[size - 2])
            ):
                size -= 1
            x[size], y[size] = px, py
            size += 1
        size -= 1
    return size


@kernel
def _enclose(x: Array, y: Array, ellipse: Array) -> None:
    """Khachiyan's algorithm, with Wolfe's steps away from inner points for quick convergence."""
    weights = np.full(len(x), 1 / len(x))
    mean_x = mean_y = xx = xy = yy = 0.0
    farthest = 1.0  # For points in a line, which are the two ends
    for _ in range(2000):
        mean_x = mean_y = xx = xy = yy = 0.0
        for i in range(len(x)):
            mean_x, mean_y = mean_x + weights[i] * x[i], mean_y + weights[i] * y[i]
        for i in range(len(x)):
            dx, dy = x[i] - mean_x, y[i] - mean_y
            xx, xy, yy = xx + weights[i] * dx * dx, xy + weights[i] * dx * dy, yy + weights[i] * dy * dy
        if len(x) < 3:
            break
        far, near, farthest, nearest = 0, 0, 0.0, math.inf
        for i in range(len(x)):
            dx, dy = x[i] - mean_x, y[i] - mean_y
            distance = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (xx * yy - xy * xy)
            if distance > farthest:
                far, farthest = i, distance
            if distance < nearest and weights[i] > 1e-12:
                near, nearest = i, distance
        if max(farthest - 2, 2 - nearest) < _TOLERANCE:
            break
        moved, distance = (far, farthest) if farthest - 2 > 2 - nearest else (near, nearest)
        step = max((distance - 2) / (3 * distance), -weights[moved] / (1 - weights[moved]))
        for i in range(len(x)):
            weights[i] *= 1 - step
        weights[moved] += step
    middle, half_gap = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
    ellipse[0], ellipse[1] = mean_x, mean_y
    # A pixel has a width, even where the centres lie in a line.
    ellipse[2] = max(2 * math.sqrt(farthest * (middle + half_gap)), 1.0)
    ellipse[3] = max(2 * math.sqrt(farthest * max(middle - half_gap, 0.0)), 1.0)
    ellipse[4] = math.degrees(math.atan2(2 * xy, xx - yy) / 2) % 180
