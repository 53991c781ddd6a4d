"""The sample clips. `python -m dashcam_lpd.synthetic.samples FOLDER` renders them again."""

import sys
from datetime import datetime
from pathlib import Path

from ..files import growing_file
from ..sinks.exports import CsvExport, box_cells
from .filming import Drive, Script, film
from .scenery import LANE
from .vehicles import Vehicle

_RED, _BLUE, _SILVER, _WHITE, _GREEN = (38, 34, 168), (140, 78, 34), (168, 164, 160), (222, 222, 220), (70, 92, 40)
_YELLOW_PLATE = (60, 205, 240)

SAMPLES = {
    # The blue car overtakes and cuts in, hiding the red one, then moves on and shows it again.
    "day": Script(
        "day",
        [
            Drive(Vehicle("KT 482 RM", _RED), [(0, 0.1, 12), (6, 0, 9.5)]),
            Drive(Vehicle("AW 735 EX", _SILVER, "van"), [(0, LANE, 17), (6, LANE + 0.2, 6.2)]),
            Drive(
                Vehicle("HF59 LPD", _BLUE, "hatch", _YELLOW_PLATE),
                [(0, -LANE, 3.5), (1.8, -LANE, 6), (3, -0.5, 6), (4.4, -LANE, 7), (6, -LANE, 11)],
            ),
        ],
    ),
    "night": Script(
        "night",
        [
            Drive(Vehicle("MC 264 TA", _WHITE), [(0, 0, 11), (3, 0.2, 6.5), (6, -0.1, 7.5)]),
            Drive(Vehicle("RJ 917 XN", _GREEN, "hatch"), [(0, -LANE, 4), (6, -LANE, 16)]),
            Drive(Vehicle("PL 36/7425", _RED, "van"), [(0, LANE, 12), (6, LANE, 3.5)]),
        ],
        started_at=datetime(2026, 5, 1, 22, 47, 10),
    ),
    "tunnel": Script(
        "tunnel",
        [
            Drive(Vehicle("EN 853 KV", _SILVER, "hatch"), [(0, LANE, 7), (2, LANE, 7.5), (4.5, 0, 7.5), (6, 0, 7)]),
            Drive(Vehicle("TX 649 AH", _WHITE, "van"), [(0, 0, 12), (6, 0.1, 15)]),
            Drive(Vehicle("CU 327 FY", _RED), [(0, -LANE, 0), (1, -LANE, 2), (6, -LANE, 12)]),
        ],
        started_at=datetime(2026, 5, 2, 8, 5, 40),
    ),
}


def render_samples(folder: Path) -> None:
    with growing_file(folder / "labels.csv") as file:
        export = CsvExport(file, ("source", "frame", "track_id", *"xywh", "required", "text"))
        for name, script in SAMPLES.items():
            for index, plates in enumerate(film(script, folder / f"{name}.mp4")):
                place = {"source": f"{name}.mp4", "frame": index}
                export.write([place | p._asdict() | box_cells(p.box) | {"required": int(p.required)} for p in plates])


if __name__ == "__main__":
    render_samples(Path(sys.argv[1]))
