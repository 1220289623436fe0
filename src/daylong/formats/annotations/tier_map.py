"""From a file's labels to people: the user's tier map first, then the known schemes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from daylong.errors import InputError
from daylong.formats.annotations.annotation import Annotation
from daylong.formats.annotations.checks import check_unit
from daylong.formats.annotations.clips import CODE_TIER
from daylong.formats.annotations.speaker_names import (
    EXCLUDED,
    KEY_CHILD,
    LENA_NOBODY,
    LENA_SPEAKERS,
    OTHER_CHILD,
    declared_type,
    electronic_name,
    is_electronic,
    is_nobody,
    split_type,
)
from daylong.formats.tables import read_table
from daylong.formats.text import plain_name
from daylong.turns import Sound, Turn, VoiceType, in_order, union

log = logging.getLogger(__name__)

# Each tier's speaker: `FA1`, `Anna (FEM)` or `EE1`; `code` for annotated stretches; `excluded` for
# withdrawn ones; empty for nobody.
TierMap = Mapping[str, str]


class _Meaning(NamedTuple):
    role: str  # person, electronic, code, excluded, nobody, or dropped by the tier map
    name: str = ""
    voice_type: VoiceType | None = None


def read_tier_map(path: Path) -> dict[str, str]:
    """Read a table with the columns `tier` and `speaker`."""
    tiers: dict[str, str] = {}
    for row in read_table(path, ["tier", "speaker"]):
        if tiers.setdefault(row.text("tier"), row["speaker"]) != row["speaker"]:
            raise row.error(f"tier {row['tier']!r} has two speakers; keep one")
    return tiers


def tier_key(tier: str) -> str:
    return plain_name(tier).casefold()


def find_people(raw: Annotation, tiers: TierMap) -> tuple[Annotation, Counter[str]]:
    """Sort a file's labels into people, electronic sound and stretches; count the others."""
    targets = {tier_key(tier): plain_name(speaker) for tier, speaker in tiers.items()}
    meaning = cache(partial(_meaning, raw, targets))
    for label, fault in raw.faults.items():
        if meaning(label, None).role in ("person", CODE_TIER, EXCLUDED):
            raise fault
        log.warning("%s (left out, since %s is no person)", fault, label)
    found: dict[str, list[Turn]] = defaultdict(list)
    for turn in raw.turns:
        role, name, kind = meaning(turn.speaker, turn.voice_type)
        if role == "electronic":
            turn = Turn(turn.start, turn.end, name, sound=Sound.ELECTRONIC)
        elif role == "person" and (name, kind) != turn[2:4]:
            turn = Turn(turn.start, turn.end, name, kind, *turn[4:])
        found[role].append(turn)
    left_out = Counter(turn.speaker for turn in found["nobody"])
    unknown = [label for label in left_out if not is_nobody(label)]
    if raw.people == set() and unknown and not found["person"] and not tiers:
        raise InputError(
            f"none of its tiers ({', '.join(unknown)}) is a known speaker; "
            f'give a tier map, such as --tier "{unknown[0]}=FA1"',
            raw.source,
        )
    coded = {turn[:2] for turn in found[CODE_TIER]}
    annotation = replace(
        raw,
        turns=in_order(found["person"]),
        electronic=in_order([*raw.electronic, *found["electronic"]]),
        excluded=union([*raw.excluded, *found[EXCLUDED]]),
        stretches=sorted({*coded, *(raw.stretches or ())}) if coded else raw.stretches,
        people=None,
        faults={},
    )
    check_unit(annotation)
    return annotation, left_out


def _meaning(
    raw: Annotation, targets: Mapping[str, str], label: str, kind: VoiceType | None
) -> _Meaning:
    target = targets.get(tier_key(label))
    if EXCLUDED in (tier_key(label), target):
        return _Meaning(EXCLUDED)
    if target is not None:
        name, given = split_type(target)
        if target in ("", CODE_TIER):
            return _Meaning(target or "dropped")
        if is_electronic(target):
            return _Meaning("electronic", electronic_name(target))
        return _person(name, given or declared_type(name) or kind or declared_type(label))
    # A type that the file gives makes a person of any name, apart from LENA's far speech.
    if not kind and is_electronic(label):
        return _Meaning("electronic", electronic_name(label))
    is_unlisted = raw.people is not None and label not in raw.people
    if is_unlisted or label in LENA_NOBODY - {"SIL"} or (not kind and is_nobody(label)):
        return _Meaning("nobody")
    if raw.chi_is_doubtful and label.upper() == "CHI":
        raise InputError(
            "CHI may be the key child or, as in VTC 1.0, other children; give --tier CHI=KCHI or "
            "--tier CHI=OCH (for the output to score, --hyp-format rttm or vtc)",
            raw.source,
        )
    name, given = split_type(label)
    return _person(name, given or kind or declared_type(name))


def _person(name: str, kind: VoiceType | None) -> _Meaning:
    """Name a speaker after their type where the label means different things in different tools."""
    ambiguous = name.upper() == "CHI" and kind in (KEY_CHILD, OTHER_CHILD)
    if kind and (ambiguous or LENA_SPEAKERS.get(name) == kind):
        name = kind.value
    return _Meaning("person", name, kind)
