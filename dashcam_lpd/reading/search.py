"""Finding plates by a text that may be partial, misread or half remembered. The report's page does the same."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.errors import UserError
from .fusion import Reading
from .text import UNACCENTED, folded, is_latin, unaccented

LOOK_ALIKES = ("0QD", "8B", "5S", "2Z", "6G")
"""Any number of mix-ups within these groups is forgiven."""

ALIKE, SLIP = 1, 64
"""The costs of such a mix-up, and of any other character that is wrong, missing, extra or swapped with the next."""

CHANCES = {"alike": 0.2, "slip": 0.005, "part": 0.3}
"""What a match is worth for each mix-up, for each slip, and for being only a part of the plate."""

SLIP_FROM = (5, 6)
"""The characters that a query needs to be forgiven one slip, and a second on a plate with no sure text."""

LONGEST = 24

RULES = {
    "lookAlikes": LOOK_ALIKES,
    "alike": ALIKE,
    "slip": SLIP,
    "chances": CHANCES,
    "slipFrom": SLIP_FROM,
    "longest": LONGEST,
    "unaccented": UNACCENTED,
}
"""For the page's script."""


class Match(NamedTuple):
    number: int
    """The reading's place among those searched."""
    score: float
    text: str
    """The candidate that fits best."""
    certain: bool
    """Whether the plate's sure text holds the query as it was typed."""


def parse_query(query: str) -> str:
    """Its characters, with ? for any one and * for any run."""
    wanted = folded(re.sub(r"\*+", "*", re.sub("[^0-9A-Z*?]", "", unaccented(query))))
    if not wanted or not is_latin(query):
        raise UserError(f"cannot search for {query!r}: use Latin letters, digits, ? and *")
    if len(wanted) > LONGEST:
        raise UserError(f"cannot search for more than {LONGEST} characters")
    return wanted


def search(query: str, readings: Sequence[Reading]) -> list[Match]:
    """The readings that the query may be, or be part of, best first."""
    wanted = parse_query(query)
    guesses = [guess for reading in readings for guess in reading.candidates]
    if not guesses:
        return []
    owners = np.repeat(np.arange(len(readings)), [len(reading.candidates) for reading in readings])
    columns, lengths = _as_columns([text for text, _ in guesses])
    costs = _costs(wanted, columns, lengths)
    slips, alikes = np.divmod(costs, SLIP)
    known, sure = sum(map(str.isalnum, wanted)), np.array([bool(reading.text) for reading in readings])[owners]
    forgiven = int(known >= SLIP_FROM[0]) + ((known >= SLIP_FROM[1]) & ~sure)
    scores = np.array([chance for _, chance in guesses]) * CHANCES["alike"] ** alikes * CHANCES["slip"] ** slips
    scores *= np.where(lengths > len(wanted.replace("*", "")), CHANCES["part"], 1)
    found = (slips <= forgiven).nonzero()[0]
    totals = np.bincount(owners[found], scores[found])
    ranked = found[(-scores[found]).argsort(kind="stable")][::-1]
    best = dict(zip(owners[ranked].tolist(), ranked.tolist(), strict=True))
    exact = found[costs[found] == 0].tolist()
    certain = {int(owners[index]) for index in exact if guesses[index].text == readings[owners[index]].text}
    matches = [
        Match(owner, float(totals[owner]), guesses[index].text, owner in certain) for owner, index in best.items()
    ]
    return sorted(matches, key=lambda match: (not match.certain, -match.score, match.number))


def may_fit(query: str, texts: Sequence[str]) -> list[int]:
    """The places of the texts that `search` would match on a plate with no sure text, where it forgives most."""
    wanted = parse_query(query)
    forgiven = sum(sum(map(str.isalnum, wanted)) >= least for least in SLIP_FROM)
    return (_costs(wanted, *_as_columns(texts)) // SLIP <= forgiven).nonzero()[0].tolist() if texts else []


def _as_columns(texts: Sequence[str]) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """Their characters, and their lengths."""
    plain = np.array(folded("\n".join(texts)).split("\n"), f"S{LONGEST}")
    lengths = np.char.str_len(plain)
    return plain.view(np.uint8).reshape(-1, LONGEST).T[: lengths.max()].copy(), lengths


def _costs(wanted: str, columns: NDArray[np.uint8], lengths: NDArray[np.intp]) -> NDArray[np.int16]:
    """For each text, the least cost of editing any stretch of it into `wanted`. `columns` is characters × texts."""
    before = row = np.zeros((len(columns) + 1, len(lengths)), np.int16)
    for place, mark in enumerate(wanted):
        if mark == "*":
            before, row = row, np.minimum.accumulate(row)
            continue
        prices = np.full(256, 0 if mark == "?" else SLIP, np.int16)
        prices[list("".join(group for group in LOOK_ALIKES if mark in group).encode())] = ALIKE
        prices[ord(mark)] = 0
        new = row + SLIP
        np.minimum(new[1:], row[:-1] + prices[columns], out=new[1:])
        if place:
            swapped = (columns[:-1] == ord(mark)) & (columns[1:] == ord(wanted[place - 1]))
            np.minimum(new[2:], before[:-2] + SLIP, out=new[2:], where=swapped)
        for end in range(1, len(new)):
            np.minimum(new[end], new[end - 1] + SLIP, out=new[end])
        before, row = row, new
    return np.asarray(row.min(0, initial=2**14, where=np.arange(len(row))[:, None] <= lengths))
