"""The names of many inputs, and of their outputs in a folder."""

from collections.abc import Sequence
from pathlib import Path

import click

from surfpipe.io.source import source_name


def source_names(paths: Sequence[str]) -> dict[str, str]:
    """Each path's `source`: its name, or the path as given where names repeat."""
    names = {path: source_name(path) for path in paths}
    return names if len(set(names.values())) == len(names) else {path: path for path in paths}


def output_paths(names: dict[str, str], folder: Path, extension: str) -> dict[str, Path]:
    """Each input's own file in `folder`."""
    outputs = {
        path: folder / f"{Path(name.strip('/').replace('/', '_')).stem}.{extension}" for path, name in names.items()
    }
    places = {output.resolve() for output in outputs.values()}
    if len(places) < len(outputs) or places & {Path(path).resolve() for path in names}:
        raise click.UsageError("An output in --out-dir would replace an input or another output.")
    return outputs


def is_newer(output: Path, path: str) -> bool:
    return output.exists() and Path(path).exists() and output.stat().st_mtime >= Path(path).stat().st_mtime
