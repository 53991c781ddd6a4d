"""Plays labelled clips live, and counts each vehicle's events, wrong texts, and the time that a match takes.

python scripts/event_accuracy.py FOLDER [--texts CSV] [--every-frame]

FOLDER has clips and a labels.csv. Texts are in its text column, or in a CSV of source and text. The watch list is *, so
every sure text is a match. A plate becomes readable at the first frame whose labelled box, read as a still, gives its
text. --every-frame does not play the clips but tracks all their frames, so its figures do not depend on the machine.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import cv2

from dashcam_lpd import Box, PlateReader, PlateTracker, live_events
from dashcam_lpd.files.tables import read_table
from dashcam_lpd.reading.text import folded
from dashcam_lpd.video.reader import VideoFile

Labels = dict[int, dict[int, Box]]
"""By frame and by track."""


class Heard(NamedTuple):
    event: dict[str, Any]
    time_s: float
    """In the clip, at which the event came."""


def played(clip: Path, watch: Path) -> Iterator[Heard]:
    for event in live_events(clip, watch=watch):
        delay = datetime.now().astimezone() - datetime.fromisoformat(event["last_captured_at"])
        yield Heard(event, event["last_time_s"] + delay.total_seconds())


def tracked(clip: Path, watch: Path) -> Iterator[Heard]:
    events: list[dict[str, Any]] = []
    with VideoFile(clip) as video:
        tracker = PlateTracker(video.fps, on_event=events.append, watch=watch)
        for frame in video.frames():
            tracker.update(frame.bgr(), frame.time_s)
    tracker.finish()
    return (Heard(event, event["last_time_s"]) for event in events)


def owner(event: dict[str, Any], labels: Labels) -> int | None:
    box = Box(*(event[name] for name in "xywh"))
    overlaps = {track_id: box.iou(label) for track_id, label in labels[event["best_frame"]].items()}
    return max((track_id for track_id in overlaps if overlaps[track_id] > 0.2), key=overlaps.__getitem__, default=None)


def readable_from(clip: Path, labels: Labels, texts: set[str]) -> dict[str, float]:
    reader, times, read = PlateReader(), dict[str, float](), set[int]()
    with VideoFile(clip) as video:
        for frame in video.frames():
            if len(times) == len(texts):
                break
            for track_id, box in labels[frame.index].items():
                if track_id not in read and (text := folded(reader.read(frame.luma, box).text)) in texts:
                    times.setdefault(text, frame.time_s)
                    read.add(track_id)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--texts", type=Path)
    parser.add_argument("--every-frame", action="store_true")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    labels: dict[str, Labels] = defaultdict(lambda: defaultdict(dict))
    texts, required = defaultdict[str, set[str]](set), set()
    for row in read_table(arguments.folder / "labels.csv", ["source", "track_id"]):
        labels[row.text("source")][row.whole("frame")][row.whole("track_id")] = row.box()
        if row.flag("required", True):
            required.add((row.text("source"), row.whole("track_id")))
    for row in read_table(arguments.texts or arguments.folder / "labels.csv", ["source", "text"]):
        texts[row.text("source")] |= {folded(row.text("text"))} - {""}
    with tempfile.TemporaryDirectory() as scratch:
        (watch := Path(scratch, "watch.txt")).write_text("*\n")
        hear = tracked if arguments.every_frame else played
        heard = {clip: list(hear(clip, watch)) for clip in sorted(arguments.folder.glob("*.mp4"))}
    counts, delays, wrong, unmatched = Counter[tuple[str, int | None]](), {}, [], []
    for clip, own in heard.items():
        name = clip.name
        counts.update((name, owner(event, labels[name])) for event, _ in own if event["event"] == "vehicle")
        wrong += [(name, e["event"], e["text"]) for e, _ in own if e["text"] and folded(e["text"]) not in texts[name]]
        matched = {folded(event["text"]): time_s for event, time_s in reversed(own) if event["event"] == "match"}
        for text, time_s in readable_from(clip, labels[name], texts[name]).items():
            if text in matched:
                delays[text] = round(matched[text] - time_s, 2)
            else:
                unmatched.append(text)
    print(f"of {len(required)} vehicles, by their events: {dict(sorted(Counter(counts[v] for v in required).items()))}")
    print(f"  not one: {sorted((*vehicle, counts[vehicle]) for vehicle in required if counts[vehicle] != 1)}")
    print(f"events on no labelled plate: {[(name, n) for (name, track_id), n in counts.items() if track_id is None]}")
    with_text = sum(bool(event["text"]) for own in heard.values() for event, _ in own)
    print(f"of {with_text} events with a text, wrong: {wrong}")
    in_time = sum(delay <= 0.5 for delay in delays.values())
    print(f"matches within 0.5 s: {in_time} of {len(delays)}, median {median(delays.values()):.2f} s: {delays}")
    print(f"readable in a frame, but not matched: {unmatched}")


if __name__ == "__main__":
    main()
