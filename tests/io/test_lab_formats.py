import h5py
import numpy as np
import pandas as pd
import pytest
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat

from surfpipe.errors import DataError
from surfpipe.io.options import ReadOptions
from surfpipe.io.source import open_source
from surfpipe.io.tables import load_blocks, read_table
from surfpipe.pocket.channels import wall_records
from surfpipe.pocket.impacts import Settings, measure_impacts

RATE = 10_000
TIME = np.arange(40_000) / RATE
AGES = (TIME[:, None] - [0.3, 1.49, 2.98]).clip(0)  # The last two straddle the blocks below.
RINGING = (np.exp(-25 * AGES) * np.sin(2 * np.pi * 80 * AGES)).sum(axis=1)
SENSORS = {
    name: RINGING + np.random.default_rng(n).normal(0, 0.005, len(TIME)) for n, name in enumerate(["P1", "P2", "P3"])
}


def tdms(path):
    with TdmsWriter(path) as writer:
        given = {"unit_string": "bar", "wf_increment": 1 / RATE, "wf_start_offset": 0.0}
        for part in (slice(0, 999), slice(999, None)):
            writer.write_segment([ChannelObject("Wall", name, values[part], given) for name, values in SENSORS.items()])


def marin(path):
    with h5py.File(path, "w") as file:
        for name, values in {"Time": TIME, **SENSORS}.items():
            file.create_dataset(f"10000 Hz/{name}", data=values).attrs["unit"] = (
                "s" if name == "Time" else np.bytes_("bar")
            )
        file["200 Hz/Time"], file["200 Hz/Paddle"] = TIME[::50], TIME[::50] ** 2


def hdf5_matrix(path):
    with h5py.File(path, "w") as file:
        file["P"], file.attrs["sample_rate"] = np.array(list(SENSORS.values())), RATE


def matlab(path):
    savemat(path, {"run": {"fs": RATE, "P": np.column_stack(list(SENSORS.values())), "note": "text"}}, appendmat=False)


def parquet(path):
    pd.DataFrame({"time": TIME, **SENSORS}).to_parquet(path)


@pytest.mark.parametrize("write", [tdms, marin, hdf5_matrix, matlab, parquet])
def test_blocks_give_what_the_whole_gives(tmp_path, monkeypatch, write):
    monkeypatch.setattr("surfpipe.pocket.windows._KEPT_BYTES", 0)
    write(tmp_path / "record")

    def measure(most_values):
        with open_source(tmp_path / "record") as source:
            return measure_impacts(
                lambda: wall_records(load_blocks(source, ReadOptions(), most_values), ""), Settings()
            )

    whole, streamed = measure(10**9), measure(60_000)
    assert list(whole["t_max_s"]) == pytest.approx([0.303, 1.493, 2.983], abs=1e-4)
    assert list(whole["unit"].fillna("")) == ["bar" * (write in (tdms, marin))] * 3
    columns = ["p_max", "t_max_s", "f_max_hz", "beta_pos_per_s"]
    np.testing.assert_allclose(streamed[columns], whole[columns], rtol=1e-3)


@pytest.mark.parametrize("write", [tdms, marin, matlab])
def test_cut_files_are_refused(tmp_path, write):
    write(path := tmp_path / "record")
    path.write_bytes(path.read_bytes()[:200_000])
    with pytest.raises(DataError, match="cut short"):
        read_table(path)


def test_group_is_chosen_by_name_by_channel_or_aloud(tmp_path, caplog):
    marin(path := tmp_path / "record")
    assert "Paddle" in read_table(path, ReadOptions(table="200 Hz"))
    assert "Paddle" in read_table(path, ReadOptions(channels=("pad*",)))
    assert not caplog.text
    assert "P1 [bar]" in read_table(path)
    assert "--table" in caplog.text


@pytest.mark.parametrize(
    ("name", "shape", "column", "last"),
    [
        ("impact/formats/tdms/big_endian.tdms", (3500, 3), "time_s", 3.499),
        ("impact/formats/tdms/raw1.tdms", (2000, 8), "time_s", 0.03998),
        ("impact/formats/tdms/qats_data.tdms", (21_560, 5), "Load Cell 4040. 1", 380),
        ("wavelet/formats/FASTOut.out", (21, 2), "Time [s]", 2),
        ("wavelet/formats/FASTOut_Hydro.out", (5, 2), "Time [sec]", 4),
        ("wavelet/formats/stand_6D.tsv", (513, 19), "time_s", 2),
        ("wavelet/formats/stand_6D.tsv", (513, 19), "Foot IMU Yaw [deg]", 173.62491),
    ],
)
def test_real_files(data, name, shape, column, last):
    table = read_table(data / name)
    assert (table.shape, table[column].iloc[-1]) == (shape, pytest.approx(last))


def test_matlab_73(data):
    assert list(read_table(data / "impact/formats/mat73/testfile1.mat", ReadOptions(table="/"))["secondvar"]) == [
        1,
        2,
        3,
        4,
    ]


def test_openfoam_restart_replaces_what_it_repeats(data):
    table = read_table(data / "impact/formats/openfoam_probes")
    assert list(table["time_s"]) == pytest.approx(92 + 2e-4 * np.arange(1, 14))
    assert table["probe0"][7] == 0.0346514


def test_qualisys_with_times_and_a_lost_body(tmp_path):
    rotation = "\t0.1" + "\t1\t0\t0\t0\t1\t0\t0\t0\t1"
    header = "NO_OF_FRAMES\t2\nFREQUENCY\t100\nDATA_INCLUDED\t6D\nBODY_NAMES\tBuoy\n\n"
    header += "Frame\tTime\tBuoy X\tY\tZ\tRoll\tPitch\tYaw\tResidual" + "".join(f"\tRot[{n}]" for n in range(9))
    (tmp_path / "q").write_text(f"{header}\n1\t0.00\t1\t2\t3\t4\t5\t6{rotation}\n2\t0.01" + "\t0" * 16 + "\n")
    table = read_table(tmp_path / "q")
    assert list(table) == ["time_s", "X [mm]", "Y [mm]", "Z [mm]", "Roll [deg]", "Pitch [deg]", "Yaw [deg]"]
    np.testing.assert_array_equal(table, [range(7), [0.01, *[np.nan] * 6]])


def test_aqwa_graph(tmp_path):
    legend = (
        "Line A: Structure Position, Actual Response, Hull, Global Z\nLine B: Structure Position, Hull, Global RY\n"
    )
    (tmp_path / "a").write_text(
        f"Hydrodynamic Time Response\n{legend}\n*Time (s),Line A (m),Line B (°)\n0,1.5,2\n0.1,1.6,3\n", "cp1252"
    )
    assert read_table(tmp_path / "a").to_dict("list") == {
        "Time (s)": [0, 0.1],
        "heave [m]": [1.5, 1.6],
        "pitch [°]": [2, 3],
    }
