"""The recordings that a user named, and what their other files say about each."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from daylong.errors import InputError
from daylong.filenames import FOLDER_RECORD
from daylong.formats import childproject
from daylong.formats.annotations import Annotations, TierMap, read_annotations, read_speech
from daylong.formats.audio.finding import absolute, find_audio
from daylong.formats.text import some
from daylong.recordings import Catalogue, Recording, resolver
from daylong.recordings.describing import remembered_entries
from daylong.recordings.exclusions import check_inside, exclude_from, lift_from
from daylong.recordings.origins import origins_of
from daylong.recordings.record import read_with_list
from daylong.recordings.table import dataset_of_table, read_entries
from daylong.turns import Span, Turn

log = logging.getLogger(__name__)

ONE_FAMILY = "family"


@dataclass
class Source:
    """One recording, and all that is known of it beforehand."""

    audio: str
    stamp: str  # the file's size and date
    content: str = ""
    channel: int | None = None
    num_speakers: int | None = None
    family: str | None = None  # with which it shares its labels
    age_months: float | None = None
    mother: bool | None = None
    father: bool | None = None
    siblings: int | None = None
    speech: list[Span] | None = None  # None: to be detected
    excluded: list[Span] = field(default_factory=list)
    types: list[Turn] | None = None  # another system's voice types


@dataclass(frozen=True)
class Hints:
    """What the user knows about the recordings. Files may be in any annotation format."""

    speech: str | Path | None = None  # where anybody speaks
    exclude: str | Path | None = None  # stretches never to be processed
    types: str | Path | None = None  # voice types to keep, from VTC or LENA
    tiers: TierMap | None = None  # for `speech` and `types`
    families: str | Path | None = None  # a table with the columns recording and family
    one_family: bool = False
    num_speakers: int | None = None
    channel: int | None = None  # from 0; None takes the mean of all
    recordings: str | Path | None = None  # the lab's table, or a ChildProject dataset
    lift: str | Path | None = None  # stretches that are no longer to be excluded

    def __post_init__(self) -> None:
        if self.num_speakers is not None and self.num_speakers < 1:
            raise InputError(f"num_speakers is {self.num_speakers}; give at least 1, or None")

    @property
    def table(self) -> Path | None:
        if self.recordings and self.families:
            raise InputError("--recordings gives the families too; leave --families out")
        given = self.recordings or self.families
        return absolute(dataset_of_table(Path(given))) if given else None

    @property
    def files(self) -> list[Path]:
        given = self.speech, self.exclude, self.types, self.table, self.lift
        return [Path(path) for path in given if path]


class Found(NamedTuple):
    sources: dict[str, Source]  # by id, without those that are discarded
    tables: list[Path]  # that were read


def find_sources(inputs: Iterable[str | Path], hints: Hints) -> dict[str, Source]:
    """Return the recordings, for a caller that has no earlier catalogue of them."""
    return find_inputs(inputs, hints, Catalogue()).sources


def find_inputs(
    inputs: Iterable[str | Path],
    hints: Hints,
    catalogue: Catalogue,
    remembered: Sequence[Path] = (),
    folders: Iterable[str | Path] = (),
) -> Found:
    """Add the inputs, the lab's table and the exclusions to the catalogue. No audio is analysed.

    `remembered` are the tables of earlier runs. If any of `folders` is an output folder, or was
    made from one, that folder's recordings, tables and exclusions are taken in too.
    """
    paths = list(dict.fromkeys(map(absolute, inputs)))
    for folder in dict.fromkeys(own for path in folders for own in origins_of(Path(path))):
        record = read_with_list(folder)
        catalogue.include(record.catalogue.recordings.values())
        remembered = [*remembered, *record.tables]
    given, tables = _add_to(catalogue, paths, hints.table, remembered)
    sources = {rec.name: _source(rec, hints) for rec in sorted(given, key=lambda rec: rec.name)}
    _add_speech(sources, hints, catalogue)
    if hints.lift:
        lift_from(Path(hints.lift), catalogue, given)
    if hints.exclude:
        exclude_from(Path(hints.exclude), catalogue, given)
    for recording in given:
        if recording.excluded and not recording.duration:
            check_inside(recording)
        sources[recording.name].excluded = recording.excluded
    return Found(sources, tables)


def _add_to(
    catalogue: Catalogue, paths: list[Path], table: Path | None, remembered: Sequence[Path]
) -> tuple[list[Recording], list[Path]]:
    """Return the recordings in files, folders and datasets, and the tables that describe them."""
    places = dict.fromkeys(p for path in paths for p in (path, *path.parents))
    datasets = [place for place in places if _is_dataset_of(place, paths)]
    listed = {dataset: read_entries(dataset) for dataset in datasets}
    audio: list[Path] = []
    for path in paths:
        if path in listed:
            audio += (entry.audio for entry in listed[path])
        else:
            audio += (_audio_in(path) if path.is_dir() else []) or [path]
    if table:
        tables, entries = [table], listed.get(table) or read_entries(table)
    else:
        # A dataset that is given now stands for any earlier copy of it.
        earlier = [t for t in remembered if not (datasets and childproject.is_dataset(t))]
        tables = list(dict.fromkeys([*datasets, *earlier]))
        entries = [entry for dataset in datasets for entry in listed[dataset]]
        entries += remembered_entries(table for table in tables if table not in listed)
    given = list(dict.fromkeys(catalogue.add(dict.fromkeys(audio), entries).values()))
    unlisted = [rec for rec in given if rec.content and rec.name not in catalogue.listed]
    if table and unlisted:
        names = some(sorted(rec.name for rec in unlisted))
        raise InputError(f"has no row for {names}; add one for each recording", table)
    if tables and (strays := sorted(rec.name for rec in unlisted if not rec.facts.reference)):
        log.warning("%s: has no row, and so no family, for %s", tables[0], some(strays))
    if discarded := [rec.name for rec in given if rec.facts.discarded]:
        log.info("Marked as discarded, and left out: %s", some(discarded))
    return [rec for rec in given if not rec.facts.discarded], tables


def _is_dataset_of(place: Path, paths: list[Path]) -> bool:
    return childproject.is_dataset(place) and any(
        path == place or path.is_relative_to(place / "recordings") for path in paths
    )


def _audio_in(folder: Path) -> list[Path]:
    """Return a folder's audio. An output folder that has none stands for its recordings."""
    if (audio := find_audio(folder)) or not (folder / FOLDER_RECORD).is_file():
        return audio
    return [Path(outcome.audio) for outcome in read_with_list(folder).outcomes.values()]


