"""When recordings are diarized again, keep people's labels, or say which have changed."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import count

from daylong.turns import Turn, by_speaker, intersect, total_duration

Turns = Mapping[str, list[Turn]]  # by recording

_NUMBERED = re.compile(r"(FA|MA|UC)\d+")


def successors(old: Turns, new: Turns) -> dict[str, str]:
    """Return, for each old label, the new one that has most of its speech, if any has."""
    shared, spoken = Counter[tuple[str, str]](), Counter[str]()
    for name in old.keys() & new.keys():
        later = by_speaker(new[name])
        for before, turns in by_speaker(old[name]).items():
            spoken[before] += _milliseconds(turns)
            for after, others in later.items():
                shared[before, after] += _milliseconds(intersect(turns, others))
    found: dict[str, str] = {}
    for (before, after), time in shared.most_common():
        if 2 * time > spoken[before]:
            found.setdefault(before, after)
    return found


def earlier_labels(old: Turns, new: Turns, fixed: Collection[str]) -> dict[str, str]:
    """Return how to renumber the new labels so that people keep theirs. `fixed` ones stay."""
    labels = sorted({turn.speaker for turns in new.values() for turn in turns} - {*fixed})
    kinds = {label: found[1] for label in labels if (found := _NUMBERED.fullmatch(label))}
    renamed: dict[str, str] = {}
    for before, after in successors(old, new).items():
        was = _NUMBERED.fullmatch(before)
        if was and was[1] == kinds.get(after) and before not in fixed:
            renamed.setdefault(after, before)
    # A newcomer does not take the label of someone who is gone.
    taken = {*fixed, *(turn.speaker for turns in old.values() for turn in turns)}
    for label in (label for label in kinds if label not in renamed):
        renamed[label] = next(free for n in count(1) if (free := f"{kinds[label]}{n}") not in taken)
        taken.add(renamed[label])
    return renamed


def _milliseconds(spans: list) -> int:
    return round(1000 * total_duration(spans))
