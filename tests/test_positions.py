"""Where the camera was: from clips and sidecars, to rows, maps and the report."""

import json
import shutil
from datetime import datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import ffmpeg, rows_of, shared_data, write_nmea
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd.commands.report.page import read_entries
from dashcam_lpd.core.routes import Fix, Position, Route
from dashcam_lpd.footage.clips import find_clips
from dashcam_lpd.footage.gps.locator import Locator
from dashcam_lpd.footage.gps.texts import read_texts

NOON = datetime(2024, 5, 1, 12)
NAME = "20240501_120000_NF.mp4"


def located(*paths):
    clips = find_clips(list(map(Path, paths)))
    locator = Locator(clips)
    return [locator.located(clip).route for clip in clips], locator.notes


@pytest.fixture(scope="module")
def minute(tmp_path_factory):
    return ffmpeg("-f", "lavfi", "-i", "color=s=32x32:r=2:d=60", tmp_path_factory.mktemp("clips") / "minute.mp4")


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("containers/novatek-ts_real-anonymized.TS", 10, (50, 30, 0)),
        ("gps/ligogps-trailer.mp4", 180, (48.1, -2.1, 19)),
        ("gps/novatek_2e.mp4", 3, (50, 30, 90)),
        ("gps/thinkware_f200.mp4", 10, (50, 30, 26.1)),
        ("gps/blackvue_dr550.mp4", 8, (52, 0, 88.9)),
        ("gps/vantrue_n2x.mp4", 3, (50, 30, 18.5)),
        ("gps/tesla_synthetic.mp4", 60, (50.123456, 30.123456, 47.9)),
    ],
)
def test_a_camera_s_own_fixes_are_read(name, count, first):
    [route], notes = located(shared_data(name))
    assert (len(route.fixes), notes) == (count, [])
    latitude, longitude, speed = route.at(0)
    assert (round(latitude, 6), round(longitude, 6), round(speed, 1)) == first


def test_a_gopro_s_speed_is_in_km_h_with_an_old_or_a_new_exiftool():
    """The old one gives one speed for each second, which is its last."""
    [route], _ = located(shared_data("containers/hero5-trimmed.mp4"))
    metres_a_second = {2: 0.676, 36: 0.167}[len(route.fixes)]
    assert route.at(0) == pytest.approx((33.126497, -117.327354, 3.6 * metres_a_second), abs=1e-6)


@pytest.mark.parametrize("name", ["gps/gopro_hero8-trimmed.mp4", "containers/juscar_real-anonymized.TS"])
def test_fixes_with_no_lock_give_no_position(name):
    assert located(shared_data(name)) == ([None], [])


@pytest.mark.parametrize(
    ("sample", "clip", "sidecar", "count", "first"),
    [
        ("blackvue.gps", "20260718_070329_NR.mp4", "20260718_070329_N.gps", 8, (0, 52, 0, 88.9)),
        ("mivue.NMEA", "FILE260625-144858F.MP4", "FILE260625-144858F.NMEA", 7, (0, -23, 150, 0)),
        ("70mai-a810.txt", "Normal/Front/NO20260712-195504-000000F.MP4", "GPSData000001.txt", 9, (51, 50, 9, 2)),
        ("70mai-a810.txt", "Normal/Back/NO20260712-195604-000001B.MP4", "GPSData000001.txt", 41, (0, 50, 9, 0)),
        ("70mai-x800.txt", "NO20260427-024354-000037F.MP4", ".GPS/GPSData000001.txt", 32, (13, 43, 77, 23)),
    ],
)
def test_a_sidecar_is_found_and_timed(minute, sample, clip, sidecar, count, first):
    for source, path in (minute, clip), (shared_data(f"gps/{sample}"), sidecar):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, path)
    [route], _ = located(clip)
    assert len(route.fixes) == count
    assert route.fixes[0].time_s == pytest.approx(first[0], abs=1)
    assert route.fixes[0].position == pytest.approx(first[1:], abs=0.1)


def test_what_cannot_be_read_is_said_once_and_a_plain_clip_needs_no_exiftool(minute, monkeypatch):
    for name in ("a.mp4", "b.mp4"):
        Path(name).write_bytes(minute.read_bytes() + b"\0\0\0\x10freeGPS ????")
    [note] = located("a.mp4", "b.mp4")[1]
    assert note.startswith("a.mp4 and 1 more: no position, as its GPS had no lock, or wrote a format")
    monkeypatch.setenv("PATH", "")
    [note] = located("a.mp4", "b.mp4", minute)[1]
    assert note.startswith("a.mp4 and 1 more: no position, as its positions need exiftool")


