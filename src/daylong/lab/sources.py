"""Read turns together with what is known of their recordings: audio, length, child and clock."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.annotations import (
    Annotation,
    Annotations,
    TierMap,
    read_annotations,
    read_coverage,
)
from daylong.formats.annotations.annotation import without_excluded
from daylong.formats.annotations.checks import check_times
from daylong.formats.text import some
from daylong.lab.days import Labelled
from daylong.lab.names import apply_names
from daylong.recordings import Recording, describe, resolver
from daylong.recordings.record import learnt_from
from daylong.turns import Span, intersect, subtract, total_duration

log = logging.getLogger(__name__)


def read_labelled(
    turns: str | Path,
    *,
    recordings: str | Path | None = None,
    audio: str | Path | None = None,
    uem: str | Path | None = None,
    exclude: str | Path | None = None,
    names: str | Path | None = None,
    format: str | None = None,
    tiers: TierMap | None = None,
) -> list[Labelled]:
    """Read an output folder or any annotations, with the options of the lab's commands."""
    annotations = read_annotations(Path(turns), format, tiers)
    paths = (Path(path) if path else None for path in (recordings, audio, uem, exclude, names))
    return _with_recordings(annotations, Path(turns), *paths)


def _with_recordings(
    annotations: Annotations,
    source: Path,
    table: Path | None,
    audio: Path | None,
    uem: Path | None,
    exclude: Path | None,
    names: Path | None,
) -> list[Labelled]:
    """Return the recordings of `annotations`, which were read from `source`, sorted by id."""
    known = describe(annotations, source, table, audio, exclude)
    by_id = {rec.name: rec for rec in known.values()}
    if table and (untimed := sorted(name for name, rec in by_id.items() if not rec.start)):
        log.warning("%s: no date and start_time, so not on the clock: %s", table, some(untimed))
    asked = read_coverage(uem, by_id, resolver(by_id)) if uem else {}
    if uem and (unlisted := by_id.keys() - asked.keys()):
        log.warning("%s: not listed, so left out: %s", uem, some(sorted(unlisted)))
    recordings = [
        _labelled(rec, annotations[name], asked.get(rec.name, annotations[name].stretches))
        for name, rec in known.items()
    ]
    if names:
        recordings = apply_names(recordings, names)
    if drafts := [rec.name for rec in recordings if rec.stretches == []]:
        log.warning("%s: nothing is annotated, so left out: %s", source, some(drafts))
    wanted = (rec for rec in recordings if rec.stretches != [] and (rec.name in asked or not uem))
    recordings = list(map(_narrowed, wanted))
    if not recordings:
        raise InputError("no recording is left to work on; check the path and the ids", source)
    return sorted(recordings, key=lambda recording: recording.name)


def read_reference(
    path: Path,
    recordings: Sequence[Labelled],
    tiers: TierMap | None = None,
    offset: float | None = None,
) -> Annotations:
    """Return people's annotations by their recordings' ids, without what those exclude."""
    known = {rec.name: rec for rec in recordings}
    annotations = read_annotations(path, None, tiers, known, resolver(known), offset)
    for name in annotations.keys() & known.keys():
        annotation = annotations[name] = without_excluded(annotations[name], known[name].excluded)
        if known[name].measured and known[name].stretches is None:
            check_times(name, annotation, known[name].duration)
    return annotations


def _labelled(
    recording: Recording, annotation: Annotation, stretches: list[Span] | None
) -> Labelled:
    """Settle the recording's length, and cut out what is excluded."""
    last = max((turn.end for turn in annotation.turns), default=0.0)
    if recording.duration:
        check_times(recording.name, replace(annotation, stretches=stretches), recording.duration)
    duration = max(last, recording.duration or max((end for _, end in stretches or ()), default=0))
    excluded = recording.excluded
    annotation = without_excluded(annotation, excluded)
    learnt = (learnt_from(recording.system) or {}).get(recording.content, ())
    return Labelled(
        name=recording.name,
        turns=annotation.turns,
        covered=subtract([(0.0, duration)], excluded),
        duration=duration,
        measured=bool(recording.duration) or stretches is not None,
        audio=recording.audio,
        child=recording.facts.child,
        day=recording.day if recording.facts.child else "",
        start=recording.start,
        family=recording.facts.family or recording.labels,
        labels=recording.labels,
        age_months=recording.facts.age_months,
        columns=recording.facts.columns,
        electronic=annotation.electronic,
        excluded=intersect(excluded, [(0.0, duration)]) if recording.duration else excluded,
        pauses=recording.pauses,
        learnt_from=[(start, end) for start, end in learnt],
        stretches=stretches,
        sampling=annotation.sampling,
        weights=annotation.weights,
        content=recording.content,
        system=recording.system,
        signs=recording.signs,
    )


def _narrowed(recording: Labelled) -> Labelled:
    if recording.stretches is None:
        return recording
    if outside := total_duration(subtract(recording.turns, recording.stretches)):
        log.info("%s: %.1f s of speech is outside the annotated stretches", recording.name, outside)
    return recording.inside(recording.stretches)
