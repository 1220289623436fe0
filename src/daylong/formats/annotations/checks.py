"""Checks that an annotation's times can be those of its recording."""

from statistics import median

from daylong.errors import InputError
from daylong.formats.annotations.annotation import Annotation
from daylong.formats.annotations.label_lines import UNLABELLED

_OVERRUN = 1.0  # seconds by which a time may pass a duration that was rounded
# A typical turn lasts more milliseconds than this, and fewer seconds.
_TYPICAL_LENGTH = 150


def check_times(name: str, annotation: Annotation, duration: float) -> None:
    """Refuse an annotation that reaches past the end of its recording.

    A stretch may run over the end, as a round figure for a whole day does, but not begin there.
    """
    ends = {
        "a turn at": [turn.end for turn in (*annotation.turns, *annotation.electronic)],
        "an annotated stretch from": [start for start, _ in annotation.stretches or ()],
        "annotations that run to": [annotation.duration or 0.0],
    }
    for what, times in ends.items():
        if (last := max(times, default=0.0)) > duration + _OVERRUN:
            raise InputError(
                f"{name} lasts {duration:g} s but has {what} {last:g} s; check its audio, or its "
                "row (duration_s is in seconds, duration in milliseconds)",
                annotation.source,
            )


def check_unit(annotation: Annotation) -> None:
    """Refuse times of no stated unit that make people's turns last for minutes."""
    if annotation.unit_is_assumed:
        lengths = [turn.duration for turn in annotation.turns if turn.speaker != UNLABELLED]
        are_whole_minutes = all(length % 60 == 0 for length in lengths)
        if not are_whole_minutes and (typical := median(lengths)) >= _TYPICAL_LENGTH:
            raise InputError(
                f"has turns of {typical:g} s, so its times may be milliseconds; name a table's "
                "columns start_ms and end_ms, or start_s and end_s; elsewhere, write 12 s as 12.0",
                annotation.source,
            )
