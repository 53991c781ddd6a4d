"""Redacting one file. Nothing gets the output's name until every frame has been analysed and covered."""

import math
from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path

import av
from av.stream import Disposition

from ...base.errors import FileFailed, UserError, failing_alone
from ...base.packing import unpack
from ...batch.workers import report_progress
from ...card.spots import SpotCheck
from ...core import Frame
from ...core.spans import WHOLE, Span
from ...files.paths import is_there, stamp
from ...photos.images import IMAGE_SUFFIXES
from ...photos.pages import Pages, read_pages, write_pages
from ...video.audio import carried_streams
from ...video.canvas import Canvas
from ...video.frames import frame_from_array
from ...video.reader import VideoFile
from ...video.writer import write_copy
from .choices import RedactionChoices
from .completion import Completion
from .following import follow_added
from .overlay import SAMPLES, Overlay, find_overlay
from .photos import search_photo
from .plan import Plan
from .rendering import Redacted, Rendering, without_kept
from .search import SearchJob, open_clip
from .survey import survey

_SHORTEST_FRAME_MS = 10


@dataclass(frozen=True)
class RedactionJob:
    path: Path
    output: Path
    choices: RedactionChoices
    given_plan: bytes | None = None
    """The user's own boxes, packed."""
    span: Span = WHOLE

    def __call__(self) -> Redacted:
        plan = unpack(self.given_plan, Plan) if self.given_plan else None
        try:
            with failing_alone():
                return self._still(plan) if self.path.suffix.lower() in IMAGE_SUFFIXES else self._clip(plan)
        except av.FFmpegError as error:
            if isinstance(error, OSError):  # a full disk is the whole run's problem
                raise OSError(error.errno, error.strerror, str(self.output)) from None
            raise FileFailed(f"{self.path}: its copy could not be encoded ({error.strerror})") from None

    def _still(self, given: Plan | None) -> Redacted:
        pages = read_pages(self.path)
        overlay = _overlay_of(pages)
        plan = replace(given or self._search(pages), overlay=overlay)
        if not given and (pages.durations_ms or len(pages.pictures) == 1):
            plan = plan.with_overlay(overlay, pages.pictures[0].shape[1::-1])
        if given and pages.durations_ms:
            follow_added(plan, partial(_frames, pages), self.choices)
        if self.choices.faces and not plan.has_faces:
            plan.add_faces(self._search(pages))
        plan.fill_gaps()
        rendering = Rendering(
            self.path, without_kept(plan, self.choices.keep, self.path), self.choices, self._spots(plan)
        )
        for frame, picture in zip(_frames(pages), pages.pictures, strict=True):
            rendering.paint(frame, Canvas([picture]))
        result = rendering.finish()
        write_pages(self.output, pages)
        report_progress(0.6 if pages.durations_ms and not given else 1)
        return replace(result, dropped=["image tags and thumbnails"])

    def _search(self, pages: Pages) -> Plan:
        """An animation is tracked, with a scan of every frame. Other pages have nothing to do with one another."""
        count, recipe, faces = len(pages.pictures), self.choices.recipe, self.choices.face_target()
        if pages.durations_ms:
            fps = 1000 / max(sum(pages.durations_ms) / count, _SHORTEST_FRAME_MS)
            thorough = replace(recipe, settings=replace(recipe.settings, every=1))
            return survey(self.path, _frames(pages), fps, count, thorough, self.choices.numbering, faces=faces)
        plan = Plan(times=dict.fromkeys(range(count), 0.0), frames=count, has_faces=bool(faces))
        for index, picture in enumerate(pages.pictures):
            for mark, is_likely in search_photo(picture, recipe.target(), faces):
                if is_likely:
                    plan.tracks[len(plan.tracks) + 1] = {index: mark}
                else:
                    plan.doubts.append({index: mark})
        return plan

    def _clip(self, plan: Plan | None) -> Redacted:
        with open_clip(self.path, self.choices) as video:
            before, is_in_doubt = stamp(self.path), bool(plan and not plan.knows_stream and video.cameras > 1)
        search = SearchJob(self.path, self.choices, self.span)
        if not plan or (is_in_doubt and not plan.tracks):
            plan = search()
            spots, plan = self._spots(plan), without_kept(plan, self.choices.keep, self.path)
        else:
            completion = Completion(search)
            spots, plan = self._spots(completion.in_span(plan), is_in_doubt), completion.completed(plan)
        with (
            open_clip(self.path, self.choices, self.span, exact=True) as video,
            write_copy(self.output, video, self.choices.quality, mute=self.choices.mute) as writer,
        ):
            rendering = Rendering(self.path, plan, self.choices, spots)
            for frame in video.frames():
                canvas = Canvas.of(frame)
                rendering.paint(frame, canvas)
                writer.write(frame, canvas)
                report_progress((1 if self.given_plan else 0.6) / (video.expected_frames or math.inf))
            result = rendering.finish()
            if not is_there(self.path) or stamp(self.path) != before:
                raise UserError(f"{self.path}: it changed while it was being redacted")
            has_sound = bool(carried_streams(video.container))
            return replace(result, dropped=_dropped(video), notes=video.notes, has_sound=has_sound)

    def _spots(self, plan: Plan, may_be_other_stream: bool = False) -> SpotCheck:
        """A plan that is known to be this video's needs no check."""
        tracks = plan.tracks.values() if may_be_other_stream or not plan.is_vouched else ()
        marks = (mark for track in tracks for mark in track.items())
        return SpotCheck(self.path, marks, self.choices.recipe.target(), may_be_other_stream=may_be_other_stream)


def _frames(pages: Pages, first: int = 0, step: int = 1) -> Generator[Frame]:
    steps_s = [max(duration, _SHORTEST_FRAME_MS) / 1000 for duration in pages.durations_ms] or [0] * len(pages.pictures)
    times = list(accumulate(steps_s, initial=0.0))
    for index in range(len(pages.pictures))[first::step]:
        yield frame_from_array(pages.pictures[index], index, times[index])


def _overlay_of(pages: Pages) -> Overlay:
    if pages.durations_ms:
        return find_overlay(pages.pictures[:: math.ceil(len(pages.pictures) / SAMPLES)])
    return sum((find_overlay([picture]) for picture in pages.pictures), Overlay())


def _dropped(video: VideoFile) -> list[str]:
    kept = {video.stream.index, *(stream.index for stream in carried_streams(video.container))}
    names = {"video": "other video streams", "audio": "unreadable audio", "subtitle": "subtitles"}
    dropped = {
        "thumbnails" if s.disposition & Disposition.attached_pic else names.get(s.type, "data streams such as GPS")
        for s in video.container.streams
        if s.index not in kept
    }
    return [*sorted(dropped), "tags such as location and date"]
