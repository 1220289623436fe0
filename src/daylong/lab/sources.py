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
from daylong.formats.text import some
from daylong.lab.days import Labelled
from daylong.lab.names import apply_names
from daylong.recordings import Recording, describe
from daylong.turns import Span, intersect, subtract, total_duration

log = logging.getLogger(__name__)

_OVERRUN = 1.0  # seconds by which a turn may pass a duration that was rounded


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
    return describe_recordings(annotations, Path(turns), *paths)


def describe_recordings(
    annotations: Annotations,
    source: Path,
    table: Path | None = None,
    audio: Path | None = None,
    uem: Path | None = None,
    exclude: Path | None = None,
    names: Path | None = None,
) -> list[Labelled]:
    """Return the recordings of `annotations`, which were read from `source`, sorted by id."""
    known = describe(annotations, source, table, audio, exclude)
    asked = read_coverage(uem, [own.name for own in known.values()]) if uem else {}
    if uem and (unlisted := {own.name for own in known.values()} - asked.keys()):
        log.warning("%s: not listed, so left out: %s", uem, some(sorted(unlisted)))
    recordings = [
        _labelled(own, annotations[name], asked.get(own.name, annotations[name].stretches))
        for name, own in known.items()
    ]
    if names:
        recordings = apply_names(recordings, names)
    recordings = [_narrowed(own) for own in recordings if own.name in asked or not uem]
    if not recordings:
        raise InputError("no recording is left to work on; check the path and the ids", source)
    return sorted(recordings, key=lambda recording: recording.name)


def read_reference(
    path: Path,
    recordings: Sequence[Labelled],
    tiers: TierMap | None = None,
    uem: Path | None = None,
) -> Annotations:
    """Return people's annotations by their recordings' ids, without what those exclude."""
    known = {own.name: own for own in recordings}
    asked = read_coverage(uem, known) if uem else {}
    annotations = read_annotations(path, tiers=tiers, recordings=known)
    for name in annotations.keys() & known.keys():
        own = without_excluded(annotations[name], known[name].excluded)
        annotations[name] = replace(own, stretches=own.stretches or asked.get(name))
    return annotations


def _labelled(own: Recording, annotation: Annotation, stretches: list[Span] | None) -> Labelled:
    """Settle the recording's length, and cut out what is excluded."""
    last = max((turn.end for turn in annotation.turns), default=0.0)
    if own.duration and last > own.duration + _OVERRUN:
        raise InputError(
            f"{own.name} lasts {own.duration:g} s but has a turn at {last:g} s; check "
            "its audio, or its row (duration_s is in seconds, duration in milliseconds)"
        )
    duration = max(last, own.duration or max((end for _, end in stretches or ()), default=0))
    annotation = without_excluded(annotation, own.excluded)
    learnt_from = own.system.get("model", {}).get("learnt_from", {}).get(own.content, ())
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
        learnt_from=[(start, end) for start, end in learnt_from],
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
