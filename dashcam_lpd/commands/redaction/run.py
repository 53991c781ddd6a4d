"""A run of `redact` over files and folders, side by side and resumable."""

import base64
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path

import cv2
import msgspec
import numpy as np

from ...base.errors import UserError
from ...batch.outcome import Outcome, showing_progress
from ...batch.resume import ResumeStore, resume_folder_beside
from ...batch.workers import Crash, Workers
from ...card.outputs import per_source_paths
from ...detection import model_path
from ...files.guard import check_outputs
from ...files.paths import partial_path, real_path
from ...files.writing import growing_file
from ...footage.sources import VIDEO_SUFFIXES, find_sources
from ...loop.recipe import Recipe
from ...photos.images import IMAGE_SUFFIXES, write_image
from ...results.exports import CsvExport
from ...results.schema import BOXES
from ...results.sheets import contact_sheet
from ...video.writer import FORMATS
from .boxes import read_plans
from .job import Options, Redacted, RedactionJob
from .leftovers import leftover_notes

MAX_TILES = 3000


def redact_files(
    inputs: Sequence[Path],
    output: Path,
    options: Options,
    workers: Workers,
    *,
    tracks: Path | None = None,
    csv: Path | None = None,
    sheet: Path | None = None,
    config: Path | None = None,
) -> tuple[Outcome, list[str]]:
    """Returns the outcome, and the kinds of data that were left out of the copies."""
    sources = find_sources(inputs, VIDEO_SUFFIXES | IMAGE_SUFFIXES, "videos or images")
    if options.keep and len(sources) > 1:
        raise UserError("--keep takes the ids of one clip, so name only that clip")
    if sheet and sheet.suffix.lower() not in IMAGE_SUFFIXES:
        raise UserError(f"cannot write {sheet}: a contact sheet's name must end in .jpg or .png")
    if sheet and _is_inside(sheet, output):
        raise UserError(f"cannot write {sheet}: it shows the plates readable, and {output} is for sharing")
    if options.keep and not tracks and options.numbering.stream != options.stream:
        raise UserError(f"--keep takes the ids of track, which {config} sets to another stream; give --stream")
    recipe = Recipe(detector=options.detector).fingerprint + options.numbering.fingerprint + repr(options)
    plans = read_plans(tracks, sources, options.stream) if tracks else [None] * len(sources)
    suffixes = [source.path.suffix if source.path.suffix.lower() in IMAGE_SUFFIXES else ".mp4" for source in sources]
    kinds = {suffix for own in suffixes for suffix in (FORMATS if own == ".mp4" else IMAGE_SUFFIXES)}
    copies = per_source_paths(output, sources, suffixes, kinds)
    read = [*(source.path for source in sources), tracks, config, model_path(options.detector)]
    read += options.numbering.models
    check_outputs([*copies, csv, sheet], read)
    jobs = [
        RedactionJob(source.path.absolute(), str(source.path), copy.absolute(), options, plan)
        for source, copy, plan in zip(sources, copies, plans, strict=True)
    ]
    # Beside the folder, not in it: what is kept shows the plates, and the folder is made to be shared.
    store = ResumeStore(resume_folder_beside(output) if len(jobs) > 1 else None, recipe)
    keys = [store.key(job.path, job.output, job.plan) for job in jobs]
    missing = [i for i, job in enumerate(jobs) if not (store.has(keys[i]) and job.output.exists())]
    away = missing if workers.is_cluster or len(missing) > 1 else []
    outcome, dropped, tiles = Outcome(), set(), []
    outcome.notes += leftover_notes(sources, output)
    if tracks:
        unlisted = (source.path for source, plan in zip(sources, plans, strict=True) if not plan)
        outcome.notes += [f"{path}: {tracks} has no rows for it, so it was searched" for path in unlisted]
    with store.until_done():
        with ExitStack() as stack:
            for index in missing if len(jobs) > 1 else ():  # a killed worker cannot tidy up after itself
                stack.callback(partial_path(jobs[index].output).unlink, missing_ok=True)
            stack.enter_context(workers)
            table = CsvExport(stack.enter_context(growing_file(csv)), BOXES) if csv else None
            stack.enter_context(showing_progress("redacting", len(jobs), outcome, workers))
            results = stack.enter_context(closing(workers.run([jobs[index] for index in away])))
            is_missing = set(missing)
            for index, (source, job, key) in enumerate(zip(sources, jobs, keys, strict=True)):
                stored = None if index in is_missing else store.load(key)
                done = (
                    msgspec.convert(stored, Redacted)
                    if stored
                    else next(results)
                    if away and index in is_missing
                    else job()
                )
                result = Redacted(error=f"{source.path}: {done.reason}") if isinstance(done, Crash) else done
                if not stored and not result.error:
                    store.save(key, asdict(result))
                outcome.add(source.path, result.frames, result.notes, result.error, resumed=bool(stored))
                outcome.plates += result.plates
                dropped.update(result.dropped)
                tiles += [(jpeg, caption, source.path.name) for jpeg, caption in result.tiles]
                if table:
                    table.write(result.rows)
            outcome.raise_if_all_failed()
        if sheet:
            if len(tiles) > MAX_TILES:
                outcome.notes.append(f"{sheet} shows the first {MAX_TILES:,} of {len(tiles):,} plates; --csv lists all")
            shown = [(_unpacked(jpeg), caption, name) for jpeg, caption, name in tiles[:MAX_TILES]]
            write_image(sheet, contact_sheet(shown, "Nothing was covered"))
    return outcome, sorted(dropped)


def _is_inside(path: Path, folder: Path) -> bool:
    """By name or through a link. Letter case is ignored, as it is on cards and on most desktops."""
    inside = Path(str(real_path(folder)).casefold())
    return any(
        inside in Path(str(place).casefold()).parents for place in (real_path(path), real_path(path.parent) / "_")
    )


def _unpacked(jpeg: str) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(base64.b64decode(jpeg), np.uint8), cv2.IMREAD_COLOR))
