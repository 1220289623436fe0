"""The recordings behind annotations, for the commands that start from turns."""

import logging
from collections.abc import Collection, Iterable
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.annotations import Annotations
from daylong.formats.annotations.childproject import find_set
from daylong.formats.audio.finding import absolute, find_audio
from daylong.formats.text import some
from daylong.recordings.catalogue import Catalogue
from daylong.recordings.exclusions import exclude_from
from daylong.recordings.identity import file_is_gone, inspect_files
from daylong.recordings.lengths import exact_length, rough_length
from daylong.recordings.origins import origins_of
from daylong.recordings.record import Record, output_folder, read_with_list
from daylong.recordings.recording import Recording
from daylong.recordings.references import References
from daylong.recordings.table import Entry, read_entries
from daylong.turns import subtract

_SAME_LENGTH = 1.0  # seconds by which two encodings of one recording may differ

log = logging.getLogger(__name__)


def describe(
    annotations: Annotations,
    source: Path,
    table: Path | None = None,
    audio: Path | None = None,
    exclude: Path | None = None,
) -> dict[str, Recording]:
    """Return the recording of each annotation, unless it is discarded or was never finished.

    If `source` lies in an output folder or a ChildProject dataset, what that knows is used too.
    """
    folder = output_folder(source)
    record = read_with_list(folder) if folder else Record(source)
    catalogue = record.catalogue
    for origin in map(read_with_list, (path for path in origins_of(source) if path != folder)):
        catalogue.include(origin.catalogue.recordings.values())
        record.tables += (table for table in origin.tables if table not in record.tables)
    found = _recordings_of(annotations, catalogue)
    if audio:
        _add_audio(catalogue, found.values(), audio)
    dataset = find_set(source)
    tables = [table] if table else [dataset[0]] if dataset else record.tables
    catalogue.add((), read_entries(table) if table else remembered_entries(tables))
    if table:
        if missing := sorted({rec.name for rec in found.values()} - catalogue.listed):
            raise InputError(f"has no row for {some(missing)}; add one for each recording", table)
        unused = catalogue.listed - {rec.name for rec in found.values()}
        others = (name for name in unused if not catalogue.recordings[name].facts.discarded)
        _warn(f"{table}: no turns were given for", list(others))
    for name, own in found.items():
        own.duration = own.duration or own.facts.duration or annotations[name].duration
        _add_outcome(own, record)
        if own.has_audio and file_is_gone(own):
            log.warning("%s: is no longer the audio of %s; give --audio", own.audio, own.name)
            own.audio = None
    if exclude:
        lasting = {name: recording.excluded for name, recording in found.items()}
        exclude_from(exclude, catalogue, list(found.values()))
        if folder and any(subtract(found[name].excluded, lasting[name]) for name in found):
            message = "%s: holds for this command only; `daylong withdraw` removes it from %s"
            log.warning(message, exclude, folder)
    unfinished = {n for n, own in record.outcomes.items() if own.status in ("pending", "failed")}
    discarded = {rec.name for rec in found.values() if rec.facts.discarded}
    asked = unfinished if folder == absolute(source) else {rec.name for rec in found.values()}
    _warn(f"{source}: not diarized, so left out", unfinished & asked)
    _warn(f"{source}: discarded, so left out", discarded)
    left_out = unfinished | discarded
    return {name: rec for name, rec in found.items() if rec.name not in left_out}


def remembered_entries(tables: Iterable[Path]) -> list[Entry]:
    """Return the rows of the tables that still exist. For the others, the recorded facts stand."""
    entries = []
    for table in tables:
        if table.exists():
            entries += read_entries(table)
        else:
            log.warning("%s: is gone, so what it said last stands; give --recordings", table)
    return entries


def _recordings_of(annotations: Annotations, catalogue: Catalogue) -> dict[str, Recording]:
    found, references = {}, catalogue.references()
    for name, annotation in annotations.items():
        recording = catalogue.recordings.get(name) or references.of_annotation(name, annotation)
        if recording is None:
            linked = annotation.audio and absolute(annotation.audio)
            recording = catalogue.recordings[name] = Recording(name, linked)
            recording.earlier_paths = [Path(annotation.reference)] if annotation.reference else []
        recording.note(annotation)
        found[name] = recording
    return found


def _add_audio(catalogue: Catalogue, recordings: Collection[Recording], path: Path) -> None:
    """Find each recording's file by its content or, failing that, by its name."""
    paths = find_audio(absolute(path)) if path.is_dir() else [absolute(path)]
    files = inspect_files(paths, catalogue.recordings.values())
    references, by_content = References(files), {file.content: file for file in files}
    by_path = {file.audio: file for file in files}
    lacking = []
    for recording in recordings:
        file = (
            files[0] if len(recordings) == 1 and not path.is_dir() else by_path.get(recording.audio)
        )
        if recording.content and (file is None or file.content != recording.content):
            file = by_content.get(recording.content, file)
        if (file := file or references.find(recording.name, path)) and file.audio:
            differs = bool(recording.content) and file.content != recording.content
            _link(recording, file.audio, is_copy=differs)
            recording.stamp, recording.content = file.stamp, recording.content or file.content
        else:
            lacking.append(recording.name)
    _warn(f"{path}: no audio for", lacking)


def _link(recording: Recording, audio: Path, is_copy: bool) -> None:
    """Give a recording its audio. A file of another length is refused: exclusions would miss."""
    if not recording.duration:
        recording.duration = exact_length(audio)
    elif is_copy and all(
        abs(measure(audio) - recording.duration) > _SAME_LENGTH
        for measure in (rough_length, exact_length)
    ):
        problem = f"is not {recording.name}, which lasts {recording.duration:g} s"
        raise InputError(f"{problem}; give the file that was diarized", audio)
    recording.earlier_paths += [recording.audio] if recording.audio else []
    recording.audio = audio


def _add_outcome(recording: Recording, record: Record) -> None:
    if outcome := record.outcomes.get(recording.name):
        recording.system, recording.signs = record.systems.get(outcome.system, {}), outcome.signs
        recording.excluded = record.excluded(recording.name)
        if outcome.family and recording.system.get("speaker_network"):  # I-vectors share no labels.
            recording.labels = outcome.family


def _warn(problem: str, names: Collection[str]) -> None:
    if names:
        log.warning("%s: %s", problem, some(sorted(names)))
