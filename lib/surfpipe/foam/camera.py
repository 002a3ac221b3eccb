"""A fixed camera: where it stands, and which point of the sea each pixel shows."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
import pandas as pd

from surfpipe.arrays import Array
from surfpipe.errors import DataError
from surfpipe.io import columns
from surfpipe.io.source import open_source
from surfpipe.io.text import decode

MIN_GRAZING_DEG = 0.5
"""Nearer the horizon than this, a wave's own height hides where it is."""
_AREA_SAMPLES = 250_000


@dataclass(frozen=True)
class Camera:
    """OpenCV's model. A point p of the world is at rotation @ (p − position) before the lens."""

    image_size: tuple[int, int]
    camera_matrix: Array
    distortion_coefficients: Array
    rotation: Array
    position_m: Array

    def to_json(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    def sized(self, width: int, height: int) -> Self:
        """For frames of another size, if they have the same shape."""
        scale = width / self.image_size[0]
        if abs(scale * self.image_size[1] - height) > 1:
            raise DataError(f"the camera is for {self.image_size} pixels, a shape that {(width, height)} doesn't have")
        resize = np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2], [0, 0, 1]])
        return replace(self, image_size=(width, height), camera_matrix=resize @ self.camera_matrix)

    def to_pixels(self, points: Array) -> Array:
        before = (points - self.position_m) @ self.rotation.T
        pixels = cv2.projectPoints(before, np.zeros(3), np.zeros(3), self.camera_matrix, self.distortion_coefficients)[
            0
        ]
        return pixels.reshape(-1, 2)

    def to_sea(self, pixels: Array, level: float) -> Array:
        """x and y [m] where each pixel's ray meets the height `level`; NaN near and above the horizon."""
        if self.position_m[2] <= level:
            raise DataError(f"--water-level {level:g} is not below the camera, at z = {self.position_m[2]:.2f} m")
        flat = np.ascontiguousarray(pixels, float).reshape(-1, 1, 2)
        ideal = cv2.undistortPoints(flat, self.camera_matrix, self.distortion_coefficients).reshape(-1, 2)
        rays = np.column_stack([ideal, np.ones(len(ideal))]) @ self.rotation
        is_down = -rays[:, 2] > np.sin(np.radians(MIN_GRAZING_DEG)) * np.linalg.norm(rays, axis=1)
        reach = (level - self.position_m[2]) / np.where(is_down, rays[:, 2], np.nan)
        return (self.position_m[:2] + reach[:, None] * rays[:, :2]).reshape(pixels.shape)


def read_camera(path: str | Path) -> Camera:
    """The JSON that `calibrate` wrote."""
    with open_source(path) as source:
        try:
            given = json.loads(decode(source.file.read(), None))
            lens = _lens(given)
            pose = np.reshape(given["rotation"], (3, 3)).astype(float), np.reshape(given["position_m"], 3).astype(float)
            width, height = map(int, given["image_size"])
        except (KeyError, TypeError, ValueError) as error:
            raise DataError("not a camera; make one with `foam-detect calibrate`") from error
    return Camera((width, height), *lens, *pose)


def read_intrinsics(path: str | Path) -> tuple[Array, Array]:
    """A camera matrix and distortion coefficients, from OpenCV's JSON or a report with the matrix and k1 … k3."""
    with open_source(path) as source:
        try:
            text = decode(source.file.read(), None)
            if text.lstrip().startswith("{"):
                return _lens(json.loads(text))
            rows = [line.split(",") for line in text.splitlines() if line.count(",") == 2]
            named = dict(re.findall(r"(?m)^\s*([kp]\d)\s*[:=]\s*(\S+)", text))
            coefficients = [named[name] for name in ("k1", "k2", "p1", "p2", "k3")]
            return _lens({"camera_matrix": rows, "distortion_coefficients": coefficients})
        except (KeyError, TypeError, ValueError) as error:
            raise DataError("not intrinsics; give JSON with camera_matrix and distortion_coefficients") from error


