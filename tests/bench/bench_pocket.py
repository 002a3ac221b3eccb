import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from nptdms import ChannelObject, TdmsWriter
from scipy import fft, optimize, signal
from timing import process, timed
from walls import TOLERANCES, measure, relative_errors

from surfpipe.pocket.synthetic import Pocket, wall_record


def accuracy(_):
    """300 random synthetic walls of 99 sensors"""
    for method in ("robust", "paper"):
        errors = pd.DataFrame([relative_errors(seed, method) for seed in range(2000, 2300)])
        within = (errors < pd.Series(TOLERANCES)).all(axis=1).mean()
        medians = (100 * errors.median()).round(2).to_dict()
        yield f"{method}: {within:.1%} within all tolerances; median errors in %: {medians}"


def plain_loop(frame, rate=100_000):
    """Sensor by sensor: a zero-padded FFT as fine as 0.5 % of 80 Hz, iterated; peaks; and two fits."""
    for _, column in frame.filter(like="P").items():
        trace = column.to_numpy(float)
        trace = trace[trace.argmax() :] - trace[-len(trace) // 5 :].mean()
        count = len(trace)
        for _ in range(3):
            frequency = (np.abs(fft.rfft(trace[:count], 1 << 18))[1:].argmax() + 1) * rate / (1 << 18)
            count = min(round(5 * rate / frequency), len(trace))
        for sign in (1, -1):
            peaks = signal.find_peaks(sign * trace[:count], distance=max(0.7 * rate / frequency, 1))[0]
            if len(peaks) > 1:
                time, height = (peaks - peaks[0]) / rate, trace[peaks]
                optimize.least_squares(lambda beta, t=time, p=height: p[0] * np.exp(-beta * t) - p, 20)


def speed(folder):
    """99 sensors × 100,000 synthetic samples"""
    frame = wall_record(Pocket(), 0, duration=1, onset=0.3).drop(columns="source")
    ours, plain = timed(lambda: measure(frame), 5)[0], timed(lambda: plain_loop(frame), 2)[0]
    yield f"library {ours:.3f} s, plain SciPy loop {plain:.2f} s: {plain / ours:.1f} times faster"
    frame.to_parquet(folder / "wall.parquet")
    command = process("gp-envelope wall.parquet", folder, 5)[0]
    load = process("python -c 'import pandas; pandas.read_parquet(\"wall.parquet\")'", folder, 5)[0]
    yield f"command {command:.2f} s, loading alone {load:.2f} s: {command / load:.2f} times as long"
    yield f"--per-sensor: {process('gp-envelope wall.parquet --per-sensor', folder, 1)[0]:.1f} s"


def long_records(folder):
    """99 channels at 100 kHz with an impact every second, synthetic"""
    second = wall_record(Pocket(), 0, duration=1, onset=0.3).drop(columns="source")
    sensors = second.drop(columns="time_s")
    for seconds in (6, 60):
        with pq.ParquetWriter(folder / "r.parquet", pa.Table.from_pandas(second).schema) as writer:
            for start in range(0, seconds, 6):
                parts = [second.assign(time_s=second["time_s"] + start + n) for n in range(6)]
                writer.write_table(pa.Table.from_pandas(pd.concat(parts, ignore_index=True)))
        with TdmsWriter(folder / "r.tdms") as writer:
            for _ in range(seconds):
                writer.write_segment(
                    [ChannelObject("wall", n, c.to_numpy(), {"wf_increment": 1e-5}) for n, c in sensors.items()]
                )
        with h5py.File(folder / "r.h5", "w") as file:
            file["100 kHz/Time"] = np.arange(seconds * 100_000) / 1e5
            for name, column in sensors.items():
                file[f"100 kHz/{name}"] = np.tile(column, seconds)
        for name in ("r.parquet", "r.tdms", "r.h5"):
            wall, _, memory = process(f"gp-envelope {name} -o out.parquet", folder, 1)
            found = len(pd.read_parquet(folder / "out.parquet"))
            yield f"{seconds} s, {name}: {wall:.1f} s, {memory:.0f} MB, {found} impacts"


BENCHMARKS = [accuracy, speed, long_records]
