"""Where long loops report their progress. The library shows nothing unless `display` is set."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")

display: Callable[..., Iterable[Any]] | None = None
"""Called as tqdm is: `display(items, total=..., unit=...)`."""


def track(items: Iterable[T], total: int | None, unit: str) -> Iterable[T]:
    return items if display is None else display(items, total=total, unit=unit)
