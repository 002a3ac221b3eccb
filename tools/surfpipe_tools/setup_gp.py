"""setup-gp: formulas for wave setup, found by genetic programming."""

from typing import Any

import click

from surfpipe.wavesetup.schema import DEFAULT_FUNCTIONS, FRONT, FUNCTIONS, MEASUREMENTS, SPLIT
from surfpipe_tools.shell import options
from surfpipe_tools.shell.run import Run
from surfpipe_tools.shell.tool import Tool

cli = Tool("setup-gp", "Find dimensionally consistent formulas for wave setup, or any other quantity.")


@cli.verb(
    ["setup-gp demo | setup-gp", "setup-gp demo | setup-gp --group experiment --inputs hs,tp,slope -o front.csv"],
    default=True,
    reads=MEASUREMENTS,
    writes=FRONT,
)
@options.files
@click.option("--target", default="setup_m", help="The column to predict, as in 'runup_r2[m]'.  [default: setup_m]")
@click.option("--inputs", type=options.NAMES, default=(), help="The columns to predict it from, as in 'hs,nu[m2/s]'.")
@click.option("--group", metavar="COLUMN", help="Validate by leaving out whole groups, such as experiments.")
@click.option(
    "--functions",
    type=options.some_of(FUNCTIONS),
    default=",".join(DEFAULT_FUNCTIONS),
    help=f"The operations to use, of {', '.join(FUNCTIONS)}.  [default: all but sin and cos]",
)
@click.option(
    "--dimensions",
    type=click.Choice(["on", "off"]),
    default="on",
    show_default=True,
    help="Whether formulas must be dimensionally consistent.",
)
@click.option(
    "--trials", type=click.IntRange(100, 10**8), default=60_000, metavar="N", help="Formulas to try.  [default: 60000]"
)
@options.reading
@options.table_output
@options.seed
@options.jobs
def fit(run: Run, files: list[str], dimensions: str, **settings: Any) -> None:
    """Search for formulas, and list them from simple to accurate.

    Where there is a `split` column, only its `train` rows affect the search and the choice. The wavelength l0_m and
    the Iribarren number are derived from the inputs.
    """
    table = run.table(files)
    from surfpipe.wavesetup.front import Settings, fit_front

    run.write(fit_front(table, Settings(**settings, dimensions=dimensions == "on", seed=run.seed, jobs=run.jobs)))


@cli.verb(["setup-gp demo | setup-gp split --train 100 | setup-gp"], reads=MEASUREMENTS, writes=SPLIT)
@options.files
@click.option("--train", type=options.POSITIVE, default=0.3, show_default=True, help="Training rows, or their share.")
@click.option("--columns", type=options.NAMES, default=(), help="The variables to compare.  [default: the paper's]")
@options.reading
@options.table_output
def split(run: Run, files: list[str], train: float, columns: list[str]) -> None:
    """Mark the most dissimilar rows for training, and the rest for testing.

    Selection starts at the largest setup, or at the largest value of the first of --columns.
    """
    table = run.table(files)
    from surfpipe.wavesetup import mda

    run.write(mda.split(table, train, columns))


@cli.verb(["setup-gp demo --to csv"], writes=MEASUREMENTS)
@options.table_output
@options.seed
def demo(run: Run) -> None:
    """Write synthetic measurements from eight beaches, where setup is 0.35 Hs √ξ with scatter."""
    from surfpipe.wavesetup.synthetic import beaches

    run.write(beaches(run.seed))
