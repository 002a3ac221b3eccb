"""otop-label: overtopping labels and wave-model output as one training table."""

from typing import Any

import click

from surfpipe.errors import about
from surfpipe.overtopping.schema import BINS, LABELS
from surfpipe_tools.shell import options
from surfpipe_tools.shell.run import Run
from surfpipe_tools.shell.tool import Tool

cli = Tool("otop-label", "Bin overtopping labels and join them with waves, water levels and weather.")


@cli.verb(
    ["otop-label demo | otop-label", "otop-label demo | otop-label --step 1h --start 2024-12-01 --end 2025-01-01"],
    name="bin",
    default=True,
    reads=LABELS,
    writes=BINS,
)
@options.files
@click.option(
    "--forcing",
    multiple=True,
    metavar="FILE",
    callback=options.expand_globs,
    help="A SWAN table, fort.61, NDBC or CO-OPS text, NetCDF, or any table with times. Repeatable, or a quoted glob.",
)
@click.option("--forcing-tz", type=options.ZONE, help="The zone of forcing times that have none.")
@click.option("--forcing-origin", metavar="TIME", help="The clock time at which fort.61 starts counting.")
@click.option("--corrections", type=options.FILE, help="Intervals that override the labels for their own seconds.")
@click.option("--unusable", type=options.FILE, help="Intervals that were not observed.")
@click.option(
    "--unlisted",
    type=click.Choice(["dry", "unobserved"]),
    help="What seconds are that the labels don't list.  [default: dry for intervals, unobserved for seconds]",
)
@click.option("--step", type=options.DURATION, help="The length of a bin.  [default: the forcing's step, or 20min]")
@click.option("--start", type=options.TIME, help="Leave out what comes before this time.")
@click.option("--end", type=options.TIME, help="Leave out this time and what comes after.")
@click.option(
    "--min-coverage",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    metavar="SHARE",
    help="How much of a bin must be observed for it to have labels.",
)
@click.option(
    "--storm-gap", type=options.DURATION, default="12h", show_default=True, help="The longest lull in a storm."
)
@options.reading
@options.metocean
@options.table_output
def bin_(
    run: Run,
    files: list[str],
    forcing: list[str],
    forcing_tz: str | None,
    forcing_origin: str | None,
    corrections: str | None,
    unusable: str | None,
    **settings: Any,
) -> None:
    """Count overtopping seconds in each bin, and add the bin's mean forcing.

    Labels are seconds or intervals. What was not observed stays unknown, and is never counted as dry.
    --names describes the forcing if there is any, and otherwise the labels.
    """
    files = list(run.inputs(files))
    from surfpipe.io.tables import stack
    from surfpipe.io.times import parse_time
    from surfpipe.overtopping.bins import Settings, bin_labels
    from surfpipe.overtopping.forcing import read_forcing
    from surfpipe.overtopping.labels import Labels

    given = run.read_options
    origin = parse_time(given.origin, given.tz) if given.origin else None

    def labels(*paths: str) -> Labels:
        with about(", ".join(paths)):
            return Labels.read(stack([run.read(path, names=() if forcing else given.names) for path in paths]), origin)

    tables = {}
    for path in forcing:
        with about(path):
            tables[path] = read_forcing(run.read(path, tz=forcing_tz, origin=forcing_origin))
    fixes = (labels(path) if path else None for path in (corrections, unusable))
    run.write(bin_labels(labels(*files), tables, Settings(**settings), *fixes))


@cli.verb(["otop-label demo --to csv"], writes=LABELS)
@options.table_output
@options.seed
def demo(run: Run) -> None:
    """Write a synthetic winter of labelled intervals, with forcing alongside."""
    from surfpipe.overtopping.synthetic import labelled_season

    run.write(labelled_season(run.seed))
