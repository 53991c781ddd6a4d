"""Fixes that are written as plain text: NMEA, and the lines of Juscar and Beferich."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ...core.routes import Position
from .timing import NO_LOCK, Stamped, stamp_of

KMH_A_KNOT = 1.852
_CHUNK, _LONGEST = 1 << 22, 200
_RMC = re.compile(rb"RMC,(\d{6})(\.\d+)?,([AV]),([\d.]*),([NS]?),([\d.]*),([EW]?),([\d.]*),[\d.]*,(\d{6}),")
_LINE = re.compile(rb"(\d{4}/\d\d/\d\d \d\d:\d\d:\d\d) ([NS]):([\d.]+) ([EW]):([\d.]+) ([\d.]+) km/h")


def _signed(degrees: float, side: bytes) -> float:
    return -degrees if side in (b"S", b"W") else degrees


def _degrees(minutes: bytes, side: bytes) -> float:
    """NMEA writes the degrees and the minutes as one number."""
    whole, rest = divmod(float(minutes), 100)
    return _signed(whole + rest / 60, side)


def _sentence(found: re.Match[bytes]) -> Stamped:
    time, fraction, status, latitude, north, longitude, east, knots, date = found.groups()
    stamp_s = stamp_of(datetime.strptime((date + time).decode(), "%d%m%y%H%M%S")) + float(fraction or 0)
    if status != b"A":
        return Stamped(stamp_s, NO_LOCK)
    speed = float(knots) * KMH_A_KNOT if knots else None
    return Stamped(stamp_s, Position(_degrees(latitude, north), _degrees(longitude, east), speed))


def _line(found: re.Match[bytes]) -> Stamped:
    time, north, latitude, east, longitude, speed = found.groups()
    position = Position(_signed(float(latitude), north), _signed(float(longitude), east), float(speed))
    return Stamped(stamp_of(datetime.strptime(time.decode(), "%Y/%m/%d %H:%M:%S")), position)


def _chunks(path: Path) -> Iterator[bytes]:
    """They overlap, so that each record is whole in one."""
    with path.open("rb") as file:
        end = b""
        while chunk := file.read(_CHUNK):
            yield end + chunk
            end = chunk[-_LONGEST:]


def read_texts(path: Path) -> list[Stamped]:
    """From anywhere in a sidecar or a clip."""
    records = set()
    for chunk in _chunks(path):
        for sign, pattern, parse in ((b"RMC,", _RMC, _sentence), (b" km/h", _LINE, _line)):
            for found in pattern.finditer(chunk) if sign in chunk else ():
                with suppress(ValueError):  # a torn record
                    records.add(parse(found))
    return sorted(records, key=lambda record: (record.stamp_s, record.position[:2]))
