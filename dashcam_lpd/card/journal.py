"""Writing clips down in order, as one recording."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

from ..base.errors import WindowClosed
from ..core.places import Place
from ..footage.clips import Clip
from ..reading.fusion import Reading
from ..results.exports import Export
from ..results.schema import TrackRow
from .destination import Destination
from .joins import Splicer
from .records import ClipRecord, Moment
from .reunions import Reunions
from .vehicles import Vehicles


class Journal:
    """Joins each clip to the one before, and gives its rows and its vehicles to the destination."""

    def __init__(self, destination: Destination, *, has_texts: bool, is_joined: bool) -> None:
        self._destination, self._has_texts, self._is_joined = destination, has_texts, is_joined
        self._splicer, self._reunions, self._vehicles = Splicer(), Reunions(), Vehicles()
        self._reached: Place | None = None
        self.repeated = 0
        """Frames that an earlier clip had already shown."""

    @property
    def plates(self) -> int:
        return self._splicer.last_id - self._reunions.count

    def write(
        self, clip: Clip, moments: Iterable[Moment], record: ClipRecord, show: Callable[[Moment], None] | None = None
    ) -> None:
        """`record` need be whole only once the moments have ended. `show` is given each one with the run's ids."""
        started_at = clip.started_at if self._is_joined and not clip.time_lapse else None
        moments = self._splicer.splice(moments, clip.recorder, None if clip.span.is_skim else started_at)
        rows, ids = self._rows(clip, moments, show), dict[int, int]()
        with self._destination.rows_of(clip) as export:
            if self._has_texts:
                ids = self._write_with_texts(export, clip, rows, record)
            else:
                for frame_rows in rows:
                    self._write(export, frame_rows)
        self.repeated += self._splicer.repeated
        self._destination.add_clip(clip)
        self._vehicles.take_best(clip, record, {own: ids.get(run, run) for own, run in self._splicer.ids.items()})
        self.close(keep=self._reunions.awaited(self._splicer.open_ids, self._reached if started_at else None))

    def close(self, keep: Collection[int] = ()) -> None:
        """Hand over every vehicle but those to `keep`."""
        for vehicle in self._vehicles.close(keep):
            if vehicle.portrait:
                self._destination.add_vehicle(vehicle)

    def _rows(
        self, clip: Clip, moments: Iterable[Moment], show: Callable[[Moment], None] | None
    ) -> Iterator[list[TrackRow]]:
        """Those of each frame that has plates, and that no earlier clip has shown."""
        moment = None
        for number, moment in enumerate(moments):
            if show:
                show(moment)
            if moment.plates and number >= self._splicer.repeated:
                place = clip.place(moment.frame, moment.time_s)
                yield [TrackRow(place, plate) for plate in moment.plates]
        self._reached = clip.place(moment.frame, moment.time_s) if moment else None

    def _write_with_texts(
        self, export: Export[TrackRow], clip: Clip, rows: Iterable[list[TrackRow]], record: ClipRecord
    ) -> dict[int, int]:
        """Rows wait for the end of the clip, so that each has its final text. Gives each track's vehicle."""
        waiting: list[TrackRow] = []
        try:
            for frame_rows in rows:
                waiting += frame_rows
        except (KeyboardInterrupt, WindowClosed):
            export.write(waiting)
            raise
        readings = {run: record.readings.get(own, Reading()) for own, run in self._splicer.ids.items()}
        ids, final = self._reunions.settle(clip.recorder, waiting, readings), dict[int, Reading]()
        for track_id in readings.keys() & ids:
            final[ids[track_id]] = readings[track_id].or_better(final.get(ids[track_id], Reading()))
        for number, row in enumerate(waiting):
            plate = replace(row.plate, track_id=ids[row.plate.track_id])
            waiting[number] = TrackRow(row.place, final[plate.track_id].written_on(plate))
        self._write(export, waiting)
        return ids

    def _write(self, export: Export[TrackRow], rows: list[TrackRow]) -> None:
        for row in rows:
            self._vehicles.see(row.place, [row.plate])
        export.write(rows)
