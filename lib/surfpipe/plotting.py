"""The one style of every plot."""

import logging
from contextlib import ContextDecorator
from typing import IO, Any

# Without a writable home, matplotlib says so at import and carries on.
logging.getLogger("matplotlib").setLevel(logging.ERROR)

import matplotlib  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402

from surfpipe.quantities import QUANTITIES  # noqa: E402

_STYLE: Any = {
    "text.parse_math": False,  # A $ in a user's text is a dollar sign.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": "medium",
    "grid.alpha": 0.3,
    "legend.fontsize": "small",
    "legend.edgecolor": "none",
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "savefig.dpi": 130,
}
_UNITS = {"_per_s": "1/s", "_m_s": "m/s", "_m2": "m²", "_m": "m", "_s": "s", "_hz": "Hz", "_pa": "Pa", "_pct": "%"}


def styled() -> ContextDecorator:
    """A decorator for functions that draw."""
    context: Any = matplotlib.rc_context(_STYLE)
    return context


def panels(count: int, across: int = 3, size: tuple[float, float] = (4.6, 3.7)) -> tuple[Figure, list[Any]]:
    """A figure, and `count` axes in rows of up to `across`."""
    rows = -(-count // across)
    columns = -(-count // rows)
    figure = Figure((columns * size[0], rows * size[1]), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def axis_label(name: str) -> str:
    """`hs_m` as `hs [m]`."""
    if name in QUANTITIES:
        return f"{QUANTITIES[name].stem} [{QUANTITIES[name].unit}]"
    ending = next((ending for ending in _UNITS if name.endswith(ending)), None)
    return f"{name.removesuffix(ending)} [{_UNITS[ending]}]" if ending else name


def log_axis(axis: Any) -> None:
    """Make `axes.xaxis` or `axes.yaxis` logarithmic, with ticks as plain numbers."""
    from matplotlib.ticker import FuncFormatter, NullFormatter

    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


@styled()
def save(figure: Figure, file: IO[bytes], extension: str) -> None:
    figure.savefig(file, format=extension)
