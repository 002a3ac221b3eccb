import numpy as np
import pandas as pd
import pytest
import xarray as xr

from surfpipe.errors import DataError
from surfpipe.io.options import ReadOptions
from surfpipe.io.tables import read_table
from surfpipe.overtopping.forcing import read_forcing

SWAN_NAMES = "Time Xp Yp Hsig RTpeak Tm_10 Dir PkDir Dspr Watlev Depth X-Vel Y-Vel X-Windv Y-Windv Qb Steepn"


def forcing(path, **options):
    return read_forcing(read_table(path, ReadOptions(**options)))


@pytest.mark.parametrize("layout", ["noheader", "indexed", "overflow", "swanstd"])
def test_swan_layouts_agree(data, layout):
    points, names = ("W0", "W1", "dry", "off"), tuple(SWAN_NAMES.split()) * (layout == "noheader")
    plain = forcing(data / "overtopping/swan/header_4pts.tab", points=points)
    other = forcing(data / f"overtopping/swan/{layout}_4pts.tab", points=points, names=names)
    pd.testing.assert_frame_equal(other, plain[list(other)], rtol=1e-3, atol=1e-4)
    assert (len(plain), plain["hs_m_w1"][1], plain["hs_m_off"].count()) == (37, 0.72498, 0)
    assert 0 < plain["depth_m_dry"].count() < 37


def test_swan_wind_of_minus_nine_is_valid(tmp_path):
    (tmp_path / "t").write_text("20241020.000000 -9.0 -9.0 -9.0\n")
    row = forcing(tmp_path / "t", names=("Time", "Hsig", "X-Windv", "Watlev")).iloc[0]
    assert (np.isnan(row["hs_m"]), row["wind_x_m_s"], row["water_level_m"]) == (True, -9, -9)


@pytest.mark.parametrize(("year", "first_hs"), [(1996, 0.16), (2000, 0.54), (2018, 1.19)])
def test_ndbc_layouts(data, year, first_hs):
    table = forcing(data / f"overtopping/ndbc/44013h{year}.txt.gz")
    assert (table["time"].iloc[-1].year, table["hs_m"][0]) == (year, first_hs)
    assert table["wind_dir_deg"].max() <= 360
    assert (table["wind_dir_deg"] == 99).any()  # Missing only in other columns


def test_netcdf_gives_the_nearest_point(data):
    path = data / "overtopping/netcdf/ERA5_DutchCoast.nc"
    expected = xr.open_dataset(path)["swh"].sel(latitude=53.1, longitude=3.4, method="nearest")
    np.testing.assert_array_equal(forcing(path, at=(53.1, 3.4))["hs_m"], expected)
    for at in (None, (0, 0)):
        with pytest.raises(DataError, match="--at"):
            forcing(path, at=at)


def test_fort61(tmp_path):
    lines = ["run id grid", " 2 2 0.12E+04 600 1 FileFmtVersion: 1050624"]
    lines += [" 1.2E+003 600", " 1 0.5", " 2 -99999.0", " 2.4E+003 1200", " 1 0.75", " 2 0.25", ""]
    (tmp_path / "fort.61").write_text("\n".join(lines))
    table = forcing(tmp_path / "fort.61", origin="2024-10-20T00:00Z", points=("a", "b"))
    assert list(table["time"]) == list(pd.to_datetime(["2024-10-20 00:20Z", "2024-10-20 00:40Z"]))
    np.testing.assert_array_equal(table[["water_level_m_a", "water_level_m_b"]], [[0.5, np.nan], [0.75, 0.25]])


def test_coops(tmp_path):
    header = '"Date","Time (GMT)","Predicted (ft)","Preliminary (ft)","Verified (ft)"\n'
    (tmp_path / "c.csv").write_text(header + '"2024/01/02","00:00","1","-","2"\n"2024/01/02","00:06","1","3","-"\n')
    table = forcing(tmp_path / "c.csv")
    assert table["time"][1] == pd.Timestamp("2024-01-02 00:06Z")
    np.testing.assert_allclose(table[["tide_m", "water_level_m"]], 0.3048 * np.array([[1, 2], [1, 3]]))
