import numpy as np
import pandas as pd
from standins import DATA
from timing import process


def start_up(folder):
    """wall time"""
    for line in (
        "gp-envelope --help",
        "python -c 'import pandas, pyarrow.parquet'",
        "setup-gp predict --hs 2 --tp 10 --slope 0.08",
    ):
        yield f"{line}: {process(line, folder)[0]:.2f} s"


def overtopping(folder):
    """cape-cod, tested from 2015; and synthetic labels"""
    table = DATA / "overtopping/cape-cod/reports_hourly.parquet"
    line = f"otop-train {table} --target flood --test-from 2015-01-01 | otop-train report -o r.parquet"
    yield f"otop-train: {process(line, folder, 2)[0]:.1f} s"
    for row in pd.read_parquet(folder / "r.parquet").itertuples():
        interval = f"{row.pr_auc_lower:.2f} to {row.pr_auc_upper:.2f}"
        yield f"{row.split} {row.model}{', chosen' * bool(row.chosen)}: PR-AUC {row.pr_auc:.2f} ({interval})"
    time = pd.date_range("2024-10-20", periods=13_000_000, freq="s", tz="UTC")
    wet = (np.random.default_rng(0).random(len(time)) < 0.004).astype(np.int8)
    pd.DataFrame({"time": time, "overtopping": wet}).to_parquet(folder / "seconds.parquet")
    process("otop-train demo | surfpipe cat --columns 'time,*_m,*_deg,tp_s' -o forcing.parquet", folder, 1)
    wall, _, memory = process("otop-label seconds.parquet --forcing forcing.parquet", folder, 2)
    yield f"otop-label on 13 million seconds: {wall:.1f} s, {memory:.0f} MB"


BENCHMARKS = [start_up, overtopping]
