"""The recordings that a user named, and what their other files say about each."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.annotations import (
    TierMap,
    childproject,
    read_annotations,
    read_speech,
    read_stretches,
)
from daylong.formats.audio.finding import find_audio, name_recordings
from daylong.formats.kaldi.side_files import read_keyed
from daylong.formats.text import plain_name, some, to_id
from daylong.runner.fingerprints import stamp
from daylong.turns import Span, Turn

log = logging.getLogger(__name__)


@dataclass
class Source:
    """One recording, and all that is known of it beforehand."""

    audio: str
    stamp: str  # the file's size and date
    channel: int | None = None
    num_speakers: int | None = None
    family: str | None = None
    speech: list[Span] | None = None  # None: to be detected
    excluded: list[Span] = field(default_factory=list)
    types: list[Turn] | None = None  # another system's voice types


@dataclass(frozen=True)
class Hints:
    """What the user knows about the recordings. Files may be in any annotation format."""

    speech: Path | None = None  # where anybody speaks
    exclude: Path | None = None  # stretches never to be processed
    types: Path | None = None  # voice types to keep, from VTC or LENA
    tiers: TierMap | None = None  # for `speech` and `types`
    families: Path | None = None  # a table with the columns recording and family
    one_family: bool = False
    num_speakers: int | None = None
    channel: int | None = None  # from 0; None takes the mean of all

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.speech, self.exclude, self.types, self.families) if path]


def list_audio(inputs: Iterable[Path]) -> dict[Path, str | None]:
    """Return the audio in files, folders and ChildProject datasets, with its family if known.

    A path that holds no audio is kept, so that it is reported with the other faulty inputs.
    """
    families: dict[Path, str | None] = {}
    for given in inputs:
        path = Path(os.path.abspath(given))  # noqa: PTH100 (a link keeps its own name)
        if childproject.is_dataset(path):
            families |= {row.audio: row.child for row in childproject.read_recordings(path)}
        else:
            for audio in (find_audio(path) if path.is_dir() else []) or [path]:
                families.setdefault(audio, None)
    return families


def name_audio(paths: Iterable[Path], taken: Mapping[str, Path]) -> dict[str, Path]:
    """Give each file an id. Those in `taken`, from earlier runs, keep theirs against newcomers."""
    paths = set(paths)
    named = {name: path for name, path in taken.items() if path in paths}
    new = paths - set(named.values())
    used = {name.casefold() for name in taken}
    for name, path in name_recordings([*paths, *taken.values()]).items():
        if path in new:
            while name.casefold() in used:
                name += "_"
            used.add(name.casefold())
            named[name] = path
    return dict(sorted(named.items()))


def describe_sources(
    paths: Mapping[str, Path], families: Mapping[Path, str | None], hints: Hints
) -> dict[str, Source]:
    """Return each recording with its share of the hints."""
    sources = {
        name: Source(str(path), stamp(path), hints.channel, hints.num_speakers, families.get(path))
        for name, path in paths.items()
    }
    # Files are also matched to the base names that recordings share, to catch such a mistake.
    names = {*paths, *(to_id(path.stem) for path in paths.values())}
    if hints.exclude:
        excluded = read_stretches(hints.exclude, names)
        _refuse_shared_names(hints.exclude, excluded, paths)
        for name in excluded:
            sources[name].excluded = excluded[name]
    if hints.speech and hints.types:
        raise InputError("--types says where the speech is too; leave --speech out")
    if hints.speech:
        speech = read_speech(hints.speech, names, tiers=hints.tiers)
        _check_coverage(hints.speech, speech, paths)
        for name, source in sources.items():
            source.speech = speech.get(name, [])
    if hints.types:
        typed = read_annotations(hints.types, tiers=hints.tiers, recordings=names)
        _check_coverage(hints.types, typed, paths)
        turns = (turn for annotation in typed.values() for turn in annotation.turns)
        if untyped := sorted({turn.speaker for turn in turns if not turn.voice_type}):
            remedy = "give each one with --tier, as in --tier Anna=FEM"
            raise InputError(f"has no voice type for {some(untyped)}; {remedy}", hints.types)
        for name, source in sources.items():
            source.types = typed[name].turns if name in typed else []
    _add_families(sources, hints)
    return sources


def _add_families(sources: Mapping[str, Source], hints: Hints) -> None:
    if hints.families:
        rows = read_keyed(hints.families, "recording")
        if missing := sorted(sources.keys() - rows.keys()):
            raise InputError(f"has no row for {some(missing)}; add one for each", hints.families)
        for name, source in sources.items():
            source.family = plain_name(rows[name].text("family"))
    elif hints.one_family:
        for source in sources.values():
            source.family = "family"


def _check_coverage(file: Path, found: Iterable[str], paths: Mapping[str, Path]) -> None:
    _refuse_shared_names(file, found, paths)
    if missing := sorted(paths.keys() - set(found)):
        log.warning("%s: not mentioned, so taken to be silent: %s", file, some(missing))


def _refuse_shared_names(file: Path, found: Iterable[str], paths: Mapping[str, Path]) -> None:
    unclear = set(found) - paths.keys()
    if renamed := [name for name, path in paths.items() if to_id(path.stem) in unclear]:
        raise InputError(
            f"names {paths[renamed[0]].stem}, which is the base name of several recordings;"
            f" use their ids: {some(renamed)}",
            file,
        )