def _lens(given: dict[str, Any]) -> tuple[Array, Array]:
    distortion = np.array(given["distortion_coefficients"], float).ravel()
    if len(distortion) not in (4, 5, 8, 12, 14):
        raise ValueError(distortion)
    return np.array(given["camera_matrix"], float).reshape(3, 3), distortion


def calibrate(table: pd.DataFrame, lens: tuple[Array, Array], image_size: tuple[int, int]) -> tuple[Camera, float]:
    """The pose that fits control points x, y, z, u, v best, and its RMS residual [px]."""
    points = pd.concat([columns.take(table, name) for name in ("x", "y", "z", "u", "v")], axis=1).dropna().to_numpy()
    world, pixels = points[:, :3], np.ascontiguousarray(points[:, 3:])
    if len(world) < 4 or np.linalg.svd(world - world.mean(axis=0))[1][1] < 0.01:
        raise DataError("a pose takes at least four control points, in projected metres and not in one line")
    if (pixels < -0.5).any() or (pixels > image_size).any():
        raise DataError(f"a control point lies outside --image-size {image_size[0]} {image_size[1]}")
    local = np.ascontiguousarray(world - world.mean(axis=0))  # Map coordinates are too large to solve with.
    _, turn, shift = cv2.solvePnP(local, pixels, *lens, flags=cv2.SOLVEPNP_SQPNP)
    _, turn, shift = cv2.solvePnP(local, pixels, *lens, turn, shift, useExtrinsicGuess=True)
    rotation = cv2.Rodrigues(turn)[0]
    camera = Camera(image_size, *lens, rotation, world.mean(axis=0) - rotation.T @ shift.ravel())
    if camera.position_m[2] < world[:, 2].min():
        raise DataError("the best pose is below the control points; check their pairing, and that x is east, y north")
    return camera, float(np.sqrt(np.square(camera.to_pixels(world) - pixels).sum(axis=1).mean()))


def on_the_sea(patches: pd.DataFrame, view: Array, camera: Camera, level: float) -> pd.DataFrame:
    """`patches` with their places and sizes in metres, and the area of `view` that has any."""
    camera = camera.sized(view.shape[1], view.shape[0])
    centres = patches[["x_px", "y_px"]].fillna(0).to_numpy()
    stretch = _stretch(camera, centres, level)
    turn = np.exp(1j * np.radians(patches["angle_deg"].to_numpy()))
    axes = np.column_stack([patches["major_px"] * turn, 1j * patches["minor_px"] * turn])
    # An ellipse maps to an ellipse, whose axes are the singular values.
    mapped = stretch @ np.stack([axes.real, axes.imag], axis=1)
    is_mapped = np.isfinite(mapped).all(axis=(1, 2))
    sizes = np.where(is_mapped[:, None], np.linalg.svd(np.nan_to_num(mapped), compute_uv=False), np.nan)
    x, y = np.where(is_mapped[:, None], camera.to_sea(centres, level), np.nan).T
    step = max(int(np.sqrt(view.sum() / _AREA_SAMPLES)), 1)
    seen = step * np.argwhere(view[::step, ::step])[:, ::-1].astype(float)
    view_area = np.nansum(_area(_stretch(camera, seen, level))) * view.sum() / len(seen)
    return patches.assign(x_m=x, y_m=y, major_m=sizes[:, 0], minor_m=sizes[:, 1]).assign(
        area_m2=patches["area_px"] * _area(stretch), view_area_m2=view_area
    )


def _stretch(camera: Camera, pixels: Array, level: float) -> Array:
    """Metres a pixel at each of `pixels`: (pixel, x or y at sea, x or y in the picture)."""
    halves = np.eye(2)[:, None] / 2
    return (camera.to_sea(pixels + halves, level) - camera.to_sea(pixels - halves, level)).transpose(1, 2, 0)


def _area(stretch: Array) -> Array:
    return np.abs(stretch[:, 0, 0] * stretch[:, 1, 1] - stretch[:, 0, 1] * stretch[:, 1, 0])
