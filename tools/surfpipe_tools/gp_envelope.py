"""gp-envelope: the gas pocket of each impact in a pressure record."""

from typing import Any

import click

from surfpipe.pocket.schema import IMPACTS, RECORD
from surfpipe_tools.shell import options
from surfpipe_tools.shell.run import Run
from surfpipe_tools.shell.tool import Tool

cli = Tool("gp-envelope", "Measure the peaks, frequency and decay of gas pockets in wall pressure records.")


@cli.verb(
    ["gp-envelope demo | gp-envelope", "gp-envelope demo | gp-envelope --channels 'P0*' --per-sensor"],
    default=True,
    reads=RECORD,
    writes=IMPACTS,
)
@options.files
@options.channels
@options.rate
@options.span
@click.option("--per-sensor", is_flag=True, help="Write one row an impact and sensor, not the pocket's average.")
@click.option("--pocket", type=options.NAMES, default=(), help="The sensors to average.  [default: found]")
@click.option("--sensors", type=options.FILE, help="A table of each sensor's height: sensor, z_m.")
@click.option("--unit", help="The pressures' unit, where the file gives none.")
@click.option(
    "--threshold",
    type=options.POSITIVE,
    help="The departure from rest that makes an impact, in the record's unit.  [default: a tenth of the largest]",
)
@click.option(
    "--min-gap", type=options.DURATION, help="The quiet time that parts two impacts.  [default: from the record]"
)
@click.option(
    "--method",
    type=click.Choice(["robust", "paper"]),
    default="robust",
    show_default=True,
    help="Fit the noise-free signal, or take the samples as they are, as the paper does.",
)
@options.reading
@options.table_output
@options.batch
@options.jobs
def fit(
    run: Run,
    files: list[str],
    channels: list[str],
    rate: float | None,
    start: float | None,
    end: float | None,
    sensors: str | None,
    **settings: Any,
) -> None:
    """Split records into impacts and measure each one.

    The sensors that lie in the gas pocket are found and averaged. Any decaying oscillation will do, such as a roll
    decay.
    """
    files = list(run.inputs(files))
    from pandas import DataFrame

    from surfpipe.io.tables import stack
    from surfpipe.pocket.channels import wall_records
    from surfpipe.pocket.impacts import Settings, measure_impacts

    heights = run.read(sensors, names=()) if sensors else None

    def measure(path: str, source: str) -> DataFrame:
        records = wall_records(run.read(path), source, channels, rate)
        tables = [measure_impacts(record.between(start, end), Settings(**settings), heights) for record in records]
        return stack(tables or [IMPACTS.frame()])

    run.each(files, measure)


@cli.verb(["gp-envelope demo --seed 1 -o wall.parquet"], writes=RECORD)
@options.table_output
@options.seed
def demo(run: Run) -> None:
    """Write a synthetic impact on 99 sensors at 100 kHz.

    An 80 Hz Bagnold pocket rings below a crest's slam and jets, with noise, mains hum and faulty sensors.
    """
    from surfpipe.pocket.synthetic import Pocket, wall_record

    run.write(wall_record(Pocket(), run.seed))
