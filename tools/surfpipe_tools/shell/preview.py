"""A table for people to read on a terminal."""

import shutil
import sys
from collections.abc import Sequence
from typing import Any

import pandas as pd

MAX_ROWS, MAX_COLUMNS = 24, 30


def preview(frame: pd.DataFrame, history: Sequence[dict[str, Any]] = (), whole: bool = False) -> str:
    """Aligned columns that fit the terminal, and a hint if any of the table is left out."""
    shown = frame if whole else frame.iloc[:MAX_ROWS, :MAX_COLUMNS]
    columns = [[_printable(str(name)), *map(_cell, column)] for name, column in shown.items()]
    width = sys.maxsize if whole else shutil.get_terminal_size((120, 24)).columns
    if len(shown) == 1 and sum(max(map(len, cells)) + 2 for cells in columns) > width:
        lines = _side_by_side([list(cells) for cells in zip(*columns, strict=True)], [False, False], width)
    else:
        lines = _side_by_side(columns, [dtype.kind in "iuf" for dtype in shown.dtypes], width)
    notes = ["synthetic data"] if any(step.get("synthetic") for step in history) else []
    if shown.shape != frame.shape:
        notes.append(
            f"{len(shown)} of {len(frame):,} rows and {shown.shape[1]} of {frame.shape[1]} columns; "
            "--to csv or -o FILE gives all"
        )
    elif frame.empty:
        notes.append("no rows")
    return "\n".join([*lines, *(f"({note})" for note in notes)]) + "\n"


def _side_by_side(columns: list[list[str]], to_right: list[bool], width: int) -> list[str]:
    """Padded columns, in as many blocks as the width needs."""
    blocks: list[list[list[str]]] = [[]]
    for cells, is_number in zip(columns, to_right, strict=True):
        size = max(map(len, cells))
        if blocks[-1] and sum(len(column[0]) + 2 for column in blocks[-1]) + size > width:
            blocks.append([])
        blocks[-1].append([cell.rjust(size) if is_number else cell.ljust(size) for cell in cells])
    lines = [
        line
        for block in blocks
        for line in ("", *("  ".join(row).rstrip() for row in zip(*block, strict=True)))
    ]
    return lines[1:]


def _cell(value: Any) -> str:
    if pd.isna(value) is True:
        return "-"
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) >= 100 else f"{value:.4g}"
    return _printable(str(value))


def _printable(text: str) -> str:
    """Text that cannot move the cursor."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
