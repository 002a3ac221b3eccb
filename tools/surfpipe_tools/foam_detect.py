"""foam-detect: active breaking and passive foam in video."""

from typing import Any

import click

from surfpipe.errors import DataError
from surfpipe.foam.schema import PATCHES
from surfpipe.progress import track
from surfpipe.schema import SYNTHETIC
from surfpipe_tools.shell import options
from surfpipe_tools.shell.run import Run
from surfpipe_tools.shell.tool import Tool

cli = Tool("foam-detect", "Find foam in video of the sea, and tell active breaking from what it leaves behind.")


def _threshold(text: str) -> str | float:
    if text in ("auto", "local"):
        return text
    if not text.replace(".", "", 1).isdigit() or float(text) >= 255:
        raise DataError(f"{text!r} is not auto, local or a grey level below 255")
    return float(text)


@cli.verb(
    ["foam-detect demo | foam-detect --pixel-size 0.1", "foam-detect demo | foam-detect --roi 0,0,160,240 --end 10s"],
    default=True,
    writes=PATCHES,
)
@options.files
@options.pixel_size
@click.option(
    "--roi", help="Where to look: a rectangle x1,y1,x2,y2, a polygon x1,y1,x2,y2,x3,y3,..., or a mask picture."
)
@click.option("--fps", type=options.POSITIVE, help="The frame rate, in place of the frames' own timestamps.")
@options.span
@click.option(
    "--threshold",
    type=options.Parsed("auto|local|level", _threshold),
    default="auto",
    show_default=True,
    help="What is bright: a step above the running background, the paper's local rule, or a grey level up to 255.",
)
@click.option("--eps", type=click.FloatRange(1, 50), default=5, metavar="PX", help="DBSCAN's radius.  [default: 5]")
@click.option("--min-pixels", type=click.IntRange(1), default=10, metavar="N", help="DBSCAN's count.  [default: 10]")
@options.table_output
@options.batch
@options.jobs
def scan(
    run: Run, files: list[str], roi: str | None, fps: float | None, start: float | None, end: float | None, **given: Any
) -> None:
    """Write one row a patch of foam and frame.

    A FILE is a video, a folder of pictures, or an NPZ of `frames` with `time_s` or `fps`. The camera must be fixed.
    Active foam has just turned bright and is still gaining, so no training is needed.
    """
    files = list(run.inputs(files))
    from pandas import DataFrame

    from surfpipe.foam import scan
    from surfpipe.foam.region import read_region
    from surfpipe.io.video import open_footage

    settings = scan.Settings(**given, region=read_region(roi) if roi else None)

    def scan_file(path: str, source: str) -> DataFrame:
        with open_footage(path, fps, start, end, threads=max(run.jobs // len(files), 1)) as footage:
            run.note(path, footage.history)
            return scan.scan(track(footage.frames, footage.total, "frame"), footage.source or source, settings)

    run.each(files, scan_file)


@cli.verb(["foam-detect demo -o sea.npz"])
@options.npz_output
@options.seed
def demo(run: Run) -> None:
    """Write 30 s of synthetic sea, at 0.1 m a pixel, as an NPZ of frames."""
    import numpy as np

    from surfpipe.foam.synthetic import Sea

    sea = Sea(run.seed)
    run.write_arrays({"frames": np.array(list(sea.frames())), "time_s": sea.times, "source": np.array(SYNTHETIC)})
