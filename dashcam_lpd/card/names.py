"""What dashcam makers' file names say: the camera, and its clock at the first frame."""

import re
from dataclasses import dataclass
from datetime import datetime

_CHANNELS = {"f": "front", "r": "rear", "b": "rear", "i": "interior", "t": "tele", "o": "optional", "back": "rear"}
_MAKERS = {
    "viofo": r"(?P<time>\d{4}_\d{4}_\d{6})(?:_\d+)?_?[pe]?(?P<channel>[frit])?",
    "blackvue": r"(?P<time>\d{8}_\d{6})_[a-z](?P<channel>[frio])?[ls]?",
    "nextbase": r"(?P<time>\d{6}_\d{6})_\d+_(?P<channel>[frb])(?P<quality>[hl])",
    "70mai": r"(?P<mode>no|ev|pa|la)(?P<time>\d{8}-\d{6})-\d+(?P<channel>[fbri])?",
    "thinkware": r"(?:rec|evt|park|man)_(?P<time>\d{8}_\d{6}|\d{4}(?:_\d\d){5})_(?P<channel>[fr])",
    "tesla": r"(?P<time>\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d)-(?P<channel>front|back|(?:left|right)_(?:repeater|pillar))",
    "garmin": r"grmn\d{4}",
}


@dataclass(frozen=True)
class ClipName:
    maker: str = ""
    camera: str = ""
    started_at: datetime | None = None
    time_lapse: bool = False
    low_quality: bool = False
    """Nextbase records each clip twice; this is the small twin."""


def parse_name(stem: str) -> ClipName:
    """An unknown name gives an empty answer."""
    for maker, pattern in _MAKERS.items():
        if found := re.fullmatch(pattern, stem.lower()):
            fields = {name: value or "" for name, value in found.groupdict().items()}
            digits, channel = re.sub(r"\D", "", fields.get("time", "")), fields.get("channel", "")
            try:
                started_at = (
                    datetime.strptime(digits.rjust(14, " ").replace("  ", "20"), "%Y%m%d%H%M%S") if digits else None
                )
            except ValueError:
                started_at = None  # a camera whose clock was never set
            camera = _CHANNELS.get(channel, channel)
            return ClipName(maker, camera, started_at, fields.get("mode") == "la", fields.get("quality") == "l")
    return ClipName()
