"""What a clip's name and folders say: the camera, and its clock at the first frame.

Makers spell the same few parts differently: a mode, a date, a time, a counter and a channel mark. The date and time
are found first, and the words on either side are then read one by one.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

_TIME = r"(?:\d{6}|\d\d(?P<colon>[-_.:])\d\d(?P=colon)\d\d)"
_STAMPS = [
    re.compile(rf"(?<!\d)(?=(?P<stamp>{date}[-_. t]?{_TIME})(?!\d))")  # a look-ahead, so that candidates may overlap
    for date in (r"(?:19|20)\d\d(?:[-_.]?\d{4}|[-_.]\d\d[-_.]\d\d)", r"[1-6]\d{5}", r"0\d{5}")
]
_NUMBERED_CAMERA = r"(?:ch|cam|channel|camera)[-_ ]?\d(?!\d)"
_PARTS = re.compile(rf"(?:left|right)_(?:repeater|pillar)|{_NUMBERED_CAMERA}|[248]k|[^\W\d_]+|\d+")

_CAMERA_LETTERS = {"f": "front", "r": "rear", "b": "rear", "i": "interior", "t": "tele", "o": "optional"}
_CAMERA_WORDS = {
    **{word: word for word in ("front", "rear", "interior", "tele", "left", "right")},
    **{f"{side}_{mount}": f"{side}_{mount}" for side in ("left", "right") for mount in ("repeater", "pillar")},
    **{"back": "rear", "inside": "interior", "cabin": "interior"},
}
# Why a clip was recorded. One camera's clips follow one another across these.
_MODES = frozenset("n e p m g no ev pa la vl rec evt man pak park mot tim file norm emer event sos lock".split())  # noqa: SIM905
_TIME_LAPSE_MODES = frozenset(("la", "tim", "s", "q", "lapse", "timelapse"))

_SORTING_FOLDERS = re.compile(
    r"dcim|movie|emr|video|ro|blackvue|record|normal|event|parking|manual|(time_?)?lapse|protected|favorites|\w+_rec|"
    r"teslacam|(recent|saved|sentry)clips|\d{3}(event|saved|unsvd|tlpse|parkm|video)|"
    r"\d{4}-\d\d-\d\d(_\d\d-\d\d-\d\d)?"
)
_CAMERA_FOLDERS = {"movie_e": "rear", "emr_e": "rear", "extra": "interior"}  # FitCamX's and Wolfbox's


@dataclass(frozen=True)
class ClipName:
    camera: str = ""
    started_at: datetime | None = None
    counter: int | None = None
    """The running number of a name that has no time, such as GRMN0218."""
    style: tuple[str, ...] = ()
    """The words that were not understood. Any may be a channel mark, so clips that differ in them are kept apart."""
    doubtful: tuple[str, ...] = ()
    """Parts taken for a counter or a mode, which other clips may yet show to be a channel mark."""
    time_lapse: bool = False
    low_quality: bool = False
    """Nextbase records each clip twice; this is the small twin."""


def parse_name(stem: str) -> ClipName:
    stem = stem.lower()
    if stamp := _find_stamp(stem):
        started_at, start, end = stamp
        return _read_marks(_PARTS.findall(stem[:start]), _PARTS.findall(stem[end:]), started_at, None)
    parts = _PARTS.findall(stem)
    if counters := [at for at, part in enumerate(parts) if part.isdecimal() and 3 <= len(part) <= 9]:
        return _read_marks(parts[: counters[-1]], parts[counters[-1] :], None, int(parts[counters[-1]]))
    words = [part for part in parts if not part.isdecimal()]
    if len(words) == 1 and (camera := _spelled_camera(words[0])):
        return ClipName(camera)
    return ClipName(style=tuple(filter(_spelled_camera, words)), doubtful=tuple(parts))


def _find_stamp(stem: str) -> tuple[datetime, int, int] | None:
    """The first real date and time, and its span. Four-digit years go first, as a counter can look like a short one."""
    for pattern in _STAMPS:
        for found in pattern.finditer(stem):
            digits = re.sub(r"\D", "", found["stamp"])
            year, rest = int(digits[:-10]), [int(digits[-10:][at : at + 2]) for at in range(0, 10, 2)]
            month, day, hour, minute, second = rest
            with suppress(ValueError):
                return datetime(year + 2000 * (year < 100), month, day, hour, minute, second), *found.span("stamp")
    return None


def _spelled_camera(word: str) -> str:
    return f"CH{word[-1]}" if re.fullmatch(_NUMBERED_CAMERA, word) else _CAMERA_WORDS.get(word, "")


def _read_marks(before: list[str], after: list[str], started_at: datetime | None, counter: int | None) -> ClipName:
    leading, trailing = ([part for part in parts if not part.isdecimal()] for parts in (before, after))
    cameras, style, doubtful, low_quality = [], [], [], False
    first = trailing[0] if trailing else ""
    if found := re.fullmatch(r"[^frib] ([a-d])", " ".join(trailing)):  # Vantrue: a mode, then A for the front
        cameras, trailing = ["front" if found[1] == "a" else found[1].upper()], []
    elif re.fullmatch(r"[frb][hl]", first) and after[0].isdecimal():  # Nextbase: a channel, then a quality
        trailing[0], low_quality = first[0], first[1] == "l"
    elif re.fullmatch(r"[a-z][frio][ls]?|[pe]t", first) and (len(trailing) == 1 or first[0] in "nepm"):
        trailing[0] = first[1]  # BlackVue and Viofo: a mode, then a channel
        doubtful.append(first[0] if first[0] in "frlb" else "")  # FR and RR may also be two right-hand cameras
    for at, word in enumerate([*leading, *trailing]):
        if word in _MODES:
            continue
        is_mark = word in ("f", "r") or (len(word) == 1 and at >= len(leading) and (started_at or word in "abcdi"))
        camera = _CAMERA_LETTERS.get(word, word.upper()) if is_mark else _spelled_camera(word)
        cameras += [camera] if camera else []
        style += [word] if not camera or word == "b" else []  # B is the rear, unless there is an R as well
    if not cameras:
        doubtful += [*before, *after]
    elif len(after) > 1 and not after[-2].isdecimal() and len(after[-1]) == 1 and after[-1].isdecimal():  # R1, R2
        doubtful.append(after[-1])
    time_lapse = any(word in _TIME_LAPSE_MODES for word in leading)
    camera, *others = cameras or [""]
    return ClipName(camera, started_at, counter, (*style, *others), (*filter(None, doubtful),), time_lapse, low_quality)


@dataclass(frozen=True)
class Folders:
    card: tuple[str, ...]
    """The path without the folders by which a camera sorts its clips. It tells one card from another."""
    cameras: tuple[str, ...]
    """The cameras that folders name, innermost first."""
    time_lapse: bool


def parse_folders(folder: Path) -> Folders:
    card: list[str] = []
    cameras = []
    for name in reversed(folder.parts):
        word = re.sub(r"_(norm|emer|rec)$", "", name.lower())
        # Above the card, a folder called Front is the user's own, and so one more part of the card's name.
        if not card and (camera := _spelled_camera(word) or _CAMERA_FOLDERS.get(word)):
            cameras.append(camera)
        elif not card and re.fullmatch(r"[a-dfri]", word) and _SORTING_FOLDERS.fullmatch(folder.parent.name.lower()):
            cameras.append(word.upper() if word in "abcd" else _CAMERA_LETTERS[word])
        elif _spelled_camera(word) or not _SORTING_FOLDERS.fullmatch(name.lower()):
            card.append(name)
    time_lapse = any(re.fullmatch(r"(time_?)?lapse|\d{3}tlpse", name.lower()) for name in folder.parts[-2:])
    return Folders(tuple(reversed(card)), tuple(cameras), time_lapse)
