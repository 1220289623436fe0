"""Whom the model takes for whom in the annotated clips: voice types, and people."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from daylong.formats.annotations.speaker_names import is_speaker_tier
from daylong.lab.agreement import BOUNDS, FIGURES, by_kind, compare
from daylong.lab.annotated_clips import Clip
from daylong.lab.result_tables import Table, rounded
from daylong.lab.totals import UNTYPED, are_named
from daylong.turns import Turn, VoiceType

NOBODY = "nobody"
_TYPES = (*VoiceType, None)


class Person(NamedTuple):
    name: str  # in the annotations
    code: str  # under which families are pooled
    label: str  # in the automatic turns; empty if none fits


def mix_up_tables(clips: Sequence[Clip]) -> dict[str, Table]:
    """Return the confusion between voice types, and each person's agreement in speech time."""
    names = [*(str(kind or UNTYPED) for kind in _TYPES), NOBODY]
    by_recording = defaultdict(list)
    for clip in clips:
        by_recording[clip.recording.name].append(clip)
    matched = {name: _match_people(clips) for name, clips in by_recording.items()}
    confusion: list[tuple[object, ...]] = []
    people: list[tuple[object, ...]] = []
    for kind, own in by_kind(clips).items():
        confusion += [
            (kind, names[human], names[automatic], rounded(seconds))
            for (human, automatic), seconds in np.ndenumerate(sum(map(_confusion, own)))
        ]
        people += [(kind, *row) for row in _by_person(own, matched)]
    return {
        "confusion": Table(("sampling", "human", "automatic", "seconds"), confusion),
        "agreement_by_person": Table(("sampling", "speaker", *FIGURES, *BOUNDS), people),
    }


def _confusion(clip: Clip) -> np.ndarray:
    """Return the seconds of each human type (rows) given to each automatic one; nobody is last.

    Where types overlap, those that both sides have are right, and the rest are shared out evenly.
    """
    sides = clip.human.turns, clip.automatic.turns
    kinds = [[_TYPES.index(turn.voice_type) for turn in turns] for turns in sides]
    seconds, human, automatic = _activity(sides, kinds, len(_TYPES) + 1)
    right = human & automatic
    missed, added = human & ~right, automatic & ~right
    missed[:, -1], added[:, -1] = ~missed.any(axis=1), ~added.any(axis=1)
    shares = added / np.where(missed[:, -1], 1, added.sum(axis=1))[:, None]
    table = np.diag(seconds @ right) + (missed.T * seconds) @ shares
    table[-1, -1] = clip.seconds - seconds @ (human | automatic).any(axis=1)
    return table


def _match_people(clips: Sequence[Clip]) -> list[Person]:
    """Return one recording's annotated people, each with the automatic label that fits best.

    An annotator's FA1 need not be the model's, but a name such as MOT or KCHI must be the same.
    """
    sides = (
        [turn for clip in clips for turn in clip.human.turns],
        [turn for clip in clips for turn in clip.automatic.turns],
    )
    people, voices = (sorted(own, key=own.__getitem__, reverse=True) for own in map(_speech, sides))
    numbers = [
        [names.index(_label(turn)) for turn in turns]
        for names, turns in zip((people, voices), sides, strict=True)
    ]
    seconds, human, automatic = _activity(sides, numbers, max(len(people), len(voices)))
    shared = ((human.T * seconds) @ automatic)[: len(people), : len(voices)]
    for row, person in enumerate(people):
        if person in voices and (person == "KCHI" or are_named([(person, None)])):
            shared[row, voices.index(person)] += 2 * seconds.sum()
    pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
    found = {people[row]: voices[column] for row, column in pairs if shared[row, column] > 0}
    return [
        Person(person, _code(person) or f"person {rank}", found.get(person, ""))
        for rank, person in enumerate(people, 1)
    ]


def _code(name: str) -> str | None:
    """Return `FA1` for `home3_FA1`. Other names mean nothing across families, and may be real."""
    code = re.split("[_-]", name)[-1].upper()
    return code if is_speaker_tier(code) else None


def _by_person(
    clips: Sequence[Clip], people: Mapping[str, list[Person]]
) -> Iterator[tuple[object, ...]]:
    """Yield a row for each code, over the clips of the recordings that have it."""
    rows = defaultdict(list)
    for clip in clips:
        human, automatic = (_speech(side.turns) for side in (clip.human, clip.automatic))
        family = clip.recording.family or clip.recording.name
        for name, code, label in people[clip.recording.name]:
            rows[code].append((human[name], automatic[label], family))
    for code in sorted(rows, key=lambda code: -sum(row[0] for row in rows[code])):
        figures, bounds = compare(*map(np.array, zip(*rows[code], strict=True)))
        yield code, *figures, *bounds


def _activity(
    sides: Sequence[Sequence[Turn]], classes: Sequence[Sequence[int]], count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut time at every edge; return the pieces' lengths, and who speaks in them on each side."""
    times = [np.reshape([turn[:2] for turn in turns], (-1, 2)) for turns in sides]
    edges = np.unique(np.concatenate(times))
    active = []
    for own, numbers in zip(times, classes, strict=True):
        steps = np.zeros((len(edges), count), int)
        np.add.at(steps, (edges.searchsorted(own), np.array(numbers, int)[:, None]), [1, -1])
        active.append(steps.cumsum(axis=0)[:-1] > 0)
    return np.diff(edges), active[0], active[1]


def _speech(turns: Sequence[Turn]) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for turn in turns:
        seconds[_label(turn)] += turn.duration
    return seconds


def _label(turn: Turn) -> str:
    return "KCHI" if turn.voice_type is VoiceType.KEY_CHILD else turn.speaker
