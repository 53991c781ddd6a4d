"""The card or folder that the user has opened. The page names a clip only by its number here."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from ..base.errors import UserError
from ..commands.redaction.boxes import fingerprint
from ..files.paths import has_gone, real_path
from ..footage.clips import Clip, find_clips
from ..video.containers import read_length_s
from .troubles import EXPECTED, UNPLUGGED, shown

_LOOP_S = 330  # cameras cut a drive into clips of up to five minutes
_SAMPLED = 8  # clips; if all have gone, the card has


class Recording(Struct):
    """What the page is told of a clip. Times are on the camera's clock, as in the report."""

    name: str
    camera: str
    start: float | None
    end: float | None


class OpenedCard:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise UserError(f"{path}: no such file or folder")
        self.path, root = path, real_path(path)
        # A link on a card could lead to any file of the user's.
        self.clips = [clip for clip in find_clips([path]) if real_path(clip.path).is_relative_to(root)]
        if not self.clips:
            raise UserError(f"{path}: its only videos are links to other places; open the folder that they are in")
        self.recordings = _recordings(self.clips)
        self.fingerprints: dict[int, str] = {}

    def clip(self, number: int) -> Clip:
        if not 0 <= number < len(self.clips):
            raise UserError("that clip is not in the folder that is open")
        return self.clips[number]

    def fingerprint(self, number: int) -> str:
        """It is remembered, so that edits can be filed while the card is out."""
        if number not in self.fingerprints:
            self.fingerprints[number] = fingerprint(self.clip(number).path)
        return self.fingerprints[number]

    @property
    def is_unplugged(self) -> bool:
        return all(has_gone(clip.path) for clip in self.clips[:: len(self.clips) // _SAMPLED + 1])

    @contextmanager
    def reading(self) -> Iterator[None]:
        """An error that comes of the card being out is told as that."""
        try:
            yield
        except EXPECTED:
            if self.is_unplugged:
                raise UserError(UNPLUGGED) from None
            raise


def _recordings(clips: list[Clip]) -> list[Recording]:
    """A clip is taken to last until its camera's next. Only the last of each drive is opened, for its length."""
    starts = [clip.started_at.replace(tzinfo=UTC).timestamp() if clip.started_at else None for clip in clips]
    dated = sorted((clip.recorder, at, n) for n, (clip, at) in enumerate(zip(clips, starts, strict=True)) if at)
    ends = {n: then for (own, at, n), (other, then, _) in pairwise(dated) if own == other and 0 < then - at < _LOOP_S}
    return [
        Recording(shown(clip.path.name), shown(clip.camera), at, at and (ends.get(n) or at + _length_s(clip)))
        for n, (clip, at) in enumerate(zip(clips, starts, strict=True))
    ]


def _length_s(clip: Clip) -> float:
    return max(read_length_s(clip.path) or 0, 1)
