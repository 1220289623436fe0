"""A lab's recordings, as earlier runs, this command's files and the lab's table know them."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from daylong.filenames import AUDIO_SUFFIXES
from daylong.formats.audio.finding import name_recordings
from daylong.formats.text import some
from daylong.recordings.identity import file_is_gone, inspect_files, recognise, update_from_file
from daylong.recordings.matching import match_rows
from daylong.recordings.recording import Recording
from daylong.recordings.references import References
from daylong.recordings.table import Entry
from daylong.runner.fingerprints import size_in, stamp
from daylong.turns import union

log = logging.getLogger(__name__)


class Catalogue:
    """Recordings by id. An id, once given, stays with its recording."""

    def __init__(self, known: Iterable[Recording] = ()) -> None:
        self.recordings = {rec.name: rec for rec in known}
        self.changed: set[str] = set()  # those whose audio may have changed since the last run
        self.listed: set[str] = set()  # those that the table has a row for

    def add(self, paths: Iterable[Path], entries: Sequence[Entry] = ()) -> dict[Path, Recording]:
        """Take in audio files and the lab's table, and return each file's recording."""
        known = list(self.recordings.values())
        files = inspect_files(paths, known)
        pairs = recognise(files, known)
        self.changed |= {rec.name for file, rec in pairs.items() if update_from_file(rec, file)}
        newcomers = [file for file in files if file not in pairs]
        given = {file.audio: pairs.get(file, file) for file in files if file.audio}
        # Recordings that earlier runs knew only from the table, without audio, are set aside here
        # and matched again below, by their rows.
        awaited = [rec for rec in known if not (rec.audio or rec.duration) and rec.facts.reference]
        for recording in awaited:
            del self.recordings[recording.name]
        self._find_lost(entries, given.keys())
        wanted = self._join(entries, newcomers)
        self._name(wanted | {rec: "" for rec in newcomers if rec not in wanted}, awaited)
        self.listed = {rec.name for rec in wanted}
        self._carry_over(awaited)
        self._share_with_copies(newcomers)
        return given

    def counterparts(self, others: Collection[Recording]) -> dict[Recording, list[Recording]]:
        """Return, for each recording, those of another catalogue that are the same audio."""
        by_path = {path: o for o in others for path in (*o.earlier_paths, o.audio) if path}
        by_content, found = _by_content(others), {}
        for recording in self.recordings.values():
            same, there = by_content[recording.content], by_path.get(recording.audio or Path())
            found[recording] = [there] if there and (there in same or not same) else same
        return found

    def adopt_exclusions(self, others: Collection[Recording]) -> None:
        """Add to each recording what another catalogue excludes from the same audio."""
        for recording, same in self.counterparts(others).items():
            recording.exclude(span for o in same for span in o.excluded)

    def include(self, others: Collection[Recording]) -> None:
        """Take in another catalogue's recordings, under its ids where those are free."""
        self.adopt_exclusions(others)
        here = set()
        for recording, same in self.counterparts(others).items():
            here.update(same)
            if same:
                recording.facts = same[0].facts
                if same[0].has_audio and not recording.has_audio:
                    update_from_file(recording, same[0])
        for other in others:
            if other not in here:
                self._keep(other)

    def _keep(self, recording: Recording) -> None:
        while recording.name in self.recordings:
            recording.name += "_"
        self.recordings[recording.name] = recording

    def references(self) -> References:
        return References(self.recordings.values())

    def _find_lost(self, entries: Sequence[Entry], given: Collection[Path]) -> None:
        """Look for renamed files where they were, and where the table says, by their content."""
        lost = {rec: None for rec in self.recordings.values() if rec.content and file_is_gone(rec)}
        if not lost:
            return
        folders = {rec.audio.parent for rec in lost if rec.audio}
        near = (p for path in folders for p in path.glob("*") if p.suffix.lower() in AUDIO_SUFFIXES)
        taken = {*given, *(rec.audio for rec in self.recordings.values() if rec not in lost)}
        sizes = {size_in(rec.stamp) for rec in lost}
        places = sorted({*near, *(entry.audio for entry in entries)} - taken)
        files = inspect_files((path for path in places if size_in(stamp(path)) in sizes), ())
        for file, recording in recognise(files, lost).items():
            if file.content == recording.content:
                update_from_file(recording, file)

    def _join(self, entries: Sequence[Entry], new: Sequence[Recording]) -> dict[Recording, str]:
        """Give each row's facts to its recording, old or new; return each one's id in the table."""
        rows = match_rows(entries, [*self.recordings.values(), *new])
        matched = {entry.audio for entry in rows.values()}
        rows |= {Recording(""): entry for entry in entries if entry.audio not in matched}
        for recording, entry in rows.items():
            recording.facts = entry.facts
            if not recording.content and not recording.has_audio and entry.audio.is_file():
                recording.audio = entry.audio
        return {rec: entry.id for rec, entry in rows.items()}

    def _name(self, wanted: Mapping[Recording, str], awaited: Sequence[Recording]) -> None:
        """Give ids to the nameless: the table's, or else ones made from their paths."""
        everyone = {*self.recordings.values(), *wanted}
        by_path = {}
        if any(not rec.name and not name for rec, name in wanted.items()):
            named = name_recordings(rec.audio for rec in everyone if rec.audio)
            by_path = {path: name for name, path in named.items()}
        kept = {rec.facts.reference: rec.name for rec in awaited}
        used = {name.casefold() for name in self.recordings}
        for recording, name in wanted.items():
            if not recording.name:
                name = (
                    kept.get(recording.facts.reference)
                    or name
                    or by_path[recording.audio or Path()]
                )
                while name.casefold() in used:
                    name += "_"
                used.add(name.casefold())
                recording.name, self.recordings[name] = name, recording

    def _carry_over(self, awaited: Sequence[Recording]) -> None:
        """Hand on the exclusions of recordings that had no audio yet, or else keep them waiting."""
        references = self.references()
        for old in awaited:
            heirs = references.candidates(old.facts.reference)
            for heir in heirs:
                heir.exclude(old.excluded)
            if not heirs:
                self._keep(old)

    def _share_with_copies(self, newcomers: Sequence[Recording]) -> None:
        """Give a new file the exclusions of any recording that has, or once had, its content."""
        by_content = _by_content(self.recordings.values())
        for content in dict.fromkeys(rec.content for rec in newcomers):
            if len(copies := by_content[content]) > 1:
                names = some(sorted(rec.name for rec in copies))
                log.warning("%s are copies of one recording, and each is counted", names)
        excluded = {c: union(s for rec in by_content[c] for s in rec.excluded) for c in by_content}
        for recording in newcomers:
            recording.exclude(excluded.get(recording.content, ()))


def _by_content(recordings: Iterable[Recording]) -> defaultdict[str, list[Recording]]:
    index = defaultdict(list)
    for recording in recordings:
        for content in filter(None, {recording.content, *recording.earlier_contents}):
            index[content].append(recording)
    return index
