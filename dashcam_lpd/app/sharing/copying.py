"""Making the copy, as `redact --tracks` does and from the same table."""

from dataclasses import replace
from pathlib import Path

from ...base.errors import UserError
from ...base.packing import pack
from ...commands.redaction.choices import RedactionChoices
from ...commands.redaction.job import RedactionJob
from ...files.guard import Guard
from ...files.paths import unused_path
from ...files.writing import remove_drafts
from ..errands import Errand
from ..opened import OpenedCard
from ..storage import Storage
from .review import Review


def make_copy(card: OpenedCard, review: Review, storage: Storage, errand: Errand) -> Path:
    draft, files, wishes = review.draft, review.files, review.draft.wishes
    if draft.unsearched:
        raise UserError("a part of the clip has not been searched, so plates and faces would stay clear in it")
    storage.require_written([files.boxes])
    choices = RedactionChoices(
        style=wishes.style, quality=wishes.quality, mute=wishes.mute, keep_overlay=wishes.keep_overlay
    )
    with card.reading(), Guard() as guard:
        guard.claim_files(copy := unused_path(storage.output / f"{review.path.stem[:60]} covered.mp4"))
        try:
            plan = replace(files.plan(files.boxes), overlay=draft.overlay)  # the one that the preview has shown
            job = RedactionJob(review.path, copy, choices, pack(plan), wishes.span)
            errand.notes += errand.do("Making the copy", job).notes
        finally:
            remove_drafts([copy])
    return copy
