"""The names that someone gave to voices by ear, on the pages of `daylong name`.

Labels may be renumbered by a later run, so a file of names knows each voice by its marks: a few of
its clear turns. A name goes to whichever label now speaks in them.
"""

import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from daylong.errors import InputError
from daylong.formats.annotations import Annotation, Annotations
from daylong.formats.annotations.speaker_names import declared_type, is_electronic
from daylong.formats.text import checked_span, one_word, parse_number, read_text, some
from daylong.lab.days import Labelled
from daylong.turns import (
    ADULTS,
    ELECTRONIC_SPEAKER,
    Sound,
    Turn,
    VoiceType,
    crop,
    in_order,
    merge_turns,
    parts_inside,
    total_duration,
)

FORMAT_VERSION = 1
SUFFIX = ".names.json"

_SAVED_FILES = "*.names*.json"  # a browser saves the second as `ana.names (1).json`
_NUMBERED_LABEL = re.compile(r"(FA|MA|UC|FC|MC|UA)\d+")
_MAJORITY = 2 / 3  # of a label's marks, for it to take their name
_LEAST_KEPT = 0.8  # of the named speech, below which the turns are not those that were named

log = logging.getLogger(__name__)


class Identity(NamedTuple):
    name: str
    voice_type: VoiceType | None


class Mark(NamedTuple):
    start: float
    end: float
    identity: Identity | None  # None for a voice that was left unnamed
    weight: float  # seconds of the voice's speech that each second of the mark stands for


class _File(NamedTuple):
    saved: str
    family: str
    turns: Path | None
    marks: dict[str, list[Mark]]


def is_names(path: Path) -> bool:
    """Say whether a path is a file of names or a folder of them, rather than other annotations."""
    return any(path.glob(_SAVED_FILES)) if path.is_dir() else path.suffix.lower() == ".json"


def read_marks(path: Path) -> dict[str, list[Mark]]:
    """Return each recording's marks. Of several files for a recording, the last saved counts."""
    return {recording: marks for file in _read(path) for recording, marks in file.marks.items()}


def families_of(path: Path) -> dict[str, str]:
    """Return the family on whose page each recording was named."""
    return {name: file.family for file in _read(path) for name in file.marks if file.family}


def turns_of(path: Path) -> list[Path]:
    """Return where the turns were when their voices were named."""
    return sorted({file.turns for file in _read(path) if file.turns})


def names_as_annotations(path: Path) -> Annotations:
    """Return the named voices' marks as turns, from which to enrol them."""
    annotations = {}
    for recording, marks in read_marks(path).items():
        turns = [Turn(mark.start, mark.end, *mark.identity) for mark in marks if mark.identity]
        people, electronic = _split_by_name(in_order(turns))
        annotations[recording] = Annotation(people, electronic=electronic, source=path)
    return annotations


def apply_names(recordings: Sequence[Labelled], path: Path) -> list[Labelled]:
    """Return the recordings with their voices named, merged or made electronic.

    Recordings that were diarized together share their labels, and so the names. Pass them before
    they are narrowed to clips or hours, which would hide the marks.
    """
    marks = read_marks(path)
    if not any(rec.name in marks for rec in recordings):
        raise InputError("names no voice of these recordings; check the path", path)
    named: dict[str, Labelled] = {}
    for group in label_groups(recordings):
        if any(rec.name in marks for rec in group):
            identities = _checked(group, marks, path)
            named |= {rec.name: _renamed(rec, identities) for rec in group}
    if others := [rec.name for rec in recordings if rec.name not in named]:
        log.warning("%s: names nobody in %s", path, some(others))
    return [named.get(rec.name, rec) for rec in recordings]


def label_groups(recordings: Iterable[Labelled]) -> list[list[Labelled]]:
    """Return the sets of recordings within which one label is one voice."""
    groups = defaultdict(list)
    for recording in recordings:
        groups[recording.labels, "" if recording.labels else recording.name].append(recording)
    return list(groups.values())


def identify_labels(
    group: Sequence[Labelled], marks: dict[str, list[Mark]]
) -> tuple[dict[str, Identity], float]:
    """Return who each label is, where its marks agree, and the people's speech that so agrees."""
    votes: dict[str, dict[Identity | None, float]] = defaultdict(lambda: defaultdict(float))
    for recording in group:
        own_marks = marks.get(recording.name, [])
        spoken = crop(recording.turns, [mark[:2] for mark in own_marks])
        for start, end, identity, weight in own_marks:
            for turn in spoken:
                if (shared := min(end, turn.end) - max(start, turn.start)) > 0:
                    votes[turn.speaker][identity] += weight * shared
    identities, kept = {}, 0.0
    for label, tally in votes.items():
        winner = max(tally, key=tally.__getitem__)
        if winner and tally[winner] >= _MAJORITY * sum(tally.values()):
            identities[label] = winner
            kept += 0 if is_electronic(winner.name) else tally[winner]
    return identities, kept


def _read(path: Path) -> list[_File]:
    paths = sorted(path.glob(_SAVED_FILES)) if path.is_dir() else [path]
    if not paths:
        raise InputError(f"holds no *{SUFFIX}; save them from the pages of `daylong name`", path)
    return sorted(map(_read_file, paths), key=lambda file: file.saved)


