"""All that the `live` command writes and shows."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...base.errands import Errands
from ...base.errors import UserError
from ...core import FrameResult
from ...core.places import Place
from ...events.event import CROP_KINDS, Event
from ...events.publisher import EventPlan, Publisher
from ...events.spotter import Spotter
from ...files.guard import Guard
from ...files.paths import STDOUT, is_device
from ...files.writing import whole_file
from ...results.schema import TRACKS, TrackRow
from ...video.writer import container_format
from .archive import Archive
from .event_log import EventLog
from .log import LiveLog
from .recorder import Recorder, Segments, claim_recording
from .station import Station

_SYNC_EVERY_S = 0.5
_USUAL_SEGMENT_MINUTES = 10


@dataclass(frozen=True)
class LiveFiles:
    """As the user named them."""

    csv: Path | None
    video: Path | None
    crops: Path | None
    segment_minutes: float | None
    keep_days: float | None

    def __post_init__(self) -> None:
        if self.segment_minutes and not self.video:
            raise UserError("--segment-minutes cuts up a recording, so it needs --video")
        if self.keep_days and not (self.video or self.crops):
            raise UserError("--keep-days deletes old recordings and crops, so it needs --video or --crops")

    @property
    def segment_s(self) -> float:
        """0 for a recording in one piece."""
        return 60 * (self.segment_minutes or (_USUAL_SEGMENT_MINUTES if self.keep_days else 0))


class LiveOutputs:
    """Every path is claimed as this is made. No camera waits for a disk: other threads do the writing."""

    def __init__(
        self, names: Sequence[str], files: LiveFiles, plan: EventPlan | None, guard: Guard, say: Callable[[str], None]
    ) -> None:
        """`names` are the cameras'."""
        self._files, self._plan, self._say = files, plan, say
        if plan:
            if plan.file == files.csv == STDOUT:
                raise UserError("standard output can take the rows or the events, but not both")
            plan.claim(guard)
        guard.claim_files(files.csv)
        if files.crops:
            guard.claim_folder(files.crops)
        self._videos = [self._claim_video(guard, name if names[1:] else "") for name in names] if files.video else []
        self._log: LiveLog | None = None
        self._log_errands = Errands()
        self._publisher: Publisher | None = None
        self._recorders: list[Recorder] = []

    def _claim_video(self, guard: Guard, camera: str) -> Path:
        assert self._files.video
        container_format(path := self._files.video)
        path = path.with_stem(f"{path.stem}-{camera}") if camera else path
        if self._files.segment_s:
            if is_device(path):
                raise UserError(f"cannot cut {path} into segments, as it is not a file")
            guard.claim_files(path)
            return path
        if (free := claim_recording(guard, path)) != path:
            self._say(f"{path} is kept; recording to {free}")
        return free

    @property
    def paths(self) -> list[Path | None]:
        videos = [path.with_stem(f"{path.stem}-*") if self._files.segment_s else path for path in self._videos]
        return [self._files.csv, *videos, self._plan.file if self._plan else None, self._files.crops]

    @property
    def last_id(self) -> int:
        """The ids up to this one belong to earlier runs."""
        return self._log.last_id if self._log else 0

    @property
    def unrecorded(self) -> int:
        return sum(recorder.unrecorded for recorder in self._recorders)

    @property
    def events(self) -> int:
        return self._publisher.count if self._publisher else 0

    @property
    def health(self) -> list[str]:
        return self._publisher.health if self._publisher else []

    def hurry(self) -> None:
        if self._publisher:
            self._publisher.is_hurried = True

    def check(self) -> None:
        self._log_errands.check()
        if self._publisher:
            self._publisher.check()

    @contextmanager
    def opened(self, stations: Sequence[Station], *, has_texts: bool) -> Iterator[None]:
        """Connects the stations, which must start and end within it."""
        with ExitStack() as stack:
            if self._plan:
                self._open_events(stack, self._plan, stations)
            if self._files.csv:
                log = self._log = LiveLog(self._files.csv, TRACKS.given(read=has_texts), self._say)
                stack.callback(log.close)
                stack.enter_context(self._log_errands)
                for station in stations:
                    station.writers.append(partial(self._write_rows, log))
            for station, path in zip(stations, self._videos, strict=False):
                length_s = self._files.segment_s
                segments = Segments(length_s, self._archive(stack, path.parent, path.name)) if length_s else None
                self._recorders.append(recorder := stack.enter_context(Recorder(station.source, path, segments)))
                station.writers.append(recorder.write)
            closed = threading.Event()
            stack.callback(closed.set)
            threading.Thread(target=self._sync, args=[closed], daemon=True).start()
            yield

    def _archive(self, stack: ExitStack, folder: Path, series: str) -> Archive:
        return stack.enter_context(closing(Archive(folder, series, self._files.keep_days, self._say)))

    def _open_events(self, stack: ExitStack, plan: EventPlan, stations: Sequence[Station]) -> None:
        write = stack.enter_context(closing(EventLog(plan.file))).write if plan.file else None
        crops = self._files.crops
        keep_crops = partial(_with_crops, self._archive(stack, crops, "crops")) if crops else None
        publisher = self._publisher = Publisher(plan, write, self._say, keep_crops)
        stack.enter_context(publisher.opened())
        for station in stations:
            register = plan.register(partial(_emit, publisher, station))
            station.spotter = Spotter(register, CROP_KINDS if crops else plan.pictures)

    def _write_rows(self, log: LiveLog, result: FrameResult, place: Place) -> None:
        if result.plates or not log.is_started:
            self._log_errands.add(partial(log.write, [TrackRow(place, plate) for plate in result.plates]))

    def _sync(self, closed: threading.Event) -> None:
        while not closed.wait(_SYNC_EVERY_S):
            for path in (
                self._files.csv,
                self._plan.file if self._plan else None,
                *(recorder.writing for recorder in self._recorders),
            ):
                with suppress(OSError):
                    if path and not is_device(path):
                        with path.open("rb+") as file:
                            os.fsync(file.fileno())


def _emit(publisher: Publisher, station: Station, event: Event) -> None:
    publisher.emit(event)
    if station.pane and event.kind == "match":
        station.pane.show_match(event.vehicle.reading.text, event.describe())


def _with_crops(archive: Archive, event: Event) -> Event:
    vehicle, crops = event.vehicle, {}
    assert vehicle.portrait
    parts = f"{vehicle.last.captured_at:%Y%m%d-%H%M%S}", vehicle.first.camera, str(vehicle.track_id), event.kind
    for kind, jpeg in vehicle.portrait.pictures.items():
        with archive.new_file(f"{'-'.join(filter(None, parts))}_{kind}.jpg") as path, whole_file(path) as draft:
            draft.write_bytes(jpeg)
        crops[kind] = str(path)
    return replace(event, vehicle=replace(vehicle, crops=crops))
