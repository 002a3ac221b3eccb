"""impact-train: models of the gas pocket, from wave states and snapshots."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from surfpipe.impact.schema import FRAMES, PREDICTIONS, REPORT, RUNS
from surfpipe_tools.shell import options
from surfpipe_tools.shell.run import Run
from surfpipe_tools.shell.tool import Tool

if TYPE_CHECKING:
    from surfpipe.impact.dataset import DataSet

cli = Tool("impact-train", "Predict a gas pocket's peaks, frequency and decay from wave states and snapshots.")


def _read(run: Run, files: list[str]) -> DataSet:
    paths = run.inputs(files)
    from surfpipe.impact.dataset import read_dataset, stack_datasets

    parts = [read_dataset(path, run.read_options) for path in paths]
    for path, part in zip(paths, parts, strict=True):
        run.adopt(path, part.runs)
    return stack_datasets(parts)


@cli.verb(
    [
        "impact-train demo | impact-train --inputs frames --targets p_max,f_max_hz -o pocket.npz",
        "setup-gp demo | impact-train --inputs hs,tp,slope --targets setup --group experiment -o setup.npz",
    ],
    default=True,
    reads=RUNS,
)
@options.files
@click.option(
    "--inputs",
    type=options.NAMES,
    default=(),
    help="Columns and/or frames.  [default: depth_m, alpha and frames, whichever are there]",
)
@click.option("--targets", type=options.NAMES, default=(), help="The columns to predict.  [default: gp-envelope's six]")
@click.option(
    "--group",
    type=options.NAMES,
    default=(),
    help="Runs equal in these columns stay in one fold.  [default: depth_m,alpha]",
)
@click.option("--folds", type=click.IntRange(3, 100), default=5, metavar="N", help="Folds.  [default: 5]")
@click.option(
    "--kind",
    type=click.Choice(["kriging"]),
    default="kriging",
    expose_value=False,
    help="A Gaussian process on the columns and on the water's shape in the frames.",
)
@options.reading
@options.npz_output
@options.seed
@options.jobs
def fit(run: Run, files: list[str], **settings: Any) -> None:
    """Cross-validate a model on a data set or a plain table, then fit it to all runs."""
    data = _read(run, files)
    from surfpipe.impact.training import Settings, train

    run.train(lambda: train(data, Settings(**settings, seed=run.seed, jobs=run.jobs)))


@cli.verb(["impact-train demo | impact-train --inputs depth_m,alpha | impact-train report"], writes=REPORT)
@options.model_file
@click.option("--rows", is_flag=True, help="Write each run's out-of-fold prediction, and its error in percent.")
@options.table_output
def report(run: Run, model: str | None, rows: bool) -> None:
    """Write a model's cross-validated scores, beside a baseline's."""
    trained = run.model(model)
    if rows:
        from surfpipe.impact.predictions import held_out_rows

        run.write(held_out_rows(trained))
    else:
        run.write(REPORT.frame(trained.scores))


@cli.verb(
    ["impact-train demo | impact-train --targets p_max | impact-train predict --model - <(impact-train demo --seed 1)"],
    writes=PREDICTIONS,
)
@options.files
@options.model
@options.reading
@options.table_output
def predict(run: Run, files: list[str], model: str) -> None:
    """Add predictions with 90 % intervals to a data set's runs, or to a table."""
    data = _read(run, files)
    from surfpipe.impact import predictions

    run.write(predictions.predict(run.model(model), data))


@cli.verb(["impact-train demo -o campaign.npz"], writes=RUNS)
@click.option(
    "--size", type=click.IntRange(32, 1000), default=160, metavar="PX", help="The frames' size.  [default: 160]"
)
@options.npz_output
@options.seed
def demo(run: Run, size: int) -> None:
    """Write a synthetic campaign of 67 wave states and 3 repeats, with two snapshots a run."""
    from surfpipe.impact.synthetic import Look, campaign
    from surfpipe.io.npz import to_arrays

    (runs, frames), _ = campaign(run.seed, Look(size))
    assert frames is not None
    run.write_arrays({FRAMES: frames, **to_arrays(runs)[0]})
