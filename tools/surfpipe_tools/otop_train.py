"""otop-train: models of overtopping occurrence."""

from typing import Any

import click

from surfpipe.overtopping.schema import BINS, KINDS, PREDICTIONS, REPORT, TRAINING
from surfpipe_tools.shell import options
from surfpipe_tools.shell.run import Run
from surfpipe_tools.shell.tool import Tool

cli = Tool("otop-train", "Train and score models that forecast wave overtopping from waves and water levels.")


@cli.verb(
    ["otop-train demo | otop-train -o site.npz", "otop-train demo | otop-train --kind logistic --lead 1h -o ahead.npz"],
    default=True,
    reads=TRAINING,
)
@options.files
@click.option("--target", default="overtopped", show_default=True, metavar="COLUMN", help="The label to predict.")
@click.option("--inputs", type=options.NAMES, default=(), help="The forcing to use: names or patterns.  [default: all]")
@click.option(
    "--kind",
    "kinds",
    type=options.some_of(["auto", *KINDS]),
    default="auto",
    show_default=True,
    help=f"Any of {', '.join(KINDS)}; auto is all. Validation picks among them and their blend.",
)
@click.option("--history", type=options.DURATION, default="6h", show_default=True, help="How far back a model looks.")
@click.option("--lead", type=options.DURATION, default="0", help="From a row's time to its window.  [default: none]")
@click.option("--target-window", type=options.DURATION, help="The length of that window.  [default: one bin]")
@click.option("--use-forecast", is_flag=True, help="Let the model see forcing up to the end of the window.")
@click.option("--test-from", type=options.TIME, help="The start of the test period.  [default: the last quarter]")
@click.option("--recall", type=options.SHARE, default=0.7, show_default=True, help="What alerts reach on validation.")
@options.reading
@options.npz_output
@options.seed
@options.jobs
def fit(run: Run, files: list[str], kinds: list[str], **settings: Any) -> None:
    """Train a model of whether a bin is overtopped.

    The model, its calibration and its alert threshold are chosen before the test period, which is only scored.
    """
    table = run.table(files)
    from surfpipe.overtopping.training import Settings, train

    chosen = Settings(**settings, kinds=KINDS if "auto" in kinds else kinds, seed=run.seed, jobs=run.jobs)
    run.train(lambda: train(table, chosen))


@cli.verb(["otop-train demo | otop-train --kind logistic | otop-train report"], writes=REPORT)
@options.model_file
@options.table_output
def report(run: Run, model: str | None) -> None:
    """Write a model's scores, beside those of the other candidates and of a baseline."""
    run.write(REPORT.frame(run.model(model).scores))


@cli.verb(
    ["otop-train demo | otop-train --kind logistic | otop-train predict --model - <(otop-train demo --seed 1)"],
    writes=PREDICTIONS,
)
@options.files
@options.model
@options.reading
@options.metocean
@options.table_output
def predict(run: Run, files: list[str], model: str) -> None:
    """Write the probability of overtopping for each bin of forcing."""
    table = run.table(files)
    from surfpipe.overtopping import forecaster

    run.write(forecaster.predict(run.model(model), table))


@cli.verb(["otop-train demo --to csv"], writes=BINS)
@options.table_output
@options.seed
def demo(run: Run) -> None:
    """Write a synthetic winter of bins with their forcing."""
    from surfpipe.overtopping.synthetic import binned_season

    run.write(binned_season(run.seed))
