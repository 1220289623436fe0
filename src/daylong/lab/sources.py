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
    by_id = {own.name: own for own in known.values()}
    if table and (untimed := sorted(name for name, own in by_id.items() if not own.start)):
        log.warning("%s: no date and start_time, so not on the clock: %s", table, some(untimed))
    asked = read_coverage(uem, by_id, resolver(by_id)) if uem else {}
    if uem and (unlisted := by_id.keys() - asked.keys()):
        log.warning("%s: not listed, so left out: %s", uem, some(sorted(unlisted)))
    recordings = [
        _labelled(own, annotations[name], asked.get(own.name, annotations[name].stretches))
        for name, own in known.items()
    ]
    if names:
        recordings = apply_names(recordings, names)
    if drafts := [own.name for own in recordings if own.stretches == []]:
        log.warning("%s: nothing is annotated, so left out: %s", source, some(drafts))
    wanted = (own for own in recordings if own.stretches != [] and (own.name in asked or not uem))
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
    known = {own.name: own for own in recordings}
    annotations = read_annotations(path, None, tiers, known, resolver(known), offset)
    for name in annotations.keys() & known.keys():
        own = annotations[name] = without_excluded(annotations[name], known[name].excluded)
        if known[name].measured and known[name].stretches is None:
            check_times(name, own, known[name].duration)
    return annotations


def _labelled(own: Recording, annotation: Annotation, stretches: list[Span] | None) -> Labelled:
    """Settle the recording's length, and cut out what is excluded."""
    last = max((turn.end for turn in annotation.turns), default=0.0)
    if own.duration:
        check_times(own.name, replace(annotation, stretches=stretches), own.duration)
    duration = max(last, own.duration or max((end for _, end in stretches or ()), default=0))
    annotation = without_excluded(annotation, own.excluded)
    learnt = (learnt_from(own.system) or {}).get(own.content, ())
    return Labelled(
        name=own.name,
        turns=annotation.turns,
        covered=subtract([(0.0, duration)], own.excluded),
        duration=duration,
        measured=bool(own.duration) or stretches is not None,
        audio=own.audio,
        child=own.facts.child,
        day=own.day if own.facts.child else "",
        start=own.start,
        family=own.facts.family or own.labels,
        labels=own.labels,
        age_months=own.facts.age_months,
        columns=own.facts.columns,
        electronic=annotation.electronic,
        excluded=intersect(own.excluded, [(0.0, duration)]) if own.duration else own.excluded,
        pauses=own.pauses,
        learnt_from=[(start, end) for start, end in learnt],
        stretches=stretches,
        sampling=annotation.sampling,
        weights=annotation.weights,
        content=own.content,
        system=own.system,
        signs=own.signs,
    )


def _narrowed(recording: Labelled) -> Labelled:
    if recording.stretches is None:
        return recording
    if outside := total_duration(subtract(recording.turns, recording.stretches)):
        log.info("%s: %.1f s of speech is outside the annotated stretches", recording.name, outside)
    return recording.inside(recording.stretches)
