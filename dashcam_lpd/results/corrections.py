"""A track's text, from rows of which the user may have changed any one."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ..core import Guess
from ..files.tables import TableRow
from ..reading.fusion import Reading
from .schema import read_reading, read_text_cell


class TrackText:
    def __init__(self) -> None:
        self.guess = ""
        """The reader's own first candidate, whatever the user has typed since."""
        self._reading = Reading()
        self._typed: dict[str, TableRow] = {}
        self._counts = Counter[tuple[str, str]]()
        """Rows, by what was written beside their text and by that text."""

    def see(self, row: TableRow) -> None:
        text, confidence, candidates = read_text_cell(row), row.text("text_confidence"), row.text("candidates")
        key = candidates or confidence, text
        self._counts[key] += 1
        if self._counts[key] > 1:
            return
        self._reading = self._reading.or_better(read_reading(row))
        guess = candidates.partition(":")[0].upper()
        self.guess = self.guess or guess
        is_unpaired = row.cells.keys() >= {"text", "text_confidence"} and bool(text) != bool(confidence)
        if is_unpaired or (text and guess and text != guess):
            self._typed.setdefault(text, row)

    def add(self, other: "TrackText") -> None:
        self.guess, self._reading = self.guess or other.guess, self._reading.or_better(other._reading)
        self._typed = other._typed | self._typed
        self._counts += other._counts

    def correction(self) -> Reading | None:
        """What the user has typed. A text that was blanked leaves the plate unread."""
        if len(texts := list(filter(None, self._typed))) > 1:
            first, second = (self._typed[text] for text in texts[:2])
            raise second.error(f"its text was changed to {texts[1]}, but in line {first.line} to {texts[0]}; keep one")
        text = next(iter(texts or self._typed or self._odd_ones()), None)
        return None if text is None else Reading(text, 1.0, (Guess(text, 1.0),)) if text else Reading()

    def reading(self) -> Reading | None:
        """None if the rows say nothing."""
        typed = self.correction()
        return typed if typed is not None else self._reading if self._reading.candidates else None

    def _odd_ones(self) -> Iterator[str]:
        """Rows that were written alike had one text, so the rarer is the user's."""
        texts = defaultdict(list)
        for (beside, text), _ in self._counts.most_common():
            texts[beside].append(text)
        return (own[-1] for beside, own in texts.items() if beside and len(own) > 1)
