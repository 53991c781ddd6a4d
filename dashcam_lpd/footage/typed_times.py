"""Times and lengths of time, as people type them."""

import re
from calendar import month_abbr
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from dateutil import parser

from ..base.errors import UserError
from .names import parse_name

_LONGEST = 80
_NUMBER = r"\d{1,9}(?:[.,]\d+)?"
_UNITS = {"d(?:ays?)?": 86400, "h(?:ours?|rs?)?": 3600, "m(?:in(?:ute)?s?)?": 60, "s(?:ec(?:ond)?s?)?": 1}
_WITH_UNITS = re.compile("".join(rf"(?:({_NUMBER}) ?{unit} ?)?" for unit in _UNITS))
_WITH_COLONS = re.compile(r"(?:(?:(\d{1,4}):)?(\d{1,4}):(?=[0-5]\d(?!\d)))?" + f"({_NUMBER})")
_AS_IN_A_NAME = re.compile(r"(\d{4}[-.]\d\d[-.]\d\d )?[^\s:]+(?<![ap]m)(?<!\dz)(?<![-+]\d{4})")  # and with no zone
_SPELLINGS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"([ap])\. ?m\.?", r"\1m"),
    (r"\b(noon|midday)\b", "12pm"),
    (r"((?<=:\d\d) ?(h|hrs)| ?uhr)$", ""),
    (r"^(\d\d?)\.(0?[1-9]|1[0-2])(\.$|\.?(?= \d))", lambda found: f"{found[1]} {month_abbr[int(found[2])].lower()}"),
    (r"(?<![\d.:])(\d\d?)\.(\d\d)(?= ?[ap]m|$)", r"\1:\2"),  # 14.30
)
_MOST_SHIFT = timedelta(days=36525)


def _plain(text: str) -> str:
    return " ".join(text.replace("−", "-").lower().split())[: _LONGEST + 1]


def length_s(text: str) -> float | None:
    """Such as 90, 1:30, 0:01:30 or 1m30s, with or without a plus. None if it is not a length."""
    plain = _plain(text).removeprefix("+").strip()
    found = _WITH_COLONS.fullmatch(plain) or _WITH_UNITS.fullmatch(plain)
    if not (plain and found):
        return None
    parts = zip(reversed(found.groups("0")), reversed(_UNITS.values()), strict=False)
    return sum(float(number.replace(",", ".")) * seconds for number, seconds in parts)


def clock_shift(text: str) -> timedelta:
    plain = _plain(text)
    seconds = length_s(plain.removeprefix("-"))
    if seconds is None or (seconds and not re.search("[dhms]|:.*:", plain)):  # 1:30 may be hours or minutes
        raise UserError(f"--clock-offset {text!r:.80} is not understood: give its units, such as +1h or -2m30s")
    if seconds > _MOST_SHIFT.total_seconds():
        raise UserError(f"--clock-offset {text!r:.80} is more than the limit of 100 years")
    return timedelta(seconds=-seconds if plain.startswith("-") else seconds)


def _respelt(plain: str) -> str:
    """With what dateutil would refuse or misread put in its terms."""
    if _AS_IN_A_NAME.fullmatch(plain) and (at := parse_name(plain).started_at):
        return at.isoformat(" ")
    for pattern, replacement in _SPELLINGS:
        plain = re.sub(pattern, replacement, plain)
    return plain


class TypedTime:
    """It may be an offset into a clip, a time on the clock, or as 12:30 is, either."""

    def __init__(self, option: str, text: str, *, is_end: bool = False) -> None:
        self._name, self._is_end = f"{option} {text!r:.80}", is_end
        self.offset_s = length_s(text)
        self._text = _respelt(_plain(text))
        # Most of the world puts the day first, and all who write it with dots.
        self._is_day_first = not re.match(r"\D*(\d\d?:[\d:]+\D+)?\d{4}", self._text)
        self.is_on_clock = not re.fullmatch(r"[+-].*|\d{1,7}([.,]\d+)?|[\d., ]+(m|min|s|sec)\b.*|\d+m\d.*", self._text)
        self.is_on_clock = self.is_on_clock and len(text.strip()) <= _LONGEST and bool(self.on(date(2000, 1, 1)))
        if not self.is_on_clock and self.offset_s is None:
            raise UserError(f"{self} is not understood: write such as 2026-05-01 14:30, 14:30, or +1:30 into a clip")
        if self.is_on_clock:
            self._refuse_doubt()

    def __str__(self) -> str:
        return self._name

    def on(self, day: date) -> datetime | None:
        """What it leaves out of the date is taken from `day`. A date alone means the start of that day, or its end."""
        early, late = (self._parse(datetime.combine(day, at), self._is_day_first) for at in (time.min, time.max))
        if early and late and self._is_end and early.hour != late.hour:
            return late
        return early

    def _parse(self, default: datetime, day_first: bool) -> datetime | None:
        with suppress(ValueError, OverflowError):
            moment = parser.parse(self._text.upper(), default=default, dayfirst=day_first, tzinfos=self._refuse_zone)
            return moment if 1900 < moment.year < 2200 else None
        return None

    def _refuse_zone(self, name: str | None, offset: int | None) -> None:
        if offset is not None:
            raise UserError(f"{self} has a time zone, and a camera's clock has none; write the time that it showed")
        if name:
            raise ValueError(name)

    def _refuse_doubt(self) -> None:
        if re.search(r"(?<![\d-])\d\d-\d\d-\d\d(?!\d)", self._text):
            raise UserError(f"{self} is ambiguous: the year may be first or last; write it in full")
        one, other = (self._parse(datetime(2000, 1, 1), day_first) for day_first in (True, False))
        if one and other and one != other and self._is_day_first and not re.search(r"\d\.\d+\.\d{4}", self._text):
            raise UserError(
                f"{self} is ambiguous: it may be {one.day} {one:%B} or {other.day} {other:%B}; "
                "name the month, or put the year first"
            )
