"""A lab's recordings, as earlier runs, this command's files and the lab's table know them."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from daylong.formats.audio.finding import name_recordings
from daylong.formats.text import some
from daylong.recordings.identity import follow, recognise, sight
from daylong.recordings.recording import Recording
from daylong.recordings.references import References, split_reference
from daylong.recordings.table import Entry
from daylong.turns import union

log = logging.getLogger(__name__)


class Catalogue:
    """Recordings by id. An id, once given, stays with its recording."""

    def __init__(self, known: Iterable[Recording] = ()) -> None:
        self.recordings = {own.name: own for own in known}
        self.changed: set[str] = set()  # whose sound may not be what it was
        self.listed: set[str] = set()  # those that the table has a row for

    def add(self, paths: Iterable[Path], entries: Sequence[Entry] = ()) -> dict[Path, Recording]:
        """Take in audio files and the lab's table, and return each file's recording."""
        known = list(self.recordings.values())
        files = sight(paths, known)
        pairs = self._follow(files)
        newcomers = [file for file in files if file not in pairs]
        given = {file.audio: pairs.get(file, file) for file in files if file.audio}
        # What earlier runs knew only from the table is found again through its row.
        awaited = [own for own in known if not (own.audio or own.duration) and own.facts.reference]
        for own in awaited:
            del self.recordings[own.name]
        if entries and not all(own.has_audio for own in known if own.content):
            listed = (entry.audio for entry in entries if entry.audio not in given)
            self.locate(filter(Path.is_file, listed))
        wanted = self._join(entries, newcomers)
        self._name(wanted | {own: "" for own in newcomers if own not in wanted}, awaited)
        self.listed = {own.name for own in wanted}
        self._carry_over(awaited)
        self._share_with_copies(newcomers)
        return given

    def locate(self, paths: Iterable[Path]) -> None:
        """Look among these files for the recordings whose audio is no longer where it was."""
        files = sight(paths, self.recordings.values())
        lost = {own for own in self.recordings.values() if not own.has_audio}
        for file, own in recognise(files, self.recordings.values()).items():
            if own in lost and follow(own, file):
                self.changed.add(own.name)

    def counterparts(self, others: Collection[Recording]) -> dict[Recording, list[Recording]]:
        """Return, for each recording, those of another catalogue that are the same audio."""
        by_path = {path: o for o in others for path in (*o.earlier_paths, o.audio) if path}
        by_content, found = _by_content(others), {}
        for own in self.recordings.values():
            same, there = by_content[own.content], by_path.get(own.audio or Path())
            found[own] = [there] if there and (there in same or not same) else same
        return found

    def adopt_exclusions(self, others: Collection[Recording]) -> None:
        for own, same in self.counterparts(others).items():
            own.excluded = union([*own.excluded, *(span for o in same for span in o.excluded)])

    def include(self, others: Collection[Recording]) -> None:
        """Take in another catalogue's recordings, under its ids where those are free."""
        self.adopt_exclusions(others)
        here = set()
        for own, same in self.counterparts(others).items():
            here.update(same)
            for other in same[:1]:
                own.facts = other.facts
                if other.has_audio and not own.has_audio:
                    follow(own, other)
        for other in (other for other in others if other not in here):
            self._keep(other)

    def _keep(self, recording: Recording) -> None:
        while recording.name in self.recordings:
            recording.name += "_"
        self.recordings[recording.name] = recording

    def references(self) -> References:
        return References(self.recordings.values())

    def _follow(self, files: Sequence[Recording]) -> dict[Recording, Recording]:
        pairs = recognise(files, self.recordings.values())
        self.changed |= {own.name for file, own in pairs.items() if follow(own, file)}
        return pairs

    def _join(self, entries: Sequence[Entry], new: Sequence[Recording]) -> dict[Recording, str]:
        """Give each row's facts to its recording, old or new; return the ids that the rows ask."""
        rows = _match_rows(entries, [*self.recordings.values(), *new])
        matched = {entry.audio for entry in rows.values()}
        for entry in (entry for entry in entries if entry.audio not in matched):
            rows[Recording("")] = entry
        for own, entry in rows.items():
            own.facts = entry.facts
            if not own.content and not own.has_audio and entry.audio.is_file():
                own.audio = entry.audio
        return {own: entry.id for own, entry in rows.items()}

    def _name(self, wanted: Mapping[Recording, str], awaited: Sequence[Recording]) -> None:
        """Give ids to the nameless: the table's, or else ones made from their paths."""
        everyone = {*self.recordings.values(), *wanted}
        by_path = {}
        if any(not own.name and not name for own, name in wanted.items()):
            named = name_recordings(own.audio for own in everyone if own.audio)
            by_path = {path: name for name, path in named.items()}
        kept = {own.facts.reference: own.name for own in awaited}
        used = {name.casefold() for name in self.recordings}
        for own, name in wanted.items():
            if not own.name:
                name = kept.get(own.facts.reference) or name or by_path[own.audio or Path()]
                while name.casefold() in used:
                    name += "_"
                used.add(name.casefold())
                own.name, self.recordings[name] = name, own

    def _carry_over(self, awaited: Sequence[Recording]) -> None:
        """Hand on the exclusions of recordings that had no audio yet, or else keep them waiting."""
        references = self.references()
        for old in awaited:
            heirs = references.candidates(old.facts.reference)
            for heir in heirs:
                heir.excluded = union([*heir.excluded, *old.excluded])
            if not heirs:
                self._keep(old)

    def _share_with_copies(self, newcomers: Sequence[Recording]) -> None:
        """Let a new copy of a recording, or of what it once was, begin with its exclusions."""
        by_content = _by_content(self.recordings.values())
        for content in dict.fromkeys(own.content for own in newcomers):
            if len(copies := by_content[content]) > 1:
                names = some(sorted(own.name for own in copies))
                log.warning("%s are copies of one recording, and each is counted", names)
        excluded = {c: union(s for own in by_content[c] for s in own.excluded) for c in by_content}
        for own in newcomers:
            own.excluded = union([*own.excluded, *excluded.get(own.content, ())])


