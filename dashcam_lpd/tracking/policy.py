"""The user's settings, completed for the footage in hand."""

from dataclasses import dataclass
from typing import Self

from ..core.settings import Settings
from .eagerness import Careful, Eager

_HITS = 3  # with two, a sign or a wall now and then gets an id, and so an event


@dataclass(frozen=True)
class Hindsight:
    hold_s: float
    """How long results wait, so that later frames can correct them."""
    coast_s: float = 0.0
    """How long a missed plate is reported all the same."""


NO_HINDSIGHT = Hindsight(hold_s=0.0, coast_s=0.1)  # a brief miss is more often a flicker than the end


@dataclass(frozen=True)
class Policy:
    settings: Settings
    scans_per_s: float
    hits_to_promote: int
    eagerness: Careful
    hindsight: Hindsight

    @classmethod
    def for_recordings(cls, settings: Settings) -> Self:
        hindsight = Hindsight(settings.hold_back_s) if settings.hold_back_s else NO_HINDSIGHT
        return cls(
            settings, settings.scans_per_s or 3, settings.hits_to_promote or _HITS, _eagerness(settings), hindsight
        )

    @classmethod
    def for_live(cls, settings: Settings, share: float = 1) -> Self:
        """Without hindsight a plate's first frames cannot be filled in later, so it is looked for more often.

        A camera with only a `share` of two cores scans less. Glances still find the plates that can be read.
        """
        scans_per_s = settings.scans_per_s or min(max(10 * share, 3), 10)
        return cls(settings, scans_per_s, settings.hits_to_promote or _HITS, _eagerness(settings), NO_HINDSIGHT)


def _eagerness(settings: Settings) -> Careful:
    return Eager() if settings.keep_unconfirmed else Careful()
