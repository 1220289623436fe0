"""Which recording a table or an annotation means by an id, a file's name or a path."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

from daylong.errors import InputError
from daylong.filenames import AUDIO_SUFFIXES
from daylong.formats.annotations import Annotation
from daylong.formats.annotations.reading import Resolve
from daylong.formats.audio.finding import absolute
from daylong.formats.text import some, to_id
from daylong.recordings.recording import Recording


class References:
    """An index of recordings by every way to spell them.

    `lab/ben/day.wav` answers to its id, and to `day`, `day.wav`, `ben/day`, `ben_day` and so on,
    in any case. So it means the same whichever other files a command was given.
    """

    def __init__(self, recordings: Iterable[Recording]) -> None:
        self._recordings = list(recordings)
        self._by_id = {rec.name: rec for rec in self._recordings}

    def candidates(self, reference: str) -> list[Recording]:
        parts, suffix = split_reference(reference)
        spellings = (_key([*parts, suffix]), _key(parts)) if suffix else (_key(parts),)
        return next(filter(None, map(self._by_spelling.get, spellings)), [])

    def find(self, reference: str, source: Path, line: int | None = None) -> Recording | None:
        """Return the one recording that the reference fits, if any. Several are an error."""
        found, by_id = self.candidates(reference), self._by_id.get(reference)
        if len(found) > 1 and by_id:
            # An exact id wins over recordings that only used to have such a name.
            key = _key([reference])
            found = [rec for rec in found if rec is by_id or key in _spellings(rec, [])]
        if len(found) > 1:
            choices = some([f"{rec.name} ({rec.audio or rec.facts.reference})" for rec in found])
            raise InputError(
                f"{reference} could be any of {choices}; write a path that only one has had",
                source,
                line,
            )
        return found[0] if found else None

    def of_annotation(
        self, name: str, annotation: Annotation, trust_ids: bool = True
    ) -> Recording | None:
        """Return an annotation's recording. Our own files use ids, so an exact one settles it."""
        source, linked = annotation.source or Path(name), annotation.audio
        by_link = self._by_audio.get(absolute(linked)) if linked else None
        by_id = self._by_id if trust_ids else {}
        if annotation.named:
            reference = annotation.reference or name
            return by_link or by_id.get(to_id(reference)) or self.find(reference, source)
        # The file's own name comes before its link, unless the link tells namesakes apart.
        namesakes = self.candidates(source.stem)
        if by_link and (by_link in namesakes or not namesakes):
            return by_link
        by_folder = self.candidates(f"{absolute(source).parent.name}/{source.stem}")
        if len(by_folder) == 1:
            return by_folder[0]
        stem = to_id(source.stem)
        found = (self.find(own, source) for own in (stem, name, annotation.reference) if own)
        return by_id.get(stem) or next(filter(None, found), None)

    @cached_property
    def _by_audio(self) -> dict[Path, Recording]:
        return {absolute(rec.audio): rec for rec in self._recordings if rec.audio}

    @cached_property
    def _by_spelling(self) -> dict[str, list[Recording]]:
        index = defaultdict(list)
        for recording in self._recordings:
            for key in _spellings(recording, recording.earlier_paths):
                index[key].append(recording)
        return index


def resolver(recordings: Mapping[str, Any]) -> Resolve:
    """Return the `resolve` of `read_annotations`, for recordings or anything with an `audio`."""
    names = {
        own if isinstance(own, Recording) else Recording(name, own.audio and Path(own.audio)): name
        for name, own in recordings.items()
    }
    references = References(names)

    def resolve(name: str, annotation: Annotation) -> str:
        found = references.of_annotation(name, annotation)
        # The base name of another folder's file must not pass for one of our ids.
        unknown = annotation.reference if annotation.reference and name in recordings else name
        return names[found] if found else unknown

    return resolve


def split_reference(reference: str) -> tuple[list[str], str]:
    """Return the folders and base name of a path from any system, and its extension, if audio's."""
    path = PureWindowsPath(reference.strip())
    parts = [part for part in path.parts if part not in (path.anchor, "..")] or [reference]
    if path.suffix.lower() in AUDIO_SUFFIXES:
        return [*parts[:-1], path.stem], path.suffix[1:]
    return parts, ""


def _spellings(recording: Recording, earlier_paths: Iterable[Path]) -> set[str]:
    paths = filter(None, [recording.audio, recording.facts.reference, *earlier_paths])
    return {_key([recording.name]), *(key for path in paths for key in _tails(str(path)))}


def _tails(path: str) -> Iterator[str]:
    parts, suffix = split_reference(path)
    for first in range(len(parts)):
        yield _key(parts[first:])
        if suffix:
            yield _key([*parts[first:], suffix])


def _key(parts: Iterable[str]) -> str:
    return "_".join(map(_folded, parts))


@cache
def _folded(part: str) -> str:
    return to_id(part).casefold()
