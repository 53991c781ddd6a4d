"""Writing clips down in order, as one recording."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from ..base.errors import WindowClosed
from ..footage.clips import Clip
from ..reading.fusion import Reading
from ..results.exports import Export
from ..results.schema import TrackRow
from ..results.vehicles import Vehicle
from .destination import Destination
from .joins import Splicer
from .records import ClipRecord, Moment
from .vehicles import Vehicles


class Journal:
    """Joins each clip to the one before, and gives its rows and its vehicles to the destination."""

    def __init__(self, destination: Destination, *, has_texts: bool, is_joined: bool) -> None:
        self._destination, self._has_texts, self._is_joined = destination, has_texts, is_joined
        self._splicer, self._vehicles = Splicer(), Vehicles()
        self.repeated = 0
        """Frames that an earlier clip had already shown."""

    @property
    def plates(self) -> int:
        return self._splicer.last_id

    def write(
        self, clip: Clip, moments: Iterable[Moment], record: ClipRecord, show: Callable[[Moment], None] | None = None
    ) -> None:
        """`record` need be whole only once the moments have ended. `show` is given each one with the run's ids."""
        started_at = clip.started_at if self._is_joined and not clip.time_lapse else None
        with self._destination.rows_of(clip) as export, self._rows(export, record) as write_rows:
            for number, moment in enumerate(self._splicer.splice(moments, clip.recorder, started_at)):
                if show:
                    show(moment)
                if moment.plates and number >= self._splicer.repeated:
                    place = clip.place(moment.frame, moment.time_s)
                    self._vehicles.see(place, moment.plates)
                    write_rows([TrackRow(place, plate) for plate in moment.plates])
        self.repeated += self._splicer.repeated
        self._vehicles.take_best(clip, record, self._splicer.ids)
        self._hand_over(self._vehicles.close(keep=self._splicer.open_ids))

    def close(self) -> None:
        self._hand_over(self._vehicles.close())

    @contextmanager
    def _rows(self, export: Export[TrackRow], record: ClipRecord) -> Iterator[Callable[[list[TrackRow]], None]]:
        """Rows with texts wait for the end of the clip, so that each has its track's final one."""
        if not self._has_texts:
            yield export.write
            return
        waiting: list[TrackRow] = []
        try:
            yield waiting.extend
        except (KeyboardInterrupt, WindowClosed):
            export.write(waiting)
            raise
        final = {self._splicer.ids.get(own_id): reading for own_id, reading in record.readings.items()}
        export.write(
            TrackRow(row.place, final.get(row.plate.track_id, Reading()).written_on(row.plate)) for row in waiting
        )

    def _hand_over(self, vehicles: Iterable[Vehicle]) -> None:
        for vehicle in vehicles:
            if vehicle.portrait:
                self._destination.add_vehicle(vehicle)
