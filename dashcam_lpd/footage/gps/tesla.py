"""Tesla's message in each frame: a protocol buffer in an H.264 SEI unit."""

import math
import re
import struct
from collections.abc import Iterator
from contextlib import suppress

import av
from av.container import InputContainer

from ...core.routes import Fix, Position, Route

MESSAGE = re.compile(rb"\x06\x05(.)(BBB+i)", re.DOTALL)
_SPEED, _LATITUDE, _LONGITUDE = 4, 11, 12
_NUMBERS = {1: struct.Struct("<d"), 5: struct.Struct("<f")}  # by wire type
_SEARCHED = 512  # bytes of a packet; the message comes before the picture


def _varint(data: Iterator[int]) -> int:
    value = 0
    for place, byte in enumerate(data):
        value |= (byte & 127) << 7 * place
        if byte < 128:
            break
    return value


def _position(message: bytes) -> Position:
    data, fields = iter(message), {}
    with suppress(struct.error):
        while key := _varint(data):
            if number := _NUMBERS.get(key & 7):
                [fields[key >> 3]] = number.unpack(
                    bytes(byte for _, byte in zip(range(number.size), data, strict=False))
                )
            elif key & 7:
                break
            else:
                _varint(data)
    speed = abs(fields.get(_SPEED, 0)) * 3.6  # a field that is zero is left out
    return Position(fields.get(_LATITUDE, 0), fields.get(_LONGITUDE, 0), speed if math.isfinite(speed) else None)


def read_tesla(container: InputContainer) -> Route:
    stream, fixes = container.streams.video[0], []
    with suppress(av.FFmpegError):  # tracking reports the damage
        for packet in container.demux(stream):
            head = bytes(memoryview(packet)[:_SEARCHED]).replace(b"\0\0\3", b"\0\0") if packet.size else b""
            if packet.pts is not None and (found := MESSAGE.search(head)):
                time_s = float((packet.pts - (stream.start_time or 0)) * (stream.time_base or 0))
                fixes.append(Fix(time_s, _position(head[found.end() : found.start(2) + ord(found[1])])))
    return Route(fixes)
