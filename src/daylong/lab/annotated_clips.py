"""Pair each annotated clip with the automatic turns of the same time, and count both."""

import logging
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from daylong.errors import InputError
from daylong.formats.annotations import Annotation, Annotations
from daylong.formats.text import some
from daylong.lab.days import Labelled
from daylong.lab.totals import Totals, totals_by_period
from daylong.turns import Span, Turn, crop, intersect, shift, subtract, total_duration

log = logging.getLogger(__name__)

# The kinds of clip that stand for the whole day. A recording annotated throughout is "whole".
REPRESENTATIVE = ("random", "periodic", "whole")
UNSTATED = "unstated"

# Clips with more automatic speech than both of these are unlikely to have been truly silent.
_BUSY_SECONDS, _BUSY_SHARE = 10, 0.03
_APART = 10  # seconds between clips that are laid end to end, which no exchange can bridge


class Side(NamedTuple):
    turns: list[Turn]
    totals: Totals


class Clip(NamedTuple):
    recording: Labelled
    span: Span
    seconds: float  # of it that were analysed
    kind: str  # how it was chosen
    weight: float | None  # seconds of the recording that each of its seconds stands for
    learnt: bool  # whether the model was adapted on it
    human: Side
    automatic: Side


def annotated_clips(
    human: Annotations, recordings: Sequence[Labelled], uem: Mapping[str, list[Span]] | None
) -> list[Clip]:
    """Return the clips, each as far as it was analysed. Those that `uem` gives are random."""
    known = {rec.name: rec for rec in recordings}
    if strangers := human.keys() - known.keys():
        log.warning("Annotated, but with no automatic turns: %s", some(sorted(strangers)))
    if drafts := {name: len(own.drafts) for name, own in human.items() if own.drafts}:
        message = "%d clips are untouched drafts, and so not annotated: %s"
        log.warning(message, sum(drafts.values()), some(sorted(drafts)))
    clips, outside = list[Clip](), list[str]()
    for name in sorted(human.keys() & known.keys()):
        kinds = _kinds(human[name], known[name], None if uem is None else uem.get(name, []))
        found = list(_clips(human[name], known[name], kinds))
        clips += found
        outside += [name] * (len(kinds) - len(found))
    if outside:
        message = "%d clips lie in time that was not analysed, and so are left out: %s"
        log.warning(message, len(outside), some(sorted(set(outside))))
    if not clips and drafts:
        raise InputError("every clip is an untouched draft; annotate some, and type done in them")
    if not clips:
        raise InputError("no annotated clip lies in these recordings; give both sides the same ids")
    return clips


def with_silent_recordings(
    human: Annotations, recordings: Sequence[Labelled], uem: Mapping[str, list[Span]]
) -> Annotations:
    """Add the recordings whose listed clips held no speech, of which an RTTM has no line.

    Leaving them out would overstate the rates. But where the model heard plenty of speech, it is
    likelier that nobody has annotated them yet.
    """
    silent, waiting = list[str](), list[str]()
    for recording in recordings:
        if recording.name in uem and recording.name not in human:
            speech = total_duration(crop(recording.turns, uem[recording.name]))
            is_busy = speech > max(_BUSY_SECONDS, _BUSY_SHARE * total_duration(uem[recording.name]))
            (waiting if is_busy else silent).append(recording.name)
    if silent:
        log.warning("Listed in --uem with no annotated turn, so taken as silent: %s", some(silent))
    if waiting:
        log.warning("Listed in --uem but not annotated, so left out: %s", some(waiting))
    return human | {name: Annotation() for name in silent}


def _clips(
    annotation: Annotation, recording: Labelled, kinds: Mapping[Span, str]
) -> Iterator[Clip]:
    # With no known length, the automatic turns just stop where the speech does.
    beyond = [] if recording.measured else [(recording.duration, math.inf)]
    covered = subtract([*recording.covered, *beyond], [*annotation.excluded, *recording.excluded])
    parts = {span: inside for span in kinds if (inside := intersect([span], covered))}
    sides = [_counted(side, parts) for side in (annotation, recording)] if parts else []
    weights = annotation.weights
    usual = statistics.fmean(weights.values()) if weights else None
    for (span, inside), *both in zip(parts.items(), *sides, strict=True):
        learnt = bool(recording.learnt_from and intersect(inside, recording.learnt_from))
        seconds = total_duration(inside)
        yield Clip(recording, span, seconds, kinds[span], weights.get(span, usual), learnt, *both)


def _kinds(annotation: Annotation, recording: Labelled, uem: list[Span] | None) -> dict[Span, str]:
    """Return the annotated stretches, each with how it was chosen."""
    if annotation.stretches is None:
        if uem is None:
            raise InputError(
                "does not say which stretches were annotated; give --uem", annotation.source
            )
        if not uem:
            log.warning(
                "%s is annotated but not listed in --uem, so it is left out", recording.name
            )
        return dict.fromkeys(uem, "random")
    kinds = {}
    for span in annotation.stretches:
        if span in annotation.sampling:
            kinds[span] = annotation.sampling[span]
        elif uem is not None:
            kinds |= dict.fromkeys(intersect([span], uem), "random")
        else:
            is_whole = (
                recording.measured and total_duration(subtract(recording.covered, [span])) < 1
            )
            kinds[span] = "whole" if is_whole else UNSTATED
    return kinds


def _counted(side: Annotation | Labelled, parts: Mapping[Span, list[Span]]) -> list[Side]:
    """Count all the clips in one pass, each moved to a period of its own."""
    period = max(end - start for start, end in parts) + 2 * _APART
    people, electronic = (_cropped(turns, parts) for turns in (side.turns, side.electronic))
    moves = [number * period + _APART - start for number, (start, _) in enumerate(parts)]
    laid_out = (
        [turn for turns, move in zip(clips, moves, strict=True) for turn in shift(turns, move)]
        for clips in (people, electronic)
    )
    totals = totals_by_period(next(laid_out), next(laid_out), period=period)
    return [Side(turns, totals[number]) for number, turns in enumerate(people)]


def _cropped(turns: Sequence[Turn], parts: Mapping[Span, list[Span]]) -> list[list[Turn]]:
    """Return each clip's turns, passing quickly over the rest of the day."""
    starts, ends = (np.array([turn[side] for turn in turns]) for side in (0, 1))
    near = (np.flatnonzero((starts < end) & (ends > start)).tolist() for start, end in parts)
    return [
        crop((turns[row] for row in rows), inside)
        for rows, inside in zip(near, parts.values(), strict=True)
    ]
