"""How readily the tracker believes in a plate. Each method is one of the points on which careful and eager differ."""

from ..core import Box, Detection, Frame, Mark

UNCONFIRMED = "unconfirmed"
"""The state of a mark after a look for the plate has failed, until a later hit shows that it was there all along."""


class Careful:
    """Reports a plate only where it has been seen to be. A false track is the worse mistake."""

    max_cars = 200
    patience = 1
    """A car that moves as expected is followed and checked once in this many frames."""
    least_in_view = 0.5
    """A plate has left when no more than this share of it is in the picture."""
    edge_caution = 5
    """How much surer a candidate must be at the edge, which hides what it is fixed to: a sign's post, or a car."""
    scans_bands = True
    """Whether most scans may look for small plates only in the rows where plates have been."""

    def ends_tracks(self, frame: Frame) -> bool:
        return frame.after_cut

    def may_spawn(self, hit: Detection, frame: Frame) -> bool:
        """Whether a hit that is sure enough by the settings may start a candidate."""
        return True

    def lets_cling(self, *, is_known: bool, is_recent: bool, is_cut_by_edge: bool) -> bool:
        """Whether KCF alone may keep a well-seen plate."""
        return is_known and is_recent

    def fills_gap(self, *, was_lost: bool) -> bool:
        """Whether a hit vouches for the frames since the last."""
        return not was_lost

    def is_held(self, hit: Box, car: Box) -> bool:
        """Whether a hit is on a plate that a car has already."""
        return hit.overlap(car) >= 0.5 * min(car.area, hit.area)

    def reports(self, mark: Mark) -> bool:
        return mark.state != UNCONFIRMED


class Eager(Careful):
    """Also reports where a plate probably is. A missed frame is the worse mistake."""

    least_in_view = 0.0
    edge_caution = 1
    scans_bands = False

    def lets_cling(self, *, is_known: bool, is_recent: bool, is_cut_by_edge: bool) -> bool:
        return is_recent or is_cut_by_edge

    def fills_gap(self, *, was_lost: bool) -> bool:
        return True

    def is_held(self, hit: Box, car: Box) -> bool:
        """A car on a small part of a plate does not stand for the whole."""
        return hit.overlap(car) >= 0.5 * hit.area

    def reports(self, mark: Mark) -> bool:
        return True
