"""A rendered sea with known whitecaps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from surfpipe.arrays import Array

PIXEL_SIZE = 0.1
"""[m]"""


@dataclass(frozen=True)
class Sea:
    """Whitecaps that leave fading trails, among drifting old foam, glint and changing light."""

    seed: int = 0
    duration: float = 30
    fps: float = 10
    width: int = 320
    height: int = 240
    whitecaps: int = 20

    @property
    def times(self) -> Array:
        return np.arange(round(self.duration * self.fps)) / self.fps

    def truth(self) -> pd.DataFrame:
        """Each whitecap's start, duration, first centre, velocity [px/s] and full axes. Faster ones are larger."""
        rng, count = np.random.default_rng(self.seed), self.whitecaps
        speed = rng.uniform(1.5, 4, count) / PIXEL_SIZE
        heading = rng.normal(0.3, 0.25, count)
        return pd.DataFrame(
            {
                "start_s": np.sort(rng.uniform(1, self.duration - 3, count)),
                "duration_s": speed * rng.uniform(0.035, 0.055, count),
                "x_px": rng.uniform(20, self.width - 100, count),
                "y_px": rng.uniform(30, self.height - 60, count),
                "u_px_s": speed * np.cos(heading),
                "v_px_s": speed * np.sin(heading),
                "major_px": speed * rng.uniform(0.9, 1.4, count),
                "minor_px": speed * rng.uniform(0.3, 0.4, count),
            }
        )

    def frames(self) -> Iterator[Array]:
        rng, caps = np.random.default_rng([self.seed, 1]), self.truth()
        y, x = np.mgrid[: self.height, : self.width].astype(np.float32)
        waves = [
            (k * (x * np.cos(a) + y * np.sin(a)), np.sqrt(98.1 * k))
            for k, a in rng.uniform([0.03, -0.3], [0.3, 0.9], (6, 2))
        ]
        lace = rng.uniform(0.75, 1, x.shape).astype(np.float32)
        old = np.zeros_like(x)
        for centre_x, centre_y in rng.uniform(0, [self.width, self.height], (4, 2)):
            old = np.maximum(old, 0.35 * lace * (np.hypot((x - centre_x) / 22, (y - centre_y) / 9) < 1))
        trail = np.zeros_like(x)
        for time in self.times:
            trail *= np.exp(-1 / self.fps / 2)
            foam = np.maximum(trail, np.roll(old, round(3 * time), axis=1))
            for cap in caps[(caps["start_s"] <= time) & (time < caps["start_s"] + caps["duration_s"])].itertuples():
                age, speed = time - cap.start_s, np.hypot(cap.u_px_s, cap.v_px_s)
                dx, dy = x - cap.x_px - cap.u_px_s * age, y - cap.y_px - cap.v_px_s * age
                along, across = (
                    (dx * cap.u_px_s + dy * cap.v_px_s) / speed,
                    (dy * cap.u_px_s - dx * cap.v_px_s) / speed,
                )
                roller = np.hypot(along / cap.minor_px, across / cap.major_px) < 0.5
                foam[roller], trail[roller] = 1, 0.7 * lace[roller]
            water = 60 + 2.5 * sum(np.cos(phase - omega * time) for phase, omega in waves)
            picture = water + 160 * np.maximum(foam, rng.random(x.shape) < 3e-4) + rng.normal(0, 2, x.shape)
            yield (picture * (1 + 0.1 * np.sin(time / 2))).clip(0, 255).astype(np.uint8)
