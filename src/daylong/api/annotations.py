"""Annotations matched to their recordings, for `score` and `convert`."""

from collections.abc import Mapping
from dataclasses import replace

from daylong.formats.annotations import Annotations
from daylong.formats.annotations.annotation import without_excluded
from daylong.formats.annotations.checks import check_times
from daylong.recordings import Recording


def completed(annotations: Annotations, recordings: Mapping[str, Recording]) -> Annotations:
    """Return those whose recordings are known, by id, with their audio, length and exclusions."""
    known: Annotations = {}
    for name in sorted(annotations.keys() & recordings.keys()):
        recording, annotation = recordings[name], annotations[name]
        if recording.duration:
            check_times(recording.name, annotation, recording.duration)
        annotation = replace(annotation, audio=recording.audio, duration=recording.duration)
        known[recording.name] = without_excluded(annotation, recording.excluded)
    return known
