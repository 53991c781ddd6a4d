"""Plate text: its alphabet, formats to narrow a reading to, and forgiving search."""

import fnmatch
import re
import string
import unicodedata
from dataclasses import dataclass

from ..base.errors import UserError

ALPHABET = string.digits + string.ascii_uppercase
LOOK_ALIKES = {"O": "0", "Q": "0", "D": "0", "I": "1", "B": "8", "S": "5", "Z": "2", "G": "6"}
"""Characters that a search treats as one."""

CLASSES = {"A": string.ascii_uppercase, "9": string.digits, "?": ALPHABET}
"""What each mark of a format stands for."""


def bare(text: str) -> str:
    """Upper case, without accents, spaces or separators."""
    return re.sub("[^0-9A-Z]", "", unicodedata.normalize("NFKD", text).upper())


@dataclass(frozen=True)
class Pattern:
    """The formats that a plate may have. Each lists the characters allowed at each place."""

    formats: tuple[tuple[str, ...], ...]

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        formats = [re.sub(r"[\s.\-]", "", part) for part in text.upper().split(",")]
        if not all(formats) or set("".join(formats)) - set(CLASSES):
            raise UserError(
                f"the pattern {text!r} is not understood: write A for a letter, 9 for a digit and ? for either, "
                "with commas between formats, such as AA99AAA,AAA9999"
            )
        return cls(tuple(tuple(CLASSES[mark] for mark in marks) for marks in formats))


def searcher(query: str) -> re.Pattern[str]:
    """What `folded` plate text must match: the query anywhere in it, with ? for a character and * for any run."""
    wanted = folded(re.sub(r"[^0-9A-Z*?]", "", query.upper()))
    if not wanted or any(character.isalpha() and not character.isascii() for character in query):
        raise UserError(f"cannot search for {query!r}: use Latin letters, digits, ? and *")
    return re.compile(fnmatch.translate(f"*{wanted}*"))


def folded(text: str) -> str:
    return text.translate(str.maketrans(LOOK_ALIKES))
