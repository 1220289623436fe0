"""Annotations as plain time: speech, or the stretches that were annotated."""

from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.annotations.reading import Resolve, read_labels, report_left_out
from daylong.formats.annotations.speaker_names import EXCLUDED, declared_type
from daylong.formats.annotations.tier_map import TierMap, find_people
from daylong.formats.annotations.vtc import SPEECH
from daylong.turns import Span, subtract, union


def read_speech(
    path: Path,
    recordings: Collection[str],
    tiers: TierMap | None = None,
    resolve: Resolve | None = None,
) -> dict[str, list[Span]]:
    """Return where anybody speaks, for every recording that the file covers."""
    spans: dict[str, list[Span]] = defaultdict(list)
    left_out = Counter[str]()
    for name, raw in read_labels(path, None, recordings, resolve=resolve):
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


def read_coverage(
    path: Path, recordings: Collection[str] = (), resolve: Resolve | None = None
) -> dict[str, list[Span]]:
    """Return the annotated stretches of a UEM or an ELAN file, or a plain list's stretches."""
    spans: dict[str, list[Span]] = defaultdict(list)
    for name, raw in read_labels(path, None, recordings, resolve=resolve):
        if raw.stretches is None and raw.people is not None:
            raise InputError("marks no annotated stretches; give a UEM", raw.source)
        if raw.stretches is None:
            raw.raise_any_fault()
        listed = [turn for turn in raw.turns if turn.speaker != EXCLUDED]
        spans[name] += union(listed) if raw.stretches is None else [*raw.stretches, *raw.drafts]
    return {name: sorted(own) for name, own in spans.items()}
