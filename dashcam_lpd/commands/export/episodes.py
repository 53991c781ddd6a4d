"""Finding the footage of a vehicle's sightings, from every camera of the card."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from ...base.errors import UserError
from ...footage.clips import Clip, card_of, find_clips
from ...footage.names import parse_name
from ...footage.sources import VIDEO_SUFFIXES
from ...results.sightings import Sighting
from ...video.containers import read_length_s
from ...video.excerpts import Cut, encoding
from ...video.reader import VideoFile

_CLOCK_SLACK_S = 1.25
_LONGEST_LOOP_S = 1800
_LONGEST_MARK = 3  # letters of a camera's own, such as a mode that is not known


@dataclass(frozen=True)
class Reel:
    """Footage that runs on without a break, from one camera."""

    clips: list[Clip]
    cuts: list[Cut]


@dataclass
class _Episode:
    """A period with sightings in it. It is on the card's clock or, with none, on one clip's own."""

    own: dict[Path, Clip]
    start_s: float
    end_s: float


def _is_on_clock(clip: Clip) -> bool:
    return bool(clip.started_at and not clip.time_lapse)


def _start_s(clip: Clip) -> float:
    return (clip.started_at - datetime(2000, 1, 1)).total_seconds() if clip.started_at and _is_on_clock(clip) else 0


def find_reels(
    sightings: Sequence[tuple[Sighting, list[Clip]]], margin_s: float, stream: int, notes: list[str]
) -> Iterator[Reel]:
    """Each sighting comes with its clips. Those whose margins meet share their reels."""
    timelines: dict[object, list[_Episode]] = defaultdict(list)
    for seen, clips in sorted(sightings, key=lambda pair: _start_s(pair[1][0]) + pair[0].first.time_s):
        episodes = timelines[card_of(clips[0].path) if _is_on_clock(clips[0]) else clips[0].path]
        start_s = _start_s(clips[0]) + seen.first.time_s - margin_s
        end_s = _start_s(clips[-1]) + seen.last.time_s + max(margin_s, 0.01)
        if not episodes or start_s > episodes[-1].end_s:
            episodes.append(_Episode({}, start_s, end_s))
        episodes[-1].end_s = max(episodes[-1].end_s, end_s)
        episodes[-1].own |= {clip.path: clip for clip in clips}
    card = cache(_card)
    for episode in (episode for episodes in timelines.values() for episode in episodes):
        own = next(iter(episode.own.values()))
        for clips in _by_camera(episode, card(_root(own.path)) if _is_on_clock(own) else {}):
            yield from _reels(episode, _readable(episode, clips, stream, notes), stream)


def _by_camera(episode: _Episode, card: dict[Path, Clip]) -> Iterator[list[Clip]]:
    """The one that saw the plate comes first. Cameras with no name are told apart as the whole card shows them."""
    cameras = defaultdict(list)
    for clip in (*episode.own.values(), *_neighbours(episode, card)):
        cameras[clip.camera, "" if clip.camera else card.get(clip.path.absolute(), clip).recorder].append(clip)
    first, *others = cameras
    return (sorted(cameras[camera], key=_start_s) for camera in (first, *sorted(others)))


def _root(clip: Path) -> Path:
    """The folder above those by which the camera sorts its clips."""
    return [folder for folder in clip.absolute().parents if card_of(folder / "clip") == card_of(clip)][-1]


def _card(root: Path) -> dict[Path, Clip]:
    """With the clips that have no plates, and so are in no table. No folder of the user's own is entered."""
    folders, paths = [root], []
    for folder in folders:
        for path in sorted(folder.glob("[!.]*")):
            if path.is_dir() and not path.is_symlink() and card_of(path / "clip") == card_of(root / "clip"):
                folders.append(path)
            elif path.suffix.lower() in VIDEO_SUFFIXES and path.is_file():
                paths.append(path)
    return {clip.path: clip for clip in find_clips(paths)}


def _neighbours(episode: _Episode, card: dict[Path, Clip]) -> Iterator[Clip]:
    own = {path.absolute(): clip for path, clip in episode.own.items()}
    path, recorded = next(iter(own.items()))
    if not (found := card.get(path)) or not _is_on_clock(found):
        return
    correction = timedelta(seconds=_start_s(recorded) - _start_s(found))
    for clip in card.values():
        if clip.started_at and _is_on_clock(clip) and _is_recorded_with(clip, found) and clip.path not in own:
            if recorded.started_at_from == "corrected":
                clip = replace(clip, started_at=clip.started_at + correction, started_at_from="corrected")
            if episode.start_s - _LONGEST_LOOP_S < _start_s(clip) < episode.end_s:
                yield clip


def _is_recorded_with(clip: Clip, own: Clip) -> bool:
    """Not a video that merely lies beside it, with only a header's time; nor a copy, with a word added to its name."""
    if clip.started_at_from != "name":
        return clip.recorder == own.recorder
    if not clip.camera:
        return clip.series == own.series
    added = set(parse_name(clip.path.stem).style).difference(parse_name(own.path.stem).style)
    return all(len(word) <= _LONGEST_MARK for word in added)


def _readable(episode: _Episode, clips: Sequence[Clip], stream: int, notes: list[str]) -> Iterator[tuple[Clip, float]]:
    """Those that reach into the episode, with their lengths. A crash often spoils the last clip of another camera."""
    begun_s = max((_start_s(clip) for clip in clips if _start_s(clip) <= episode.start_s), default=episode.start_s)
    for clip in clips:
        start_s, length_s = _start_s(clip), read_length_s(clip.path)
        reaches = start_s + length_s > episode.start_s if length_s else start_s >= begun_s
        if clip.path in episode.own or (reaches and length_s and _shows_a_frame(clip.path, stream)):
            yield clip, length_s or episode.end_s - start_s
        elif reaches:
            notes.append(f"{clip.path}: it is from that time but cannot be read, so it is left out")


def _shows_a_frame(path: Path, stream: int) -> bool:
    with suppress(UserError), VideoFile(path, stream) as video:
        return any(True for _ in video.frames())
    return False


def _reels(episode: _Episode, clips: Iterable[tuple[Clip, float]], stream: int) -> list[Reel]:
    """Clocks can be a second out, so at a seam a moment is repeated rather than lost."""
    reels: list[Reel] = []
    reached_s = -float("inf")
    for clip, length_s in clips:
        start_s, is_own = _start_s(clip), clip.path in episode.own
        is_repeat = start_s + length_s <= reached_s + min(_CLOCK_SLACK_S, length_s / 2)
        if is_repeat and not is_own:
            continue
        cut, overlap_s = Cut(clip.path, max(episode.start_s - start_s, 0), episode.end_s - start_s), reached_s - start_s
        follows_on = overlap_s >= -_CLOCK_SLACK_S and not is_repeat
        if follows_on and encoding(clip.path, stream) == encoding(reels[-1].clips[-1].path, stream):
            if not is_own and episode.end_s < reached_s - _CLOCK_SLACK_S:
                continue
            reels[-1].cuts[-1] = replace(reels[-1].cuts[-1], end_s=float("inf"))
            cut = replace(cut, start_s=min(max(overlap_s - _CLOCK_SLACK_S, 0), cut.end_s))
        else:
            reels.append(Reel([], []))
        reels[-1].clips.append(clip)
        reels[-1].cuts.append(cut)
        reached_s = start_s + length_s
    return reels
