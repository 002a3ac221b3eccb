"""Independent jobs on several cores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from surfpipe.progress import track

T = TypeVar("T")
R = TypeVar("R")


def map_jobs(
    function: Callable[[T], R], items: Sequence[T], jobs: int, unit: str, prefer: str = "threads"
) -> Iterator[R]:
    """`function` of each item, in order. Work that holds the GIL should `prefer` processes."""
    results: Iterable[R] = map(function, items)
    if min(jobs, len(items)) > 1:
        from joblib import Parallel, delayed  # Slow to import, and most runs have one job.

        results = Parallel(min(jobs, len(items)), prefer=prefer, return_as="generator")(map(delayed(function), items))
    return iter(track(results, len(items), unit) if len(items) > 1 else results)
