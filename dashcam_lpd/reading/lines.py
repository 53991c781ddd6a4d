"""Reading a line of print, a plate's length at a time."""

from itertools import pairwise

import cv2
import numpy as np

from ..core import Box, Image
from .ctc import character_starts
from .outline import Outline
from .reader import shipped_reader
from .text import ALPHABET

_STROKES_A_PIECE = 10  # about six characters
_LEGIBLE, _SURE = 0.6, 0.8  # the probabilities of a piece's characters on average, and of one that is given


def read_line(shades: Image, box: Box) -> str:
    """The characters that are plain to read, of light ink. O and I come as 0 and 1, and a slash may as 1 or 7."""
    rows, columns = box.slices(*shades.shape[::-1])
    crop = ~shades[max(rows.start - 1, 0) : rows.stop + 1, columns]
    crop = cv2.normalize(crop, crop, 0, 255, cv2.NORM_MINMAX)
    is_ink = crop[len(crop) // 4 : -len(crop) // 4] < cv2.threshold(crop, 0, 255, cv2.THRESH_OTSU)[0]
    strokes = np.diff(is_ink).sum(1).mean() / 2
    pieces = int(np.clip(round(strokes / _STROKES_A_PIECE), max(round(box.w / box.h / 6), 1), box.w / box.h / 2.5 + 1))
    paper, reach = crop.mean(0), max(round(box.h / 2), 1)
    even = np.linspace(0, len(paper), pieces + 1).astype(int)[1:-1]
    cuts = [0, *(at - reach + int(paper[at - reach : at + reach].argmax()) for at in even), len(paper)]
    return "".join(_read(crop[:, left:right], reach) for left, right in pairwise(cuts))


def _read(piece: Image, margin: int) -> str:
    paper = float(np.percentile(piece, 70))
    plate = cv2.copyMakeBorder(piece, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=paper)
    whole = Outline.of(Box(0, 0, plate.shape[1], plate.shape[0]))
    look = shipped_reader().look(plate, whole.grown(0.92, 0.72))
    text, probability = look.best
    if probability < _LEGIBLE ** len(text) or len(set(text)) < 2:
        return ""
    sure = np.where(look.steps.max(1) >= _SURE, look.steps.argmax(1), 0)
    return "".join(ALPHABET[number - 1] for number in sure[character_starts(sure)])