def _read_file(path: Path) -> _File:
    try:
        content = json.loads(read_text(path))
        if content["format_version"] > FORMAT_VERSION:
            raise InputError("was written by a later daylong; upgrade", path)
        turns = Path(content["turns"]) if content.get("turns") else None
        family = str(content.get("family", ""))
        return _File(str(content["saved"]), family, turns, _marks(content["voices"]))
    except (ValueError, LookupError, TypeError, AttributeError, ZeroDivisionError) as error:
        message = f"is not a file of names ({error}); save one from a page of `daylong name`"
        raise InputError(message, path) from None


def _marks(voices: list[dict[str, Any]]) -> dict[str, list[Mark]]:
    marks, identities = defaultdict(list), dict[str, Identity]()
    for voice in voices:
        if name := one_word(voice["name"] or ""):
            name = "KCHI" if name == "CHI" else name
            chosen = VoiceType(voice["voice_type"]) if voice["voice_type"] else None
            identities.setdefault(name, Identity(name, declared_type(name) or chosen))
        seconds = sum(end - start for _, start, end in voice["marks"])
        for recording, start, end in voice["marks"]:
            weight = parse_number(str(voice["speech_s"])) / seconds
            marks[recording].append(Mark(*checked_span(start, end), identities.get(name), weight))
    return marks


def _checked(
    group: Sequence[Labelled], marks: dict[str, list[Mark]], path: Path
) -> dict[str, Identity]:
    """Return the identity of each label that changes, or stop if the names no longer fit."""
    identities, kept = identify_labels(group, marks)
    given: dict[str, float] = defaultdict(float)
    for recording in group:
        for start, end, identity, weight in marks.get(recording.name, []):
            if identity and not is_electronic(identity.name):
                seconds = total_duration(parts_inside((start, end), recording.covered))
                given[identity.name] += weight * seconds
    where = some([rec.name for rec in group], limit=3)
    if kept < _LEAST_KEPT * sum(given.values()):
        raise InputError(
            f"the voices of {where} are no longer those that were named; run `daylong name` again",
            path,
        )
    names = {identity.name for identity in identities.values()}
    if lost := given.keys() - names:
        log.warning("%s: no voice of %s is %s any more", path, where, some(sorted(lost)))
    labels = {turn.speaker for rec in group for turn in rec.turns}
    return identities | _moved_aside(labels - identities.keys(), names)


def _moved_aside(unnamed: Collection[str], names: Collection[str]) -> dict[str, Identity]:
    """Renumber an unnamed `FA2` if another voice was named `FA2`, lest the two be merged."""
    moved, taken = {}, {*unnamed, *names}
    for label in sorted(unnamed):
        if label in names and (parts := _NUMBERED_LABEL.fullmatch(label)):
            free = next(name for n in count(1) if (name := f"{parts[1]}{n}") not in taken)
            moved[label] = Identity(free, declared_type(free))
            taken.add(free)
    return moved


def _renamed(recording: Labelled, identities: dict[str, Identity]) -> Labelled:
    turns = [
        turn._replace(speaker=new.name, voice_type=new.voice_type or turn.voice_type)
        if (new := identities.get(turn.speaker))
        else turn
        for turn in recording.turns
    ]
    turns = _with_adults_counts(turns, recording.turns)
    # Two labels of one person may touch or overlap, which one person's turns cannot.
    pairs = {(new.speaker, old.speaker) for new, old in zip(turns, recording.turns, strict=True)}
    labels = Counter(name for name, _ in pairs)
    joined = merge_turns(turn for turn in turns if labels[turn.speaker] > 1)
    turns = [*joined, *(turn for turn in turns if labels[turn.speaker] == 1)]
    people, electronic = _split_by_name(in_order(turns))
    if not electronic:
        return recording._replace(turns=people)
    electronic = merge_turns([*recording.electronic, *electronic])
    return recording._replace(turns=people, electronic=electronic)


def _with_adults_counts(turns: list[Turn], before: Sequence[Turn]) -> list[Turn]:
    """Count syllables and words, at the other adults' rate, for one who was taken for a child."""
    adults = [turn for turn in before if turn.voice_type in ADULTS]
    syllables, words = _rate(adults, "syllables"), _rate(adults, "words")
    return [
        new._replace(
            syllables=syllables and syllables * new.duration, words=words and words * new.duration
        )
        if new.voice_type in ADULTS
        and old.voice_type not in ADULTS
        and old.syllables is old.words is None
        else new
        for new, old in zip(turns, before, strict=True)
    ]


def _rate(turns: Sequence[Turn], unit: str) -> float | None:
    counted = [turn for turn in turns if getattr(turn, unit) is not None]
    seconds = sum(turn.duration for turn in counted)
    return sum(getattr(turn, unit) for turn in counted) / seconds if seconds else None


def _split_by_name(turns: Sequence[Turn]) -> tuple[list[Turn], list[Turn]]:
    nobody = {name for name in {turn.speaker for turn in turns} if is_electronic(name)}
    return [turn for turn in turns if turn.speaker not in nobody], [
        Turn(turn.start, turn.end, ELECTRONIC_SPEAKER, sound=Sound.ELECTRONIC)
        for turn in turns
        if turn.speaker in nobody
    ]
