"""Following the boxes that a user added to a plan."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from ...detection.faces import face_target
from ...loop.drawn import DrawnBox, FramesFrom, follow_drawn
from .choices import RedactionChoices
from .plan import Plan, Track

_ON_THE_LINE = 0.7  # overlap


def _added_boxes(plan: Plan, kept: Collection[int]) -> Iterator[DrawnBox]:
    """Those with a frame beside them that has no row. Each is followed as far as its track's next rows."""
    for track_id, track in plan.tracks.items():
        rows = sorted(track)
        for after, index, before in zip([-1, *rows], rows, [*rows[1:], None], strict=False):
            drawn, state = DrawnBox(index, track[index].box, track_id, after, before), track[index].state
            # A track of one row was typed too, perhaps over a copy of one of ours.
            is_added = (state == "added" or (len(track) == 1 and state != "fixed")) and track_id not in kept
            if is_added and (drawn.reaches(index - 1) or drawn.reaches(index + 1)):
                yield drawn


def follow_added(plan: Plan, frames_from: FramesFrom, choices: RedactionChoices) -> None:
    """The straight line between two rows is covered too: a path that leaves it becomes a further track."""
    paths: dict[int, Track] = defaultdict(dict)
    steps: dict[tuple[int, int], tuple[bool, int]] = {}
    added = list(_added_boxes(plan, choices.keep))
    targets = [choices.recipe.target(), face_target(choices.face_model)] if added else []
    plan.fill_gaps()
    for drawn, frame, mark, _ in follow_drawn(frames_from, added, targets):
        place, doubt = (drawn.track_id, frame.index), (mark.state == "extended", abs(frame.index - drawn.frame))
        if doubt <= steps.get(place, doubt):
            typed, steps[place] = plan.tracks[drawn.track_id][drawn.frame], doubt
            paths[drawn.track_id][frame.index] = mark._replace(outline=typed.outline, kind=typed.kind)
    for track_id, path in paths.items():
        track = plan.tracks[track_id]
        strays = [i for i in path.keys() & track.keys() if path[i].box.iou(track[i].box) < _ON_THE_LINE]
        if any(path[index].state == "followed" for index in strays):
            detour = (i for i in range(min(strays), max(strays) + 1) if i in path)
            plan.tracks[max(plan.tracks) + 1] = {i: path[i]._replace(state="followed") for i in detour}
        plan.tracks[track_id] = path | track
    plan.fill_gaps()
