"""Redacting one file. Nothing gets the output's name until every frame has been analysed and covered."""

import base64
import math
from dataclasses import dataclass, field
from pathlib import Path

import av
import cv2
from av.stream import Disposition

from ..card.workers import decoder_threads, report_progress
from ..core import Frame, Image
from ..detection import as_inspector, load_detector
from ..errors import UserError
from ..images import IMAGE_SUFFIXES, read_image, write_image
from ..settings import Region
from ..sheets import close_up
from ..sinks.exports import Row
from ..stills import find_plates
from ..threads import usable_cores
from ..video.audio import carried_streams
from ..video.canvas import Canvas
from ..video.frames import frame_from_array
from ..video.reader import VideoFile
from ..video.writer import write_copy
from .boxes import box_rows, fingerprint
from .cover import cover, mask, padded
from .plan import Mark, Plan
from .survey import survey

_STILL_CONFIDENCE = 0.1
_SPOT_CHECKS = 30


@dataclass(frozen=True)
class Options:
    detector: str = "conv"
    every: int | None = None
    stream: int = 0
    style: str = "blur"
    masks: tuple[Region, ...] = ()
    keep: tuple[int, ...] = ()
    with_rows: bool = False
    with_tiles: bool = False


@dataclass
class Redacted:
    """Plain values only, as it is stored for resuming."""

    frames: int = 0
    plates: int = 0
    dropped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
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
        except av.FFmpegError as error:
            if isinstance(error, OSError):  # a full disk is the whole run's problem
                raise
            return Redacted(error=f"{self.path}: its copy could not be encoded ({error.strerror})")

    def _still(self) -> Redacted:
        picture, plan = read_image(self.path), self.plan
        if not plan:
            hits = find_plates(picture, load_detector(self.options.detector), _STILL_CONFIDENCE)
            plan = Plan({number: {0: Mark(*hit, "detected")} for number, hit in enumerate(hits, 1)}, frames=1)
        painter = _Painter(self, plan)
        painter.paint(frame_from_array(picture, 0, 0.0), Canvas([picture]))
        result = painter.finish()
        write_image(self.output, picture)
        report_progress(1)
        result.dropped = ["image tags and thumbnails"]
        return result

    def _clip(self) -> Redacted:
        plan, before = self.plan, self._stamp()
        if not plan:
            with self._open() as video:
                plan = survey(video, load_detector(self.options.detector), self.options.every)
        painter = _Painter(self, plan)
        with self._open(exact=True) as video, write_copy(self.output, video) as writer:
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

    def __init__(self, job: RedactionJob, plan: Plan) -> None:
        self._job, self._options, self._plan = job, job.options, plan
        if unknown := [track_id for track_id in job.options.keep if track_id not in plan.tracks]:
            raise UserError(f"{job.path}: there is no plate {unknown[0]} to keep; --sheet shows the ids")
        plan.tracks = {i: track for i, track in plan.tracks.items() if i not in job.options.keep}
        self._covers = plan.covers()
        self._result = Redacted(plates=len(plan.tracks))
        self._best = {i: max(t, key=lambda at: t[at].confidence * t[at].box.w) for i, t in plan.tracks.items()}
        self._tiles: dict[int, tuple[str, str]] = {}
        self._checks: list[bool] = []
        self._seen_ids: set[int] = set()

    def paint(self, frame: Frame, canvas: Canvas) -> None:
        plan = self._plan
        if plan.frames is not None and plan.times.get(frame.index, 0.0 if frame.index == 0 else None) != frame.time_s:
            raise UserError(f"{self._job.path}: frame {frame.index} decoded differently the second time")
        plan.times[frame.index] = frame.time_s
        self._result.frames += 1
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
        if not self._plan.is_vouched and mark.state == "detected" and len(self._checks) < _SPOT_CHECKS:
            inspector = as_inspector(load_detector(self._options.detector))
            [look] = inspector.inspect(frame.square_luma, [mark.box.scaled(frame.pixel_aspect, 1)])
            self._checks.append(look.confidence > 0.2)
        if self._options.with_tiles and self._best[track_id] == frame.index:
            span = f"{frame.time_s:.1f} s, frames {min(track)}-{max(track)}"
            self._tiles[track_id] = (
                _packed(close_up(frame.bgr(), padded(mark.box), (0, 220, 255))),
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
        if 4 * sum(self._checks) < len(self._checks):
            raise UserError(f"{path}: it has no plates where the tracks say, so they are another video's")
        result.tiles = [self._tiles[track_id] for track_id in sorted(self._tiles)]
        if self._options.with_rows:
            result.rows = box_rows(plan, self._job.name, fingerprint(path))
        return result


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
