"""Telling at a glance whether a clip may hold positions, as asking exiftool takes a hundred times as long."""

import re
from pathlib import Path

from ...video.containers import open_container
from .tesla import MESSAGE

_ENDS = 1 << 20
_MARKS = [
    re.compile(mark, re.DOTALL) for mark in (rb"freeGPS", rb"LIGOGPS", rb"gps[ 0a](?<=\0..gps.)", rb"GPS (?<=\0..GPS )")
]
_TS_PACKET, _FIRST_PID, _PADDING_PID = 188, 0x20, 0x1FFF


class Signs:
    def __init__(self, path: Path) -> None:
        with open_container(path, header_only=True) as container:
            kinds, is_transport = [stream.type for stream in container.streams], container.format.name == "mpegts"
        with path.open("rb") as file:
            head = file.read(_ENDS)
            file.seek(max(len(head), path.stat().st_size - _ENDS))
            ends = head + file.read()
        self.is_tesla = bool(MESSAGE.search(head))
        self.has_gps = any(mark.search(ends) for mark in _MARKS)
        self.has_data = "data" in kinds or "subtitle" in kinds or (is_transport and _channels(head) > len(kinds) + 1)
        """Something beside pictures and sound, which may be only a time code."""


def _channels(head: bytes) -> int:
    """A transport stream has one for each stream and one that lists them. Novatek's GPS is in an unlisted one."""
    pids = {(high & 0x1F) << 8 | low for high, low in zip(head[1::_TS_PACKET], head[2::_TS_PACKET], strict=False)}
    return sum(_FIRST_PID <= pid < _PADDING_PID for pid in pids)
