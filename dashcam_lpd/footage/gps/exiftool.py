"""Asking exiftool for a clip's fixes."""

import json
import math
import shutil
import subprocess
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from ...core.routes import Fix, Position, Route
from .texts import KMH_A_KNOT
from .timing import NO_LOCK, Stamped, Unreadable, stamp_of, timed

_TAGS = "SampleTime SampleDuration GPSDateTime GPSLatitude GPSLongitude GPSSpeed GPSSpeedRef GPSSpeed3D GPSMeasureMode"
_OPTIONS = ["-config", "", "-ee3", "-n", "-j", "-G3", "-api", "LargeFileSupport=1", "-GPSStatus"]
_PATIENCE_S = 120
_KMH = {"M": 1.609344, "N": KMH_A_KNOT}
_GOPRO_STEP_KMH = 0.0036

Tags = dict[str, Any]


def _samples(path: Path) -> list[list[Tags]]:
    """The tags of each fix, by the sample of the stream that they are in."""
    if not (program := shutil.which("exiftool")):
        raise Unreadable("its positions need exiftool (on Debian, libimage-exiftool-perl), which is not installed")
    command = [program, *_OPTIONS, *(f"-{tag}" for tag in _TAGS.split()), "-"]
    try:
        with path.open("rb") as file:  # as its input, so that no name has to pass through a code page
            [tags] = json.loads(subprocess.run(command, stdin=file, capture_output=True, timeout=_PATIENCE_S).stdout)
    except (ValueError, subprocess.TimeoutExpired):
        raise Unreadable("exiftool failed on it") from None
    samples: dict[str, dict[str, Tags]] = defaultdict(lambda: defaultdict(dict))
    for key, value in tags.items():
        document, _, name = key.partition(":")
        if document.startswith("Doc"):  # such as Doc3, and Doc3-1 for the second fix in it
            samples[document.partition("-")[0]][document][name] = value
    return [list(sample.values()) for sample in samples.values()]


def _number(tags: Tags, name: str) -> float | None:
    with suppress(KeyError, TypeError, ValueError):
        return value if math.isfinite(value := float(tags[name])) else None
    return None


def _position(tags: Tags, kmh_a_unit: float) -> Position:
    latitude, longitude, speed = (_number(tags, name) for name in ("GPSLatitude", "GPSLongitude", "GPSSpeed"))
    if latitude is None or longitude is None or tags.get("GPSMeasureMode") in (0, 1) or tags.get("GPSStatus") == "V":
        return NO_LOCK
    return Position(latitude, longitude, speed and speed * _KMH.get(tags.get("GPSSpeedRef", ""), kmh_a_unit))


def _kmh_a_unit(fixes: list[Tags]) -> float:
    """GoPro stores whole mm/s. exiftool 12.57 gives them as m/s, and 13.54 as km/h, which the steps betray."""
    steps = [(_number(tags, "GPSSpeed") or 0) / _GOPRO_STEP_KMH for tags in fixes if "GPSSpeed3D" in tags]
    return 1 if all(abs(count - round(count)) < 1e-3 for count in steps) else 3.6


def read_with_exiftool(path: Path, length_s: float, started_at: datetime | None) -> Route | None:
    """None if it finds no fix, with or without a lock."""
    samples = [sample for sample in _samples(path) if any("GPSLatitude" in tags for tags in sample)]
    unit, fixes, records = _kmh_a_unit([tags for sample in samples for tags in sample]), [], []
    for sample in samples:
        start_s, duration_s = _number(sample[0], "SampleTime"), _number(sample[0], "SampleDuration") or 0
        for number, own in enumerate(sample):
            position = _position(sample[0] | own, unit)
            if start_s is not None:
                fixes.append(Fix(start_s + duration_s * number / len(sample), position))
            with suppress(ValueError):
                moment = datetime.fromisoformat(str(own.get("GPSDateTime")).replace(":", "-", 2))
                records.append(Stamped(stamp_of(moment), position))
    # Some streams' own times are far off, and run on long after the clip has ended.
    if fixes and (fixes[-1].time_s <= length_s + 2 or not records):
        return Route(fixes)
    return timed(records, length_s, started_at) if records else None
