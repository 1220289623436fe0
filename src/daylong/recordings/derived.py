"""The files that were made from an output folder, which a later withdrawal must reach.

They are listed in a hidden file there, a line each, with the exclusions that they respect.
"""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from daylong.errors import InputError
from daylong.filenames import AUDIO_SUFFIXES, EXCLUDE_UEM
from daylong.formats.annotations import annotation_texts, read_annotations, read_uem
from daylong.formats.annotations.annotation import without_excluded
from daylong.formats.annotations.registry import FORMATS
from daylong.formats.audio.finding import absolute
from daylong.formats.outputs import write_outputs
from daylong.formats.text import some
from daylong.recordings.enrolled import Enrolled
from daylong.recordings.identity import identify
from daylong.recordings.origins import note_origin, origins_of
from daylong.recordings.record import Record
from daylong.recordings.recording import WHOLE
from daylong.recordings.storing import moved_with
from daylong.runner import write_text
from daylong.runner.fingerprints import stamp
from daylong.turns import Span, subtract

LIST = ".daylong-derived"
VOICES = "voices"  # the `format` of a file of voices

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Derived:
    path: str
    folder: str  # where the output folder was when the file was listed
    excluded: dict[str, list[Span]]  # what the file leaves out of each of its recordings
    format: str | None  # in which it can be written again; with None it can only be deleted
    checksum: str  # when it was written or, if `edited`, when the edit was first reported
    edited: bool = False


def register(source: Path, files: Mapping[Path, Iterable[str]], format: str | None = None) -> None:
    """Note files just made from these recordings' turns, if those are in an output folder.

    A withdrawal deletes the files or, if they are annotations in a `format`, rewrites them.
    """
    listed = {path: list(names) for path, names in files.items()}
    for folder in origins_of(source):
        excluded = _exclusions(folder / EXCLUDE_UEM, stamp(folder / EXCLUDE_UEM))
        entries = [
            _entry(folder, path, {name: excluded.get(name, []) for name in names}, format)
            for path, names in listed.items()
        ]
        _append(folder, entries)
        for place in {path.parent for path in listed if _holds_turns(path, format)}:
            note_origin(place, folder)


@lru_cache(maxsize=1)  # `register` is called for each page; the stamp renews the cache.
def _exclusions(uem: Path, size_and_date: str) -> dict[str, list[Span]]:
    return read_uem(uem) if size_and_date else {}


def _holds_turns(path: Path, format: str | None) -> bool:
    return format in FORMATS or path.suffix == FORMATS["eaf"].suffix


def register_edited(folder: Path, path: Path, excluded: dict[str, list[Span]]) -> None:
    """List a file in the output folder that someone has edited, with what it already leaves out."""
    _append(folder, [replace(_entry(folder, path, excluded, None), edited=True)])


def withdraw_from_derived(record: Record) -> list[Path]:
    """Bring the listed files in line with the exclusions. Return those that people must mend."""
    listed, kept, removed, missing = _read(record.folder), {}, list[Path](), list[str]()
    for path, entry in listed.items():
        now = {name: _withdrawn(record, name) for name in entry.excluded}
        if entry.format == VOICES and path.exists():
            kept[path] = _withdraw_voices(path, replace(entry, edited=False), record)
        elif not any(subtract(spans, entry.excluded[name]) for name, spans in now.items()):
            kept[path] = entry
        elif not path.is_file():
            if not entry.edited:
                missing.append(str(path))
        elif (checksum := _checksum(path)) != entry.checksum:
            if not entry.edited:  # Otherwise it has been mended since it was listed.
                kept[path] = replace(entry, checksum=checksum, edited=True)
        elif entry.edited:
            kept[path] = entry
        elif entry.format and WHOLE not in now.values() and _rewrite(path, entry.format, now):
            kept[path] = replace(entry, excluded=now, checksum=_checksum(path))
        else:
            path.unlink()
            removed.append(path)
    if kept != listed:
        write_text(record.folder / LIST, "".join(_line(entry) for entry in kept.values()))
    if removed:
        counts = Counter(path.parent for path in removed)
        places = some([f"{count} in {folder}" for folder, count in counts.items()])
        log.warning("Removed files that held withdrawn stretches; make them again: %s", places)
    if missing:
        log.warning("No longer there; if they were moved, mend or delete them: %s", some(missing))
    return [path for path, entry in kept.items() if entry.edited]


def _withdrawn(record: Record, name: str) -> list[Span]:
    recording = record.catalogue.recordings.get(name)
    return recording.withdrawn if recording else []


def _withdraw_voices(path: Path, entry: _Derived, record: Record) -> _Derived:
    """Drop the withdrawn samples. All recordings count, since more may have been enrolled since."""
    recordings = record.catalogue.recordings.values()
    excluded = {rec.name: rec.withdrawn for rec in recordings if rec.withdrawn}
    if excluded != entry.excluded:
        try:
            voices = Enrolled.read(path)
        except InputError:
            return replace(entry, edited=True)
        if count := voices.withdraw(recordings):
            voices.write()
            log.warning("%s: removed %d samples that were withdrawn", path, count)
    return replace(entry, excluded=excluded)


def _rewrite(path: Path, format: str, excluded: Mapping[str, list[Span]]) -> bool:
    """Write annotations again without the stretches, or return False if that cannot be done."""
    try:
        annotations = read_annotations(path, format, recordings=list(excluded))
        # Reading drops the turns of untouched drafts, so writing them again would empty them.
        if annotations.keys() - excluded.keys() or any(a.drafts for a in annotations.values()):
            return False
        cut = {name: without_excluded(own, excluded[name]) for name, own in annotations.items()}
        write_outputs(annotation_texts(path, cut, format))
    except InputError:
        return False
    return True


def _entry(
    folder: Path, path: Path, excluded: dict[str, list[Span]], format: str | None
) -> _Derived:
    checksum = "" if format == VOICES else _checksum(path)
    return _Derived(str(absolute(path)), str(absolute(folder)), excluded, format, checksum)


def _checksum(path: Path) -> str:
    if path.suffix.lower() in AUDIO_SUFFIXES:
        return identify(path)
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:20]


def _line(entry: _Derived) -> str:
    return f"\n{json.dumps(vars(entry))}"


def _append(folder: Path, entries: list[_Derived]) -> None:
    try:
        with (folder / LIST).open("a", encoding="ascii") as stream:
            stream.write("".join(map(_line, entries)))
    except OSError as error:  # as with a colleague's folder, or an archive
        names = some([entry.path for entry in entries], 3)
        log.warning("%s: %s, so a later withdrawal will miss %s", folder, error.strerror, names)


def _read(folder: Path) -> dict[Path, _Derived]:
    """Return the latest entry of each file, by where the file is now."""
    if not (folder / LIST).exists():
        return {}
    entries, now = {}, absolute(folder)
    for line in (folder / LIST).read_bytes().splitlines():
        try:
            entry = _Derived(**json.loads(line))
        except ValueError, TypeError:  # An empty line, or one that a kill cut short.
            continue
        path = moved_with(Path(entry.path), entry.folder, now)
        excluded = {name: [(a, b) for a, b in spans] for name, spans in entry.excluded.items()}
        entries[path] = replace(entry, path=str(path), folder=str(now), excluded=excluded)
    return entries
