"""Reading the plates in a stream of results, and telling when each track starts, is read and ends."""

from collections.abc import Iterable, Iterator

from ..core import FrameResult, Plate
from ..core.settings import Settings
from ..reading.fusion import Reading
from ..reading.reader import PlateReader
from ..reading.tracks import TrackReader
from .events import TrackEvent, Update


class Chronicle:
    def __init__(self, settings: Settings, reader: PlateReader | None = None, *, is_prompt: bool = False) -> None:
        self._gone_after_s = settings.gone_after_s
        self._texts = TrackReader(reader, is_prompt=is_prompt) if reader else None
        self._last_seen: dict[int, tuple[float, Plate]] = {}

    def add(self, results: Iterable[FrameResult]) -> Update:
        update = Update()
        for result in map(self._texts.annotate, results) if self._texts else results:
            update.results.append(result)
            update.events.extend(self._events(result))
        return update

    def finish(self, results: Iterable[FrameResult] = ()) -> Update:
        """Take the last results, and end every track."""
        update = self.add(results)
        update.events.extend(map(self._end, list(self._last_seen)))
        return update

    def _events(self, result: FrameResult) -> Iterator[TrackEvent]:
        now_s = result.frame.time_s
        for plate in result.plates:
            _, before = self._last_seen.get(plate.track_id, (now_s, None))
            self._last_seen[plate.track_id] = now_s, plate
            if not before:
                yield TrackEvent("started", now_s, plate)
            if plate.text and not (before and before.text == plate.text):
                yield TrackEvent("read", now_s, plate)
        gone = [track_id for track_id, (seen_s, _) in self._last_seen.items() if now_s - seen_s > self._gone_after_s]
        yield from map(self._end, gone)

    def _end(self, track_id: int) -> TrackEvent:
        reading = self._texts.end(track_id) if self._texts else Reading()
        return TrackEvent("ended", *self._last_seen.pop(track_id), reading)