def _source(recording: Recording, hints: Hints) -> Source:
    facts = recording.facts
    return Source(
        audio=str(recording.audio),
        stamp=recording.stamp,
        content=recording.content,
        channel=hints.channel,
        num_speakers=hints.num_speakers,
        family=ONE_FAMILY if hints.one_family else facts.family or None,
        age_months=facts.age_months,
        mother=facts.mother,
        father=facts.father,
        siblings=facts.siblings,
    )


def _add_speech(sources: Mapping[str, Source], hints: Hints, catalogue: Catalogue) -> None:
    if hints.speech and hints.types:
        raise InputError("--types says where the speech is too; leave --speech out")
    if hints.speech:
        path = Path(hints.speech)
        speech = read_speech(path, sources, hints.tiers, resolver(catalogue.recordings))
        _check_coverage(path, speech, sources)
        for name, source in sources.items():
            source.speech = speech.get(name, [])
    if hints.types:
        path = Path(hints.types)
        typed = read_annotations(path, None, hints.tiers, sources, resolver(catalogue.recordings))
        _check_coverage(path, typed, sources)
        turns = (turn for annotation in typed.values() for turn in annotation.turns)
        if untyped := sorted({turn.speaker for turn in turns if not turn.voice_type}):
            remedy = "give each one with --tier, as in --tier Anna=FEM"
            raise InputError(f"has no voice type for {some(untyped)}; {remedy}", path)
        note_annotations(typed, catalogue)
        for name, source in sources.items():
            source.types = typed[name].turns if name in typed else []


def note_annotations(annotations: Annotations, catalogue: Catalogue) -> None:
    """Keep what annotations know of their recordings: the exclusions, and a recorder's clock."""
    for name in annotations.keys() & catalogue.recordings.keys():
        catalogue.recordings[name].note(annotations[name])


def _check_coverage(file: Path, found: Collection[str], sources: Mapping[str, Source]) -> None:
    missing = [name for name, source in sources.items() if source.content and name not in found]
    if missing and sources.keys().isdisjoint(found):
        problem = f"is for {some(sorted(found))}, which fits none of the recordings"
        raise InputError(f"{problem} ({some(missing)}); check the names", file)
    if missing:
        log.warning("%s: not mentioned, so taken to be silent: %s", file, some(missing))
