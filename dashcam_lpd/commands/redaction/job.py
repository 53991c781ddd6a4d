"""Redacting one file. Nothing gets the output's name until every frame has been analysed and covered."""

import base64
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, islice
from pathlib import Path

import av
import cv2
from av.stream import Disposition

from ...base.errors import UserError
from ...base.threads import usable_cores
from ...batch.workers import decoder_threads, report_progress
from ...core import Box, Frame, Image, Mark
from ...core.regions import Region
from ...core.settings import Settings
from ...detection import load_detector
from ...detection.targets import plate_target
from ...loop.recipe import Recipe
from ...loop.stills import find_plates
from ...photos.images import IMAGE_SUFFIXES
from ...photos.pages import Pages, read_pages, write_pages
from ...results.schema import BoxRow
from ...results.sheets import close_up
from ...video.audio import carried_streams
from ...video.canvas import Canvas
from ...video.frames import frame_from_array
from ...video.reader import VideoFile
from ...video.writer import write_copy
from .boxes import box_rows, fingerprint
from .cover import cover, mask
from .plan import Plan
from .survey import CrowdedError, survey

_STILL_CONFIDENCE = 0.1
_SPOT_CHECKS = 30
_SHORTEST_FRAME_MS = 10


@dataclass(frozen=True)
class Options:
    detector: str = "conv"
    every: int | None = None
    stream: int = 0
    style: str = "blur"
    masks: tuple[Region, ...] = ()
    keep: tuple[int, ...] = ()
    numbering: Recipe = field(default_factory=Recipe)
    """How `track` would be run, and so which plate has which id."""
    with_rows: bool = False
    with_tiles: bool = False


@dataclass
class Redacted:
    """Plain values only, as it is stored for resuming."""

    frames: int = 0
    plates: int = 0
    dropped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    rows: list[BoxRow] = field(default_factory=list)
    tiles: list[tuple[str, str]] = field(default_factory=list)
    """A JPEG in base 64, and its caption."""
    error: str = ""


@dataclass(frozen=True)
class RedactionJob:
    path: Path
    name: str
    output: Path
    options: Options
    plan: Plan | None = None

    def __call__(self) -> Redacted:
        try:
            return self._still() if self.path.suffix.lower() in IMAGE_SUFFIXES else self._clip()
        except UserError as error:
            return Redacted(error=str(error))
        except CrowdedError as error:
            return Redacted(error=f"{self.path}: {error}, so not all could be covered")
        except av.FFmpegError as error:
            if isinstance(error, OSError):  # a full disk is the whole run's problem
                raise
            return Redacted(error=f"{self.path}: its copy could not be encoded ({error.strerror})")

    def _still(self) -> Redacted:
        pages = read_pages(self.path)
        plan = self.plan or self._search(pages)
        painter = _Painter(self, plan, {} if plan.is_vouched else _spots(plan))
        for frame, picture in zip(_frames(pages), pages.pictures, strict=True):
            painter.paint(frame, Canvas([picture]))
        result = painter.finish()
        write_pages(self.output, pages)
        report_progress(0.6 if pages.durations_ms and not self.plan else 1)
        result.dropped = ["image tags and thumbnails"]
        return result

    def _search(self, pages: Pages) -> Plan:
        """An animation is tracked, with a scan of every frame. Other pages have nothing to do with one another."""
        count = len(pages.pictures)
        if pages.durations_ms:
            fps = 1000 / max(sum(pages.durations_ms) / count, _SHORTEST_FRAME_MS)
            return self._survey(_frames(pages), fps, count, every=1)
        detector = load_detector(self.options.detector)
        found = (
            {index: Mark(*hit, "detected")}
            for index, picture in enumerate(pages.pictures)
            for hit in find_plates(picture, detector, _STILL_CONFIDENCE)
        )
        return Plan(dict(enumerate(found, 1)), dict.fromkeys(range(count), 0.0), count)

    def _survey(self, frames: Iterable[Frame], fps: float, count: int | None, every: int | None) -> Plan:
        usual = Recipe(Settings(every=every), self.options.detector, self.options.stream)
        return survey(frames, fps, count, usual, self.options.numbering)

    def _clip(self) -> Redacted:
        plan, before = self.plan, self._stamp()
        with self._open() as video:
            is_in_doubt = bool(plan and not plan.knows_stream and len(_cameras(video)) > 1)
            if not plan or (is_in_doubt and not plan.tracks):
                plan = self._survey(video.frames(), video.fps, video.expected_frames, self.options.every)
                is_in_doubt = False
            spots = _spots(plan) if is_in_doubt or not plan.is_vouched else {}
            if plan.may_skip_start and (first := min(map(min, plan.tracks.values()), default=0)):
                plan.add_start(self._survey(islice(video.frames(), first + 1), video.fps, None, self.options.every))
        with self._open(exact=True) as video, write_copy(self.output, video) as writer:
            painter = _Painter(self, plan, spots, is_in_doubt)
            for frame in video.frames():
                canvas = Canvas.of(frame)
                painter.paint(frame, canvas)
                writer.write(frame, canvas)
                report_progress((1 if self.plan else 0.6) / (video.expected_frames or math.inf))
            result = painter.finish()
            if self._stamp() != before:
                raise UserError(f"{self.path}: it changed while it was being redacted")
            result.dropped, result.notes = _dropped(video), video.notes
        return result

    def _open(self, exact: bool = False) -> VideoFile:
        # Decoding is under half the work of either pass, and its threads waste a fifth of their time on one another.
        threads = math.ceil((decoder_threads() or usable_cores()) / 2)
        return VideoFile(self.path, self.options.stream, threads=threads, exact=exact)

    def _stamp(self) -> tuple[int, int] | None:
        return (self.path.stat().st_size, self.path.stat().st_mtime_ns) if self.path.exists() else None


