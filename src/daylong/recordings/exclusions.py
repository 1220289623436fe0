"""Find the recording and the time that each row of a list of withdrawn stretches means.

A row in doubt stops the command, since a wrong guess would expose what a family withdrew.
"""

import datetime as dt
import difflib
import logging
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from daylong.errors import InputError
from daylong.filenames import EXCLUDE_UEM, FOLDER_RECORD, is_network_share
from daylong.formats.annotations import Annotation, read_annotations
from daylong.formats.annotations.exclusions import Exclusion, read_exclusions
from daylong.formats.text import DAY, plain_name
from daylong.recordings.catalogue import Catalogue
from daylong.recordings.identity import identify, inspect_files, update_from_file
from daylong.recordings.lengths import length_past
from daylong.recordings.record import read_with_list
from daylong.recordings.recording import Recording
from daylong.recordings.references import References
from daylong.recordings.table import read_entries
from daylong.turns import Span, intersect, subtract

log = logging.getLogger(__name__)

_CLOCK_COLUMNS = "name the columns start_clock and end_clock"
_ELAPSED = ", or write minutes and seconds as 0:00:10"


def exclude_from(path: Path, catalogue: Catalogue, given: Sequence[Recording]) -> None:
    """Add a list's stretches, or another output folder's, to the recordings' exclusions.

    A list that names no recording is for the `given` one, if there is just one.
    """
    folder = path.parent if path.name == EXCLUDE_UEM else path
    if (folder / FOLDER_RECORD).is_file():
        _adopt(read_with_list(folder).catalogue.recordings.values(), catalogue)
        return
    for recording, spans in _Placer(catalogue, given, is_bounded=True).place(path).items():
        recording.exclude(spans)
        # Note its content, so that the exclusions follow it to another name.
        if recording.audio and not recording.content:
            update_from_file(recording, *inspect_files([recording.audio], ()))


def _adopt(others: Collection[Recording], catalogue: Catalogue) -> None:
    """Take another catalogue's exclusions: for the same audio or, failing that, the same name."""
    catalogue.adopt_exclusions(others)
    found = {other for same in catalogue.counterparts(others).values() for other in same}
    references = catalogue.references()
    for other in others:
        if other.excluded and other not in found:
            for recording in references.candidates(other.name):
                recording.exclude(other.excluded)


def lift_from(path: Path, catalogue: Catalogue, given: Sequence[Recording]) -> None:
    """Take a list's stretches out of the recordings' exclusions."""
    for recording, spans in _Placer(catalogue, given, is_bounded=False).place(path).items():
        if intersect(recording.excluded, spans):
            log.info("%s: an exclusion is lifted", recording.name)
        recording.excluded = subtract(recording.excluded, spans)


def excluded_in(
    path: Path, audio: Mapping[str, Path | None], table: Path | None = None
) -> dict[str, list[Span]]:
    """Return what a list excludes from a corpus. It may also name others, that are in `table`."""
    given = [Recording(name, file) for name, file in audio.items()]
    catalogue = Catalogue(given)
    if table:
        catalogue.add((), read_entries(table))
    exclude_from(path, catalogue, given)
    return {rec.name: rec.excluded for rec in given if rec.excluded}


def check_inside(recording: Recording) -> None:
    """Refuse an exclusion that was noted before the audio came, and now proves to lie past it."""
    start, end = recording.excluded[-1]
    if (length := length_past(recording, start)) <= start:
        raise InputError(
            f"lasts {length:g} s, so its exclusion from {start:g} to {end:g} s is a mistake; "
            "give the wrong stretch with --lift, and the right one with --exclude",
            recording.audio,
        )


