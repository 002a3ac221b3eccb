import numpy as np
import pandas as pd
import pytest
from seas import IN_METRES, event_scores, scan_sea

from surfpipe.errors import DataError
from surfpipe.foam.events import Tracking, track
from surfpipe.foam.schema import PATCHES
from surfpipe.foam.statistics import crest_distribution, read_events, statistics
from surfpipe.foam.synthetic import Look, Sea


def roller(fps=10, start=1, seconds=2, x=50, y=100, u=30, v=0, major=40, angle=90, source="a", peeling=0):
    """Exact patches, 10 px wide, at 0.1 m a pixel."""
    frame = np.arange(round(start * fps), round((start + seconds) * fps))
    age = frame / fps - start
    place = {"frame": frame, "time_s": frame / fps, "x_px": x + u * age, "y_px": y + (v + peeling / 2) * age}
    shape = {"major_px": major + peeling * age, "minor_px": 10, "angle_deg": angle, "area_px": 300}
    table = pd.DataFrame(place | shape).assign(p_active=1, active=True, source=source, record_s=50, view_area_px=40_000)
    return PATCHES.frame(IN_METRES(table, np.ones((200, 200))))


def events_of(*rollers, **tracking):
    return track(pd.concat(rollers, ignore_index=True), Tracking(**tracking))[0]


@pytest.mark.parametrize("method", ["contact", "dbscan", "sort"])
@pytest.mark.parametrize("fps", [5, 30])
def test_closed_form_at_any_frame_rate(fps, method):
    (event,) = events_of(roller(fps), method=method).itertuples()
    assert (event.start_s, event.duration_s, event.speed_m_s, event.major_m) == pytest.approx((1, 2, 3, 4))
    assert (event.length_time_m_s, event.area_time_m2_s, event.area_m2) == pytest.approx((8, 6, 3 + 3 * 8))


def test_sideways_motion_counts_and_peeling_does_not():
    (slanting,) = events_of(roller(u=30, v=40, major=25)).itertuples()
    assert (slanting.speed_m_s, slanting.direction_deg) == pytest.approx((5, 53.13), abs=0.01)
    (peeling,) = events_of(roller(peeling=80)).itertuples()
    assert peeling.speed_m_s == pytest.approx(3)


def test_crests_end_to_end_are_one_event_and_an_overtaker_is_another():
    (crest,) = events_of(roller(y=100), roller(y=141)).itertuples()
    assert crest.major_m == pytest.approx(8)
    assert events_of(roller(u=15, x=90), roller(u=32))["speed_m_s"].tolist() == pytest.approx([1.5, 3.2])


def test_flicker_and_drift_are_not_events():
    assert events_of(roller(u=0), roller(u=3, y=20), roller(seconds=0.1, y=180))["event"].isna().all()


def test_calm_time_counts_in_rates_and_added_columns_travel():
    calm = roller(source="calm").assign(active=False)
    events = events_of(roller().assign(wind=7), calm.assign(wind=7))
    assert events["event"].isna().tolist() == [False, True]
    found = statistics(read_events(events, by="wind")).set_index("statistic")["value"]
    assert found[["event_rate", "breaking_rate", "active_coverage"]].tolist() == pytest.approx([0.01, 2.5e-5, 1.5e-4])
    (row,) = crest_distribution(read_events(events), 0.4).itertuples()
    assert (row.speed_m_s, row.lambda_s_m2 * 0.4, row.moment_5) == pytest.approx((3, 8 / 40_000, 3**5 * 8 / 40_000))
    assert crest_distribution(read_events(events[1:])).empty
    with pytest.raises(DataError, match="repeats an event"):
        read_events(pd.concat([events, events], ignore_index=True))


def test_pixels_serve_without_metres():
    events = events_of(roller().filter(regex="^(?!.*_m2?$)"))
    assert events["speed_px_s"].tolist() == pytest.approx([30])
    assert crest_distribution(read_events(events))["moment_0"].tolist() == pytest.approx([80 / 40_000 / 50])


@pytest.mark.parametrize(("seed", "fps"), [(30, 10), (31, 30), (32, 10)])
def test_rendered_seas(seed, fps):
    sea = Sea(seed, 16, fps, whitecaps=10, look=Look.drawn(seed))
    pictures = list(sea.frames())
    scores, halved = (event_scores(sea, scan_sea(sea, every, pictures, to_metres=IN_METRES)) for every in (1, 2))
    assert min(scores["precision"], scores["recall"]) >= 0.9
    assert scores["speed_error"] < 0.1
    assert max(scores["duration_error"], abs(scores["lambda_error"])) < 0.2
    assert halved["events"] == pytest.approx(scores["events"], rel=0.1)


def test_papers_table_3(sh, data):
    found = sh.table(f"foam-detect stats {data}/foam/black-sea-events/data.csv --peak-frequency peak_frequency_1")
    duration, _, aspect, duncan = found[:4].itertuples()
    assert (duration.shape_1, duration.location, duration.scale) == pytest.approx((3.001, 0.0536, 0.0260), rel=2e-3)
    assert duration.ks_p < 0.05
    assert (aspect.value, duncan.value) == pytest.approx((2.43, 2.60), abs=0.005)


def test_calm_sea_goes_through_the_pipe(sh):
    np.savez(sh.folder / "calm.npz", frames=np.random.default_rng(0).integers(50, 60, (20, 40, 40), np.uint8), fps=10)
    found = sh.table("foam-detect calm.npz | foam-detect track | foam-detect stats").set_index("statistic")
    assert found.loc["event_rate", "value"] == 0


def test_drifting_foam_alone_makes_no_event_even_in_pixels():
    look = Look(old_foam=0.65, drift_m_s=0.5)
    assert track(scan_sea(Sea(2, 12, whitecaps=0, look=look)), Tracking())[0]["event"].count() == 0


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (roller(), "repeats a patch"),
        (pd.concat([roller(y=y, seconds=30) for y in (30, 170)]), "started its frames again"),
        (roller(start=5).assign(record_s=60), "several values of record_s"),
        (roller(source="b").filter(regex="^(?!.*_m2?$)"), "is in pixels"),
    ],
)
def test_scans_that_cannot_be_one_are_refused(second, words):
    with pytest.raises(DataError, match=words):
        events_of(roller(), second)


def test_one_name_in_two_files_is_two_recordings(sh):
    for name in "ab":
        roller().to_parquet(sh.folder / name)
    assert sh.table("foam-detect track a b")["source"].tolist() == ["a:a", "b:a"]
