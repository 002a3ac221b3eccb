from timing import process


def start_up(folder):
    """wall time"""
    for line in (
        "gp-envelope --help",
        "python -c 'import pandas, pyarrow.parquet'",
        "setup-gp predict --hs 2 --tp 10 --slope 0.08",
    ):
        yield f"{line}: {process(line, folder)[0]:.2f} s"


BENCHMARKS = [start_up]
