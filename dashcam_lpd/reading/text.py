"""Plate text and its alphabet."""

import re
import string
import unicodedata

ALPHABET = string.digits + string.ascii_uppercase
TWINS = {"0": "O", "1": "I"}
"""Many plate fonts draw each of these digits and its letter alike."""

CLASSES = {"A": string.ascii_uppercase, "9": string.digits, "?": ALPHABET}
"""What each mark of a format stands for."""

UNACCENTED = {"Ø": "O", "Ł": "L", "Đ": "D"}
"""Letters whose stroke Unicode does not count as an accent."""

_PLAIN, _AS_DIGITS = str.maketrans(UNACCENTED), str.maketrans({letter: digit for digit, letter in TWINS.items()})


def unaccented(text: str) -> str:
    """Upper case, with accents split off as marks that are neither letters nor digits."""
    return unicodedata.normalize("NFKD", text).upper().translate(_PLAIN)


def is_latin(text: str) -> bool:
    """Whether `bare` keeps all its letters and digits."""
    return text.isascii() or all(character.isascii() or not character.isalnum() for character in unaccented(text))


def bare(text: str) -> str:
    """Upper case, without accents, spaces or separators."""
    return re.sub("[^0-9A-Z]", "", unaccented(text))


def folded(text: str) -> str:
    """With twins written as their digits, so that texts which may be drawn alike are equal."""
    return text.translate(_AS_DIGITS)
