"""The sample clips. `python -m dashcam_lpd.synthetic.samples FOLDER` renders them again."""

import sys
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..files.writing import growing_file
from ..results.columns import Column, Table, columns_of
from ..results.exports import CsvExport
from ..results.schema import BOX
from .filming import Drive, Script, TruePlate, film
from .scenery import LANE
from .vehicles import ModelCar

_RED, _BLUE, _SILVER, _WHITE, _GREEN = (38, 34, 168), (140, 78, 34), (168, 164, 160), (222, 222, 220), (70, 92, 40)
_YELLOW_PLATE = (60, 205, 240)

SAMPLES = {
    # The blue car overtakes and cuts in, hiding the red one, then moves on and shows it again.
    "day": Script(
        "day",
        [
            Drive(ModelCar("KT 482 RM", _RED), [(0, 0.1, 12), (6, 0, 9.5)]),
            Drive(ModelCar("AW 735 EX", _SILVER, "van"), [(0, LANE, 17), (6, LANE + 0.2, 6.2)]),
            Drive(
                ModelCar("HF59 LPD", _BLUE, "hatch", _YELLOW_PLATE),
                [(0, -LANE, 3.5), (1.8, -LANE, 6), (3, -0.5, 6), (4.4, -LANE, 7), (6, -LANE, 11)],
            ),
        ],
    ),
    "night": Script(
        "night",
        [
            Drive(ModelCar("MC 264 TA", _WHITE), [(0, 0, 11), (3, 0.2, 6.5), (6, -0.1, 7.5)]),
            Drive(ModelCar("RJ 917 XN", _GREEN, "hatch"), [(0, -LANE, 4), (6, -LANE, 16)]),
            Drive(ModelCar("PL 36/7425", _RED, "van"), [(0, LANE, 12), (6, LANE, 3.5)]),
        ],
        started_at=datetime(2026, 5, 1, 22, 47, 10),
    ),
    "tunnel": Script(
        "tunnel",
        [
            Drive(ModelCar("EN 853 KV", _SILVER, "hatch"), [(0, LANE, 7), (2, LANE, 7.5), (4.5, 0, 7.5), (6, 0, 7)]),
            Drive(ModelCar("TX 649 AH", _WHITE, "van"), [(0, 0, 12), (6, 0.1, 15)]),
            Drive(ModelCar("CU 327 FY", _RED), [(0, -LANE, 0), (1, -LANE, 2), (6, -LANE, 12)]),
        ],
        started_at=datetime(2026, 5, 2, 8, 5, 40),
    ),
}


class _Labelled(NamedTuple):
    source: str
    frame: int
    plate: TruePlate


_LABELS = Table[_Labelled](
    Column("source", lambda row: row.source),
    Column("frame", lambda row: row.frame),
    Column("track_id", lambda row: row.plate.track_id),
    *columns_of(lambda row: row.plate.box, BOX),
    Column("required", lambda row: int(row.plate.required)),
    Column("text", lambda row: row.plate.text),
)


def render_samples(folder: Path) -> None:
    with growing_file(folder / "labels.csv") as file:
        export = CsvExport(file, _LABELS)
        for name, script in SAMPLES.items():
            for index, plates in enumerate(film(script, folder / f"{name}.mp4")):
                export.write(_Labelled(f"{name}.mp4", index, plate) for plate in plates)


if __name__ == "__main__":
    render_samples(Path(sys.argv[1]))
