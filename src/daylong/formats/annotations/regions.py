"""Any annotation file or folder as plain time: speech, stretches to exclude, or those to score."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.annotations.annotation import Annotation, recording_id
from daylong.formats.annotations.reading import Resolve, read_labels, report_left_out
from daylong.formats.annotations.speakers import EXCLUDED, declared_type
from daylong.formats.annotations.tier_map import TierMap, find_people
from daylong.formats.annotations.vtc import SPEECH
from daylong.formats.text import read_lines, some
from daylong.turns import Span, subtract, union

log = logging.getLogger(__name__)


def read_speech(
    path: Path,
    recordings: Collection[str],
    format: str | None = None,
    tiers: TierMap | None = None,
    resolve: Resolve | None = None,
) -> dict[str, list[Span]]:
    """Return where anybody speaks, for every recording that the file covers."""
    spans: dict[str, list[Span]] = defaultdict(list)
    left_out = Counter[str]()
    for name, raw in read_labels(path, format, recordings, resolve=resolve):
        if raw.people or (tiers and raw.people is not None):
            raw.people = {*raw.people, SPEECH}
        else:
            raw.people = None  # No tier is a known speaker: the file is a list of regions.
        raw.chi_is_doubtful = False  # Either child speaks.
        raw.unit_is_assumed &= any(declared_type(turn.speaker) for turn in raw.turns)
        annotation, others = find_people(raw, tiers or {})
        is_uem = raw.named and not raw.turns and raw.audio is None
        spans[name] += (raw.stretches or []) if is_uem else subtract(annotation.turns, raw.drafts)
        left_out += others
    report_left_out(path, left_out)
    return {name: union(own) for name, own in spans.items()}


def read_stretches(
    path: Path, recordings: Collection[str], format: str | None = None
) -> dict[str, list[Span]]:
    """Return all that a file marks, whatever its tier or label, as for stretches to exclude."""
    if path.suffix.lower() in (".uem", ".txt"):
        for number, line in read_lines(path):
            if line[0] in "#;" and (name := recording_id(line.split()[0])) in recordings:
                raise InputError(f"is a comment; write the recording's id, {name}", path, number)
    spans: dict[str, list[Span]] = defaultdict(list)
    for name, raw in _regions(path, format, recordings, vague=True):
        for fault in raw.faults.values():
            raise fault
        spans[name] += union(raw.turns) or raw.stretches or []
    return {name: union(own) for name, own in spans.items()}


def read_coverage(
    path: Path, recordings: Collection[str] = (), resolve: Resolve | None = None
) -> dict[str, list[Span]]:
    """Return the annotated stretches of a UEM or an ELAN file, or a plain list's stretches."""
    spans: dict[str, list[Span]] = defaultdict(list)
    for name, raw in read_labels(path, None, recordings, resolve=resolve):
        if raw.stretches is None and raw.people is not None:
            raise InputError("marks no annotated stretches; give a UEM", raw.source)
        for fault in raw.faults.values() if raw.stretches is None else ():
            raise fault
        listed = [turn for turn in raw.turns if turn.speaker != EXCLUDED]
        spans[name] += union(listed) if raw.stretches is None else [*raw.stretches, *raw.drafts]
    return {name: sorted(own) for name, own in spans.items()}


def _regions(
    path: Path, format: str | None, recordings: Collection[str], vague: bool = False
) -> Iterator[tuple[str, Annotation]]:
    """Yield what concerns the recordings. Times that belong to no known recording are an error."""
    others = set()
    entries = list(read_labels(path, format, recordings, vague))
    if not any(raw.turns or raw.stretches for _, raw in entries):
        log.warning("%s: marks no stretch of any recording", path)
    for name, raw in entries:
        if name in recordings or not recordings:
            yield name, raw
        elif not raw.named and path.is_file() and (raw.turns or raw.stretches):
            raise InputError(
                "does not say which of the recordings it is for; "
                "name it after one, or give a table with the columns recording, start, end",
                path,
            )
        elif raw.turns or raw.stretches:
            _refuse_near_miss(name, recordings, path)
            others.add(name)
    if others:
        log.warning("%s: not among the recordings: %s", path, some(sorted(others)))


def _refuse_near_miss(name: str, recordings: Collection[str], path: Path) -> None:
    """Stop if an unknown id is a known one in another case, or without its folder's prefix."""
    ending = f"_{name.casefold()}"
    if near := [known for known in recordings if f"_{known.casefold()}".endswith(ending)]:
        raise InputError(f"no recording has the id {name}; write {some(near)} in full", path)
