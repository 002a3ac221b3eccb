"""Scoring a scan of a rendered sea against its truth."""

import numpy as np

from surfpipe.foam.scan import Settings, scan
from surfpipe.io.video import Frame


def scan_sea(sea, **settings):
    frames = (
        Frame(number, time, grey) for number, (time, grey) in enumerate(zip(sea.times, sea.frames(), strict=True))
    )
    return scan(frames, "sea", Settings(**settings))


def covers(patches, x, y):
    """Whether each patch's ellipse holds the point."""
    angle, dx, dy = np.radians(patches["angle_deg"]), x - patches["x_px"], y - patches["y_px"]
    along, across = dx * np.cos(angle) + dy * np.sin(angle), dy * np.cos(angle) - dx * np.sin(angle)
    return np.hypot(along / patches["major_px"], across / patches["minor_px"]) <= 0.5


def precision_and_recall(sea):
    """Of active patches, against every whitecap in every frame."""
    active = scan_sea(sea).query("active")
    is_right, found = np.zeros(len(active), bool), []
    for cap in sea.truth().itertuples():
        for frame in np.flatnonzero((cap.start_s <= sea.times) & (sea.times < cap.start_s + cap.duration_s)):
            age = sea.times[frame] - cap.start_s
            hits = (active["frame"] == frame) & covers(active, cap.x_px + cap.u_px_s * age, cap.y_px + cap.v_px_s * age)
            is_right |= hits.to_numpy(bool)
            found.append(hits.any())
    return is_right.mean(), np.mean(found)
