"""Reading back the tracks CSV of a finished run."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from ..card.clips import Clip, Source, as_clip
from ..card.records import Moment
from ..card.vehicles import Vehicle, Vehicles
from ..core import Plate
from ..errors import UserError
from ..reading.fusion import Reading
from ..reading.text import bare
from ..tables import Row, read_table


@dataclass
class FinishedRun:
    clips: list[Clip] = field(default_factory=list)
    plates: dict[Path, dict[int, tuple[Plate, ...]]] = field(default_factory=lambda: defaultdict(dict))
    """By clip and frame."""
    times: dict[tuple[Path, int], float] = field(default_factory=dict)
    readings: dict[int, Reading] = field(default_factory=dict)
    has_text: bool = False

    def vehicles(self) -> list[Vehicle]:
        """What the rows alone say, with no pictures."""
        vehicles = Vehicles()
        for clip in self.clips:
            for index, plates in sorted(self.plates[clip.path].items()):
                vehicles.see(clip, Moment(index, self.times[clip.path, index], plates))
        return [replace(seen, reading=self.readings.get(seen.track_id, Reading())) for seen in vehicles.close()]


def read_run(path: Path) -> FinishedRun:
    run, clips = FinishedRun(), {}
    for row in read_table(path, ["source", "frame", "time_s", "track_id", *"xywh"]):
        name, index, track_id = row.text("source"), row.whole("frame"), row.whole("track_id")
        if not name:
            raise row.error("source is empty")
        if name not in clips:
            clips[name] = _clip(row)
        clip = clips[name].path
        state = "tracked" if row.text("state").lower() == "tracked" else "detected"
        plate = Plate(track_id, row.box(), row.number("confidence", 1), state)  # type: ignore[arg-type]
        run.plates[clip][index] = (*run.plates[clip].get(index, ()), plate)
        run.times[clip, index] = row.number("time_s")
        run.has_text |= "text" in row.cells
        if text := bare(row.text("text")):
            reading = Reading(text, row.number("text_confidence", 1))
            run.readings[track_id] = max(reading, run.readings.get(track_id, reading), key=lambda r: r.confidence)
    run.clips = list(clips.values())
    if not run.clips:
        raise UserError(f"{path}: the run found no plates, so there is nothing to report")
    return run


def _clip(row: Row) -> Clip:
    """A relative source is looked for from here, and then from the CSV's own folder."""
    path = Path(row.text("source"))
    if not path.exists() and (row.path.parent / path).exists():
        path = row.path.parent / path
    clip = as_clip(Source(path, Path(path.name)))
    clip = replace(clip, camera=row.text("camera") or clip.camera)
    try:
        started_at = datetime.fromisoformat(row.text("captured_at")) - timedelta(seconds=row.number("time_s"))
    except (ValueError, OverflowError):
        return clip  # a spreadsheet has respelled the date; the clip's name or header says the same
    return replace(clip, started_at=clip.started_at or started_at.replace(tzinfo=None))