class _Placer:
    """Turns rows into stretches of recordings. If `is_bounded`, each must start in its audio."""

    def __init__(self, catalogue: Catalogue, given: Sequence[Recording], is_bounded: bool) -> None:
        self._recordings, self._given, self._is_bounded = catalogue.recordings, given, is_bounded
        self._references = References(self._recordings.values())
        self._by_child = defaultdict(list)
        for recording in self._recordings.values():
            self._by_child[recording.facts.child.casefold()].append(recording)

    def place(self, path: Path) -> dict[Recording, list[Span]]:
        placed = defaultdict(list)
        rows = read_exclusions(path)
        if not rows:
            log.warning("%s: marks no stretch of any recording", path)
        for row in rows:
            for recording, (start, end) in self._place(row, is_alone=path.is_file()):
                # Our files hold milliseconds. Round outwards, so that nothing withdrawn is left.
                edges = math.floor(1000 * start + 1e-6), math.ceil(1000 * end - 1e-6)
                placed[recording].append((edges[0] / 1000, edges[1] / 1000))
        return placed

    def _place(self, row: Exclusion, is_alone: bool) -> list[tuple[Recording, Span]]:
        if row.end <= row.start:
            raise _error(row, "is a stretch of no length; give its end")
        if row.child and row.maybe_clock and self._fits_only_the_clock(row):
            row = row._replace(by_clock=True)
        named = self._of_child(row) if row.child else [self._named(row, is_alone)]
        if row.by_clock:
            return self._by_clock(row, named)
        if len(named) > 1:
            raise _error(row, f"fits {len(named)} files; name one, or {_CLOCK_COLUMNS}")
        [recording], span = named, (row.start, row.end)
        if self._is_bounded and (length := length_past(recording, row.start)) <= row.start:
            raise _error(
                row,
                f"starts at {row.start:g} s, but {recording.name} lasts {length:g} s; times count "
                f"from the start of the audio, so for clock times {_CLOCK_COLUMNS}",
            )
        if row.maybe_clock and any(other != span for other in _clock_spans(row, recording)):
            raise _error(
                row,
                f"could be by the clock or from the start of {recording.name}; {_CLOCK_COLUMNS}, "
                "or else start_s and end_s",
            )
        return [(recording, span)]

    def _fits_only_the_clock(self, row: Exclusion) -> bool:
        """Excel turns 9:01 into 9:01:00, which is a time of day if no file lasts so long."""
        files = self._of_child(row)
        is_past_all = all(length_past(file, row.start) <= row.start for file in files)
        return is_past_all and any(_clock_spans(row, file) for file in files)

    def _named(self, row: Exclusion, is_alone: bool) -> Recording:
        if row.named:
            recording = self._references.find(row.reference, row.source, row.line)
            recording = recording or self._by_content(row.source.parent / row.reference)
        else:
            linked = Annotation(audio=row.audio, source=row.source, named=False)
            name = row.audio.stem if row.audio else row.reference
            recording = self._references.of_annotation(name, linked, trust_ids=False)
            if recording is None and is_alone and len(self._given) == 1 and not row.audio:
                [recording] = self._given
        if recording is None:
            name = plain_name(row.reference)
            # An id that differs only in its number is more likely another child's than a slip.
            others = [key for key in self._recordings if _letters(key) != _letters(name)]
            near = difflib.get_close_matches(name, others, n=1)
            hint = f" (did you mean {near[0]}?)" if near else ""
            remedy = "correct it, or give the whole lab's table with --recordings"
            if not row.named:
                remedy = "name the file after one, or give it a column recording"
            raise _error(row, f"no known recording is called {name}{hint}; {remedy}")
        return recording

    def _by_content(self, audio: Path) -> Recording | None:
        """Return the recording of which the list names a copy, or a link."""
        content = "" if is_network_share(audio) else identify(audio)
        same = [rec for rec in self._recordings.values() if content and rec.content == content]
        return same[0] if len(same) == 1 else None

    def _of_child(self, row: Exclusion) -> list[Recording]:
        child = plain_name(row.child)
        found = self._by_child.get(child.casefold(), [])
        if row.date and not row.by_clock:
            found = [rec for rec in found if rec.facts.date == row.date.isoformat()]
        if not found:
            raise _error(row, f"no known recording is of the child {child}; check --recordings")
        if not row.date and len({rec.facts.date for rec in found}) > 1:
            raise _error(row, f"{child} was recorded on several days; add a column date")
        return found

    def _by_clock(self, row: Exclusion, named: list[Recording]) -> list[tuple[Recording, Span]]:
        """Place a nap, in whichever of the child's files it runs through."""
        for recording in named:
            _find_pauses(recording, row)
            if recording.start is None and (
                row.date is None or recording.day in (recording.name, str(row.date))
            ):
                remedy = "give its date and start_time in the table of --recordings"
                problem = f"is by the clock, but {recording.name} is not"
                raise _error(row, f"{problem}; {remedy}{_ELAPSED}")
        naps = {nap for rec in named for nap in _moments(row, rec) if _during(nap, rec)}
        if len(naps) > 1:
            raise _error(row, f"fits two days of {named[0].name}; add a column date")
        if not naps:
            began = ", ".join(f"{rec.name} at {rec.start:%Y-%m-%d %H:%M}" for rec in named[:3])
            problem = f"is outside the audio, which begins for {began}"
            raise _error(row, f"{problem}; use 24-hour times{_ELAPSED}")
        [nap], child = naps, named[0].facts.child.casefold()
        near = [rec for rec in (self._by_child[child] if child else named) if _is_near(nap, rec)]
        for recording in near:
            _find_pauses(recording, row)
        return [(rec, span) for rec in near if (span := _during(nap, rec))]


