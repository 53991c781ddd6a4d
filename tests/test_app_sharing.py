"""The app's edits are the table that `redact --tracks` reads, and its preview is the copy."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from apps import OUTPUT, make_card, started
from helpers import box_of, decode, detail_left, probe, rows_of, wait_for
from hypothesis import given
from hypothesis import strategies as st

from dashcam_lpd.app.sharing.coverings import Covering
from dashcam_lpd.app.sharing.drafts import Draft, DraftFiles, Wishes
from dashcam_lpd.commands.redaction.boxes import fingerprint
from dashcam_lpd.commands.redaction.plan import Plan
from dashcam_lpd.core import Box, Mark
from dashcam_lpd.core.spans import Span

REVIEW = "cards/1/clips/0/review"
SIZE = 640, 360


def preview(app, time_s):
    response = app.request(f"cards/1/clips/0/frame?time={time_s}&covered=true")
    picture = cv2.imdecode(np.frombuffer(response.content, np.uint8), cv2.IMREAD_GRAYSCALE)
    return picture, dict(json.loads(response.headers["X-Frame"])["covers"])


def test_the_copy_is_the_preview_and_is_what_the_command_makes_of_the_saved_table(clip, lpd):
    [path] = make_card(clip)
    with started("CARD") as app:
        app.attend(paused=True)
        app.ask(f"{REVIEW}/wish", {"wishes": {"start": 0.5, "end": 1}})
        assert not app.errand(f"{REVIEW}/search", {})["trouble"]
        app.ask(f"{REVIEW}/wish", {"wishes": {"start": 0.5, "end": 1.5, "style": "mosaic", "mute": True}})
        assert "not been searched" in app.errand(f"{REVIEW}/copy", {})["trouble"]
        assert not app.errand(f"{REVIEW}/search", {})["trouble"]
        rows = [row for row in rows_of(app.ask(REVIEW)["boxes"]) if row["frame"] == "21"]
        kept, other = sorted(rows, key=lambda row: float(row["confidence"]))[-2:]
        app.ask(f"{REVIEW}/clear", {"cover": int(kept["track_id"]), "is_clear": True})
        assert not app.errand(f"{REVIEW}/follow", {"time": 0.7, "box": [0.1, 0.1, 0.1, 0.2], "size": SIZE})["trouble"]
        drawn = max(preview(app, 0.7)[1])
        assert drawn in preview(app, 0.6)[1] and drawn in preview(app, 0.8)[1]
        wider = [0.05, 0.05, 0.3, 0.28]
        app.ask(f"{REVIEW}/adjust", {"cover": drawn, "time": 0.7, "box": wider, "size": SIZE, "everywhere": False})
        state = app.ask(REVIEW)
    with started("CARD") as app:
        app.attend(paused=True)
        assert app.ask(REVIEW)["wishes"] == state["wishes"]
        assert {(own["id"], own["isClear"]) for own in app.ask(REVIEW)["covers"]} == {
            (own["id"], own["isClear"]) for own in state["covers"]
        }
        shown, covers = preview(app, 0.7)
        assert covers[drawn] == pytest.approx(wider, abs=0.02)
        copy = app.errand(f"{REVIEW}/copy", {})["product"]
    before, after = decode(clip)[21], decode(copy)[6]
    assert detail_left(before, after, box_of(kept)) > 0.5 > 0.25 > detail_left(before, after, box_of(other))
    assert cv2.blur(cv2.absdiff(shown, after), (9, 9)).max() < 12 < cv2.blur(cv2.absdiff(shown, before), (9, 9)).max()
    assert [stream["codec_type"] for stream in probe(copy)["streams"]] == ["video"]
    options = "--from", "+0.5", "--to", "+1.5", "--style", "mosaic", "--mute"
    lpd("redact", path, "--tracks", state["boxes"], "--output", "same.mp4", *options)
    assert np.array_equal(decode("same.mp4"), decode(copy))
    assert "only a part" in lpd("redact", path, "--tracks", state["boxes"], "--output", "no.mp4", status=1).err


def test_no_copy_is_left_by_a_cancel_a_full_disk_or_a_changed_clip_and_no_edit_is_lost(clip, drive):
    [path] = make_card(drive)
    with started("CARD") as app:
        app.attend(paused=True)
        app.errand(f"{REVIEW}/search", {})
        boxes, first = Path(app.ask(REVIEW)["boxes"]), app.ask(REVIEW)["covers"][0]["id"]
        saved = boxes.read_text()
        with app.full_disk():
            assert "disk is full" in app.errand(f"{REVIEW}/copy", {})["trouble"]
            app.ask(f"{REVIEW}/delete", {"cover": first})
            assert "disk is full" in app.errand(f"{REVIEW}/copy", {})["trouble"]
            assert boxes.read_text() == saved
        wait_for(lambda: str(first) not in {row["track_id"] for row in rows_of(boxes)})
        app.ask(f"{REVIEW}/undo", {})
        assert boxes.read_text() == saved
        number = app.ask(f"{REVIEW}/copy", {})
        assert "under way" in app.refusal(f"{REVIEW}/copy", {})
        assert "still being made" in app.refusal("open", {"path": str(Path("CARD").absolute())})
        wait_for(lambda: list(OUTPUT.glob("*.partial")))
        app.ask(f"cards/1/errands/{number}/cancel", {})
        path.write_bytes(clip.read_bytes())
        assert "another video" in app.errand(f"{REVIEW}/copy", {})["trouble"]
        assert [own.name for own in OUTPUT.iterdir()] == ["edits"]


boxes = st.builds(Box, *[st.integers(0, 300)] * 2, *[st.integers(4, 80)] * 2)
tracks = st.builds(
    lambda first, own, kind: {first + n: Mark(box, 0.5, "detected", kind=kind) for n, box in enumerate(own)},
    st.integers(0, 20),
    st.lists(boxes, min_size=1, max_size=6),
    st.sampled_from(["plate", "face"]),
)
TIMES = {index: index / 30 for index in range(30)}


@given(st.lists(tracks, max_size=4), st.lists(tracks, max_size=2))
def test_a_draft_comes_back_from_its_files(clip, covered, doubts):
    plan = Plan(dict(enumerate(covered)), TIMES, doubts=doubts, span=Span(0, 1))
    draft = Draft(Wishes(end=1, style="fill")).with_search(plan)
    files = DraftFiles(clip, fingerprint(clip), Path())
    Path("edits").mkdir(exist_ok=True)
    for path, data in files.contents(draft).items():
        path.write_bytes(data)
    again = files.load(Plan.fill_gaps)
    assert (again.wishes, again.unsearched, again.times) == (draft.wishes, [], TIMES)
    assert (again.clear, again.doubtful, len(again.clear)) == (draft.clear, draft.doubtful, len(doubts))
    for key, covering in draft.coverings.items():
        assert again.coverings[key].kind == covering.kind
        assert [mark.box for mark in again.coverings[key].track.values()] == [m.box for m in covering.track.values()]


def test_an_adjustment_eases_off_unless_it_is_for_every_frame():
    times = {index: index / 30 for index in range(90)}
    covering = Covering({index: Mark(Box(100 + index, 50, 60, 20), 1, "detected") for index in times})
    moved = covering.shapes[45].bounds().moved(0, 30)
    eased, whole = (covering.adjusted(45, moved, times, everywhere) for everywhere in (False, True))
    assert [eased.track[index].box.y for index in (0, 15, 30, 45, 60, 89)] == pytest.approx([50, 50, 65, 80, 65, 50])
    assert [mark.box.y for mark in whole.track.values()] == pytest.approx([80] * 90)
