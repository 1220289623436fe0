"""From a file's labels to people: the user's tier map first, then the known schemes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.annotations.annotation import Annotation
from daylong.formats.annotations.speakers import (
    KEY_CHILD,
    LENA_SPEAKERS,
    OTHER_CHILD,
    declared_type,
    is_electronic,
    split_type,
)
from daylong.formats.annotations.tiers import CODE_TIER
from daylong.formats.tables import read_table
from daylong.formats.text import plain_name
from daylong.turns import Turn, VoiceType

# Each tier's speaker: `FA1`, or `Anna (FEM)`; `code` for annotated stretches; empty for nobody.
TierMap = Mapping[str, str]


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
    """Return the annotation with only people's turns, and a count of the others by label."""
    targets = {tier_key(tier): plain_name(speaker) for tier, speaker in tiers.items()}

    @cache
    def voice(label: str, kind: VoiceType | None) -> tuple[str, VoiceType | None] | None:
        if (target := targets.get(tier_key(label))) is not None:
            name, given = split_type(target)
            return _unambiguous(name, given or declared_type(name) or kind or declared_type(label))
        if is_electronic(label) or (raw.people is not None and label not in raw.people):
            return None
        name, given = split_type(label)
        return _unambiguous(name, given or kind or declared_type(name))

    labels = {turn.speaker for turn in raw.turns}
    code_tiers = {label for label in labels if targets.get(tier_key(label)) == CODE_TIER}
    turns, coded, left_out = [], [], Counter[str]()
    for turn in raw.turns:
        person = voice(turn.speaker, turn.voice_type)
        if turn.speaker in code_tiers:
            coded.append((turn.start, turn.end))
        elif person is None:
            left_out[turn.speaker] += 1
        elif person[0]:
            turns.append(Turn(turn.start, turn.end, *person, *turn[4:]))
    if raw.people == set() and not turns and not tiers and not all(map(is_electronic, left_out)):
        raise InputError(
            f"none of its tiers ({', '.join(left_out)}) is a known speaker; "
            f'give a tier map, such as --tier "{next(iter(left_out))}=FA1"',
            raw.source,
        )
    turns.sort(key=lambda turn: turn[:3])
    stretches = sorted({*coded, *(raw.stretches or ())}) if coded else raw.stretches
    return replace(raw, turns=turns, stretches=stretches, people=None), left_out


def _unambiguous(name: str, kind: VoiceType | None) -> tuple[str, VoiceType | None]:
    """Name a speaker after their type where the label means different things in different tools."""
    ambiguous = name.upper() == "CHI" and kind in (KEY_CHILD, OTHER_CHILD)
    if kind and (ambiguous or LENA_SPEAKERS.get(name) == kind):
        return kind.value, kind
    return name, kind
