import contextlib
import shutil

from timing import process, timed
from verbs import LINES, TOOLS, execute, write_inputs

from surfpipe.overtopping.synthetic import binned_season

BARE = "python -c 'import pandas, pyarrow.parquet'"


def start_up(folder):
    """wall time"""
    slowest = max(process(f"{name} --help", folder)[0] for name in TOOLS)
    yield f"the slowest --help: {slowest:.2f} s; importing pandas and pyarrow: {process(BARE, folder, 5)[0]:.2f} s"


def every_verb(folder):
    """synthetic; a table for docs/figures.md. The library's time is that of the same line in a running process"""
    cells = {line: [] for line in LINES}
    for scale in (0.1, 10):
        (place := folder / str(scale)).mkdir()
        write_inputs(place, scale)
        for line in LINES:
            whole = f"{line} -o out" if " -o " not in line and "--out-dir" not in line else line
            with contextlib.chdir(place):
                if scale < 1:  # This loads what the verb needs.
                    execute(whole)
                shutil.rmtree("review", ignore_errors=True)
                library, code = timed(lambda whole=whole: execute(whole))
            assert code == 0, line
            wall, _, memory = process(f"rm -rf review; {whole}", place, 1)
            cells[line] += [f"{wall:.2f}", f"{library:.2f}", f"{memory:.0f}"]
            if scale > 1:
                yield f"| `{' '.join(line.split()[:2])}` | {' | '.join(cells[line])} |"
    yield f"importing pandas and pyarrow: {process(BARE, folder, 5)[0]:.2f} s"


def two_cores(folder):
    """synthetic: how much quicker two cores are than one"""
    write_inputs(folder, 1)
    binned_season(0, 1500).to_parquet(folder / "bins.parquet")
    for number in range(200):
        (folder / f"wall{number}.parquet").hardlink_to(folder / "wall.parquet")
    for number in range(10, 50):
        (folder / f"sea{number}.mp4").hardlink_to(folder / "sea.mp4")
        (folder / f"cam_20241201_10{number}00.mp4").hardlink_to(folder / "cctv.mp4")
    for line in (
        "gp-envelope wall?*.parquet",
        "foam-detect sea??.mp4",
        "otop-label video cam_*.mp4 --crest 0,176,479,184",
        "otop-train search bins.parquet --kind gbdt",
        "impact-train runs.parquet --kind mlp --folds 3 --search --epochs 300",
    ):
        one, two = (process(f"taskset -c {cores} {line}", folder, 1)[0] for cores in ("0", "0,1"))
        yield f"{line}: {one:.1f} s and {two:.1f} s, {one / two:.2f} times"


BENCHMARKS = [start_up, every_verb, two_cores]