def test_a_late_lock_is_placed_by_the_clock_in_any_zone_or_not_at_all(minute):
    shutil.copy(minute, NAME)
    write_nmea(Path(NAME).with_suffix(".gps"), NOON - timedelta(hours=5.5), [*range(20, 30), *range(50, 55)])
    [route], _ = located(NAME)
    assert [time_s for time_s in (5, 25, 40, 52, 59) if route.at(time_s)] == [25, 52]
    assert route.at(25.5) == pytest.approx((-33.00255, -70.5, 37.04))
    write_nmea(Path(NAME).with_suffix(".gps"), NOON + timedelta(minutes=7), range(20, 30))
    routes, [note] = located(NAME)
    assert (routes, "only a part" in note) == ([None], True)


@given(st.floats(0, 1), st.floats(179.99, 180), st.floats(-180, -179.99))
def test_the_date_line_is_crossed_the_short_way(time_s, west, east):
    assert 179.98 < abs(Route([Fix(0, Position(9, west)), Fix(1, Position(9, east))]).at(time_s).longitude) <= 180


@given(st.integers(0, 70), st.binary(max_size=3))
def test_a_torn_sentence_costs_only_itself(at, junk):
    first, second = write_nmea(Path("a.gps"), NOON, range(2)).read_bytes().splitlines(keepends=True)
    Path("a.gps").write_bytes(first[:at] + junk + second)
    assert pytest.approx((-33.0001, -70.5, 37.04)) in [record.position for record in read_texts(Path("a.gps"))]


def test_rows_summaries_maps_and_the_report_say_where(lpd, refused, clip):
    Path("card").mkdir()
    ffmpeg("-i", clip, "-t", "0.6", "-crf", "16", f"card/{NAME}")
    shutil.copy(f"card/{NAME}", "card/20240501_120000_NR.mp4")
    write_nmea(Path("card", NAME).with_suffix(".gps"), NOON, range(2))
    lpd("track", "card", "--csv", "run.csv", "--summary", "plates.csv", "--route", "way.geojson", "--jobs", "1")
    rows, plates = rows_of("run.csv"), rows_of("plates.csv")
    assert {row["camera"] for row in rows} == {"front", "rear"}
    for row in rows + plates:
        time_s = float(row.get("time_s") or row["best_time_s"])
        assert float(row["latitude"]) == pytest.approx(-33 - time_s / 10_000, abs=1e-6)
        assert (row["longitude"], row["speed_kmh"]) == ("-70.5", "37.0")
    line, *points = json.loads(Path("way.geojson").read_text())["features"]
    assert line["geometry"] == {"type": "LineString", "coordinates": [[-70.5, -33], [-70.5, -33.0001]]}
    assert [point["geometry"]["coordinates"][1] for point in points] == [float(row["latitude"]) for row in plates]
    lpd("report", "run.csv", "--output", "page", "--jobs", "1")
    gpx = ElementTree.parse("page/route.gpx")
    assert [point.get("lat") for point in gpx.findall(".//{*}trkpt")] == ["-33.000000", "-33.000100"]
    assert [name.text for name in gpx.findall("{*}wpt/{*}name")].count("EN853KV") == 2
    assert {entry.best.position.longitude for entry in read_entries(Path("page/index.html"))} == {-70.5}
    refused("must end in .geojson or .gpx", "track", "card", "--route", "way.kml")


@pytest.mark.parametrize("name", ["tesla_synthetic.mp4", "ligogps-trailer.mp4"])
def test_a_redacted_copy_and_its_table_hold_no_position(lpd, name):
    Path("boxes.csv").write_text(f"source,frame,track_id,x,y,w,h,latitude,longitude\n{name},0,1,9,9,40,10,48.1,30.1\n")
    lpd("redact", shared_data(f"gps/{name}"), "--tracks", "boxes.csv", "--output", "safe.mp4", "--csv", "safe.csv")
    assert located("safe.mp4") == ([None], [])
    assert not any(word in Path("safe.csv").read_text() for word in ("latitude", "48.1", "50.12"))
