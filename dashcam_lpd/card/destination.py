"""Where a run's results go."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from ..footage.clips import Clip
from ..results.exports import Export, NoExport
from ..results.schema import TrackRow
from ..results.vehicles import Vehicle


class Destination:
    """Takes nothing. A command overrides the parts that it has a use for."""

    portraits: tuple[str, ...] | None = None
    """The pictures that vehicles should come with. None means that they need no best frame either."""
    resume_folder: Path | None = None

    def opened(self) -> AbstractContextManager[None]:
        """For the length of the run. What it gathers is published at the end, if the run has succeeded."""
        return nullcontext()

    def rows_of(self, clip: Clip) -> AbstractContextManager[Export[TrackRow]]:
        return nullcontext(NoExport())

    def video_of(self, clip: Clip) -> Path | None:
        """Where its annotated copy goes."""
        return None

    def add_clip(self, clip: Clip) -> None:
        """Each that could be read, with its route."""

    def add_vehicle(self, vehicle: Vehicle) -> None:
        """Each comes once, when it is complete."""
