"""What the page asks of the server in sharing a clip."""

from functools import partial
from typing import Annotated

from msgspec import Meta

from ...base.limits import MAX_SIDE
from ..calls import route
from ..desk import CardWork, Desk
from ..shares import Seconds, Shares, in_pixels
from .copying import make_copy
from .drafts import Wishes
from .review import ReviewState

_Length = Annotated[int, Meta(ge=1, le=MAX_SIDE)]


def review(work: CardWork, clip: int) -> ReviewState:
    return work.review(clip).state()


def wish(work: CardWork, clip: int, wishes: Wishes) -> None:
    work.review(clip).wish(wishes)


def clear(work: CardWork, clip: int, cover: int, is_clear: bool) -> None:
    work.review(clip).set_clear(cover, is_clear)


def delete(work: CardWork, clip: int, cover: int) -> None:
    work.review(clip).delete(cover)


def adjust(
    work: CardWork, clip: int, cover: int, time: Seconds, box: Shares, size: tuple[_Length, _Length], everywhere: bool
) -> None:
    work.review(clip).adjust(cover, time, in_pixels(box, size), everywhere)


def undo(work: CardWork, clip: int) -> None:
    work.review(clip).undo()


def redo(work: CardWork, clip: int) -> None:
    work.review(clip).redo()


def search(work: CardWork, clip: int) -> int:
    return work.start("search", clip, work.review(clip).search)


def follow(work: CardWork, clip: int, time: Seconds, box: Shares, size: tuple[_Length, _Length]) -> int:
    return work.start("follow", clip, partial(work.review(clip).add, time, in_pixels(box, size)))


def copy(desk: Desk, work: CardWork, clip: int) -> int:
    return work.start("copy", clip, partial(make_copy, work.card, work.review(clip), desk.storage))


_REVIEW = "/cards/{card:int}/clips/{clip:int}/review"
ROUTES = [
    route("GET", _REVIEW, review),
    *(
        route("POST", f"{_REVIEW}/{change.__name__}", change)
        for change in (wish, clear, delete, adjust, undo, redo, search, follow, copy)
    ),
]