class _Painter:
    """The second pass. It checks as it goes that the plan is for these very frames."""

    def __init__(
        self, job: RedactionJob, plan: Plan, spots: dict[int, list[Box]], may_be_other_stream: bool = False
    ) -> None:
        """A plan that is not known to be this video's must show plates at `spots`."""
        self._job, self._options, self._plan = job, job.options, plan
        if unknown := [track_id for track_id in job.options.keep if track_id not in plan.tracks]:
            raise UserError(f"{job.path}: there is no plate {unknown[0]} to keep; --sheet shows the ids")
        self._to_check, self._may_be_other_stream = spots, may_be_other_stream
        plan.tracks = {i: track for i, track in plan.tracks.items() if i not in job.options.keep}
        self._target = plate_target(load_detector(job.options.detector))
        self._covers = plan.covers(self._target)
        self._result = Redacted(plates=len(plan.tracks))
        self._best = {i: max(t, key=lambda at: t[at].confidence * t[at].box.w) for i, t in plan.tracks.items()}
        self._tiles: dict[int, tuple[str, str]] = {}
        self._checks: list[bool] = []
        self._seen_ids: set[int] = set()

    def paint(self, frame: Frame, canvas: Canvas) -> None:
        plan = self._plan
        if plan.frames is not None and plan.times.get(frame.index) != frame.time_s:
            raise UserError(f"{self._job.path}: frame {frame.index} decoded differently the second time")
        plan.times[frame.index] = frame.time_s
        self._result.frames += 1
        if spots := [box.scaled(frame.pixel_aspect, 1) for box in self._to_check.get(frame.index, ())]:
            looks = self._target.inspect(frame, spots)
            self._checks += [c > 0.2 and box.iou(spot) > 0.3 for (box, c), spot in zip(looks, spots, strict=True)]
        for track_id, box in self._covers.get(frame.index, ()):
            cover(canvas, box, self._options.style)
            self._review(frame, track_id)
        for region in self._options.masks:
            if not region.box(*frame.size).clipped(*frame.size).area:
                raise UserError(
                    f"{self._job.path}: a --mask region lies outside its {frame.size[0]}×{frame.size[1]} picture"
                )
            mask(canvas, region.box(*frame.size))

    def _review(self, frame: Frame, track_id: int) -> None:
        track = self._plan.tracks[track_id]
        mark = track[frame.index]
        if mark.box.clipped(*frame.size).area:
            self._seen_ids.add(track_id)
        if self._options.with_tiles and self._best[track_id] == frame.index:
            span = f"{frame.time_s:.1f} s, frames {min(track)}-{max(track)}"
            self._tiles[track_id] = (
                _packed(close_up(frame.bgr(), self._target.padded(mark.box), (0, 220, 255))),
                f"#{track_id}  {span}",
            )

    def finish(self) -> Redacted:
        plan, result, path = self._plan, self._result, self._job.path
        if plan.frames not in (None, result.frames):
            raise UserError(f"{path}: it decoded differently the second time")
        if (last := max(self._covers, default=0)) >= result.frames:
            raise UserError(
                f"{path}: the tracks reach frame {last} but it has {result.frames}, so they are another video's"
            )
        if outside := plan.tracks.keys() - self._seen_ids:
            raise UserError(f"{path}: track {min(outside)} lies outside the picture, so it is another video's")
        if self._may_be_other_stream and sum(self._checks) < 0.7 * len(self._checks):
            raise UserError(f"{path}: it has no plates where the tracks say, so they are another video's or --stream's")
        if 4 * sum(self._checks) < len(self._checks):
            raise UserError(f"{path}: it has no plates where the tracks say, so they are another video's")
        result.tiles = [self._tiles[track_id] for track_id in sorted(self._tiles)]
        if self._options.with_rows:
            result.rows = box_rows(plan, self._job.name, fingerprint(path), self._options.stream)
        return result


def _spots(plan: Plan) -> dict[int, list[Box]]:
    """By frame, some boxes in which the detector saw a plate, from all through the clip."""
    marks = sorted((index, mark) for track in plan.tracks.values() for index, mark in track.items())
    seen = [(index, mark) for index, mark in marks if mark.state == "detected"]
    seen = [(index, mark) for index, mark in seen if mark.confidence >= 0.5] or seen
    spots: dict[int, list[Box]] = {}
    for index, mark in seen[:: len(seen) // _SPOT_CHECKS + 1]:
        spots.setdefault(index, []).append(mark.box)
    return spots


def _frames(pages: Pages) -> Iterator[Frame]:
    steps_s = [max(duration, _SHORTEST_FRAME_MS) / 1000 for duration in pages.durations_ms] or [0] * len(pages.pictures)
    for index, (picture, time_s) in enumerate(zip(pages.pictures, accumulate(steps_s, initial=0.0), strict=False)):
        yield frame_from_array(picture, index, time_s)


def _cameras(video: VideoFile) -> list[av.VideoStream]:
    return [stream for stream in video.container.streams.video if not stream.disposition & Disposition.attached_pic]


def _packed(tile: Image) -> str:
    return base64.b64encode(cv2.imencode(".jpg", tile)[1].tobytes()).decode()


def _dropped(video: VideoFile) -> list[str]:
    kept = {video.stream.index, *(stream.index for stream in carried_streams(video.container))}
    names = {"video": "other video streams", "audio": "unreadable audio", "subtitle": "subtitles"}
    dropped = {
        "thumbnails" if s.disposition & Disposition.attached_pic else names.get(s.type, "data streams such as GPS")
        for s in video.container.streams
        if s.index not in kept
    }
    return [*sorted(dropped), "tags such as location and date"]