def _by_content(recordings: Iterable[Recording]) -> defaultdict[str, list[Recording]]:
    index = defaultdict(list)
    for own in recordings:
        for content in filter(None, {own.content, *own.earlier_contents}):
            index[content].append(own)
    return index


def _match_rows(entries: Sequence[Entry], pool: Sequence[Recording]) -> dict[Recording, Entry]:
    """Return the row of each recording that has one. Surer kinds of match go first."""
    rows: dict[Recording, Entry] = {}

    def claim(entries: Iterable[Entry], found: Mapping[object, Recording], key: str) -> list[Entry]:
        left = []
        for entry in entries:
            own = found.get(getattr(entry, key))
            if own is None or rows.setdefault(own, entry) is not entry:
                left.append(entry)
        return left

    left = claim(entries, {own.audio: own for own in pool}, "audio")
    paths = [entry for entry in left if _depth(entry) > 1]
    left = claim((e for e in left if _depth(e) == 1), {own.name: own for own in pool}, "id")
    references, unmatched = References(pool), []
    for entry in sorted([*left, *paths], key=lambda entry: -len(entry.facts.reference)):
        found = [own for own in references.candidates(entry.facts.reference) if own not in rows]
        if len(found) > 1:
            names = some(sorted(str(own.audio or own.name) for own in found))
            problem = f"{entry.facts.reference} could be any of {names}"
            raise entry.row.error(f"{problem}; write the file's path with its folder")
        if found:
            rows[found[0]] = entry
        else:
            unmatched.append(entry)
    # The table's folders may be another machine's. Its id is then all that there is to go by.
    for entry in unmatched:
        found = references.candidates(entry.id)
        if len(found) == 1 and found[0] not in rows:
            is_another = found[0].has_audio and entry.audio.is_file()
            if not is_another:
                rows[found[0]] = entry
    return rows


def _depth(entry: Entry) -> int:
    return len(split_reference(entry.facts.reference)[0])
