"""A user's own corpus: a data directory or a folder of audio, and the files that describe it."""

import logging
from dataclasses import replace
from pathlib import Path

from daylong.config import Corpus
from daylong.corpora.contents import Contents
from daylong.errors import InputError
from daylong.filenames import CLIPS_CSV, EXCLUDE_UEM, REF_RTTM, REF_UEM, SPEAKERS_CSV
from daylong.formats.annotations import (
    read_annotations,
    read_coverage,
    read_tier_map,
)
from daylong.formats.audio.finding import find_audio, name_recordings
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.scp import read_pairs
from daylong.formats.kaldi.side_files import other_cells, read_columns, read_keyed, sampling_kind
from daylong.formats.text import some, to_id
from daylong.recordings.exclusions import excluded_in
from daylong.turns import union

log = logging.getLogger(__name__)

# What a data directory may hold beside Kaldi's tables, by the key that would name it in a regime.
_SIDE_FILES = {
    "annotations": REF_RTTM,
    "uem": REF_UEM,
    "exclude": EXCLUDE_UEM,
    "clips": CLIPS_CSV,
    "speakers": SPEAKERS_CSV,
}


def read_folder(folder: Path) -> Contents:
    contents = Contents()
    for name, path in name_recordings(find_audio(folder)).items():
        contents.add_sound(name, path)
    if not contents.data.recordings:
        raise InputError("holds no audio files; check the path", folder)
    return contents


def read_directory(directory: Path) -> Contents:
    """Spell the accents in recordings' ids as RTTM and UEM files will, which macOS may not."""
    data = DataDir.read(directory, measure=False)
    text = read_pairs(directory / "text") if (directory / "text").exists() else {}
    ids = {name: to_id(name) for name in data.recordings}
    recordings = {ids[name]: recording for name, recording in data.recordings.items()}
    if len(recordings) < len(ids):
        raise InputError("two ids differ only in how an accent is encoded; rename one", directory)
    segments = [segment._replace(recording=ids[segment.recording]) for segment in data.segments]
    return Contents(DataDir(recordings, segments, {"text": text} if text else {}))


def with_side_files(corpus: Corpus, directory: Path) -> Corpus:
    """Name the files that a data directory holds, where the regime names no others."""
    found = {key: directory / name for key, name in _SIDE_FILES.items() if not getattr(corpus, key)}
    return replace(corpus, **{key: path for key, path in found.items() if path.exists()})  # type: ignore[arg-type]


def add_side_files(contents: Contents, corpus: Corpus) -> None:
    names = contents.data.recordings
    if corpus.exclude and corpus.exclude.stat().st_size:
        # A pipe has no path, and its length is not known yet.
        audio = {n: Path(r.audio) if type(r.audio) is str else None for n, r in names.items()}
        contents.excluded = excluded_in(corpus.exclude, audio, corpus.clips)
    if corpus.annotations:
        _add_annotations(contents, corpus, corpus.annotations)
    if corpus.speakers:
        contents.speakers |= read_columns(corpus.speakers, "speaker")
    if corpus.clips:
        _add_clips(contents, corpus.clips)


def _add_annotations(contents: Contents, corpus: Corpus, path: Path) -> None:
    """Keep the recordings that were annotated. One file for all need not list the silent ones."""
    names = set(contents.data.recordings)
    tiers = read_tier_map(corpus.tiers) if corpus.tiers else None
    annotations = read_annotations(path, corpus.annotation_format, tiers, names)
    if not names & annotations.keys():
        message = f"is for {some(sorted(annotations))}, but the audio is {some(sorted(names))}"
        raise InputError(f"{message}; give them the same names", path)
    if unheard := annotations.keys() - names:
        log.warning("%s: left out, as there is no audio: %s", path, some(sorted(unheard)))
    for name in (name for name in names & annotations.keys() if annotations[name].excluded):
        contents.excluded[name] = union(
            [*contents.excluded.get(name, ()), *annotations[name].excluded]
        )
    contents.stretches = {n: a.stretches for n, a in annotations.items() if a.stretches is not None}
    covered = names & annotations.keys()
    if corpus.uem:
        contents.stretches = read_coverage(corpus.uem, names)
        covered = names & contents.stretches.keys()
    elif path.is_file() and not contents.stretches and covered < names:
        log.warning("%s: taken to be silent: %s", path, some(sorted(names - covered)))
        covered = names
    if covered < names:
        lacking = some(sorted(names - covered))
        log.warning("%s: left out, as not annotated: %s", corpus.uem or path, lacking)
    contents.data = contents.data.subset([], covered)
    contents.turns = {n: annotations[n].turns if n in annotations else [] for n in covered}


def _add_clips(contents: Contents, path: Path) -> None:
    rows = read_keyed(path, "recording")
    if missing := sorted(name for name in contents.data.recordings if name not in rows):
        raise InputError(f"has no row for {some(missing)}; add one for each recording", path)
    for name in contents.data.recordings:
        row = rows[name]
        contents.clips[name] = other_cells(row, "recording")
        if row.has("sampling"):
            contents.clips[name]["sampling"] = sampling_kind(row)
        if row.has("age_months"):
            contents.clips[name]["age_months"] = f"{row.number('age_months'):g}"