def _error(row: Exclusion, message: str) -> InputError:
    return InputError(message, row.source, row.line)


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name))


def _moments(row: Exclusion, recording: Recording) -> Iterator[tuple[dt.datetime, dt.datetime]]:
    """Yield the row's start and end on its date, or else on each day that the audio may reach."""
    if recording.start is None:
        return
    length = length_past(recording, 0) + sum(seconds for _, seconds in recording.pauses)
    last = recording.start + dt.timedelta(seconds=length if length < math.inf else DAY * 2 / 3)
    days = range(-1, (last.date() - recording.start.date()).days + 1)
    dates = [row.date] if row.date else [recording.start.date() + dt.timedelta(n) for n in days]
    for date in dates:
        midnight = dt.datetime.combine(date, dt.time())
        start, end = (midnight + dt.timedelta(seconds=time) for time in (row.start, row.end))
        if row.date or start < last:
            yield start, end


def _clock_spans(row: Exclusion, recording: Recording) -> list[Span]:
    spans = (_during(nap, recording) for nap in _moments(row, recording) if row.start < DAY)
    return [span for span in spans if span]


def _is_near(nap: tuple[dt.datetime, dt.datetime], recording: Recording) -> bool:
    """Say whether a recording may reach the nap, without opening its audio."""
    reach = (recording.duration or recording.facts.duration or 0) + DAY
    return recording.start is not None and -reach < (recording.start - nap[0]).total_seconds() < DAY


def _during(nap: tuple[dt.datetime, dt.datetime], recording: Recording) -> Span | None:
    """Return the part of the audio that was recorded between two moments, if any."""
    start, end = max(recording.time_at(nap[0]), 0.0), recording.time_at(nap[1])
    return (start, end) if start < end and start < length_past(recording, start) else None


def _find_pauses(recording: Recording, row: Exclusion) -> None:
    """Read a LENA recorder's pauses from its .its file. They put the audio behind the clock."""
    if recording.pauses:
        return
    its = recording.audio.with_suffix(".its") if recording.audio else None
    if its and its.is_file():
        [annotation] = read_annotations(its).values()
        recording.note(annotation)
    elif recording.facts.columns.get("might_feature_gaps") in ("1", "1.0"):
        remedy = "put its .its file beside the audio, or give times from the start of the audio"
        raise _error(row, f"is by the clock, but {recording.name} may have gaps; {remedy}")
