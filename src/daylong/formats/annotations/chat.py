"""TalkBank's CHAT transcripts, whose utterances end in a time bullet."""

import logging
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from daylong.errors import InputError
from daylong.formats.annotations.annotation import (
    Annotation,
    Annotations,
    recording_id,
    sole_recording,
)
from daylong.formats.annotations.speaker_names import (
    ACTION,
    KEY_CHILD,
    LENA_NOBODY,
    MAN,
    OTHER_CHILD,
    WOMAN,
)
from daylong.formats.annotations.transcripts import annotated, event_sound, is_action, with_parts
from daylong.formats.text import checked_span, plain_name, read_text
from daylong.turns import ELECTRONIC_SPEAKER, Turn, VoiceType

log = logging.getLogger(__name__)

_BULLET = re.compile(r"\x15(?:[^\x15]*_)?(\d+)_(\d+)-?\x15")
_LENA_WORDS = re.compile(r"&=w(\d+)_(\d+)")
_ROLES = {
    "target_child": KEY_CHILD,
    **dict.fromkeys(["mother", "grandmother", "aunt", "female"], WOMAN),
    **dict.fromkeys(["father", "grandfather", "uncle", "male"], MAN),
    **dict.fromkeys(
        ["child", "sibling", "brother", "sister", "boy", "girl", "friend", "playmate"], OTHER_CHILD
    ),
}
# Other roles, such as Nurse or Investigator, are adults'.
_ANY_AGE_ROLES = {
    *("", "relative", "cousin", "visitor", "guest", "student", "participant", "member", "other"),
    *("unidentified", "uncertain", "group", "audience", "playrole"),
}
_ADULTS = {"female": WOMAN, "male": MAN}
_ADULT_YEARS = 13  # ACLEW counts a voice as an adult's from puberty
ELECTRONIC_ROLES = {"media", "toy"}
NOBODY_ROLES = {"environment", "lena", "text"}


class _Participant(NamedTuple):
    role: str = ""
    sex: str = ""
    years: int | None = None

    @property
    def voice_type(self) -> VoiceType | None:
        """Go by age where it is known, since a friend or a sister may be grown up."""
        by_role = _ROLES.get(self.role)
        if by_role in (KEY_CHILD, WOMAN, MAN) or self.role in ELECTRONIC_ROLES | NOBODY_ROLES:
            return by_role
        if self.years is not None and self.years < _ADULT_YEARS:
            return OTHER_CHILD
        if self.years is None and (by_role or self.role in _ANY_AGE_ROLES):
            return by_role
        return _ADULTS.get({"sister": "female", "brother": "male"}.get(self.role, self.sex))


def read(path: Path) -> Annotations:
    entries = _entries(path)
    if not entries:
        raise InputError("is empty; export the transcript again", path)
    people = _participants(entries)
    is_lena = any(
        person.role == "lena" or code in ("CHN", "CXN") for code, person in people.items()
    )
    annotation, untimed = Annotation(), Counter[str]()
    latest: Turn | None = None
    for number, head, body in entries:
        if head.startswith("*"):
            code, latest = plain_name(head[1:]), None
            try:
                latest = _turn(code, people.get(code, _Participant()), body, is_lena)
            except ValueError as error:
                label = _label(code, people.get(code, _Participant()))
                annotation.faults.setdefault(label, InputError(str(error), path, number))
                continue
            annotation.turns += [latest] if latest else []
            untimed[code] += latest is None
        elif head == "%add" and latest:
            annotation.turns[-1] = latest._replace(addressee=_addressee(body, people))
        elif head == "@Media" and (name := recording_id(body.split(",")[0].strip())):
            annotation.audio = path.parent / f"{name}.wav"
    if untimed := +untimed:
        if not annotation.turns:
            raise InputError("no utterance has a time bullet; link it to its audio in CLAN", path)
        counts = ", ".join(f"{speaker} {count}" for speaker, count in untimed.items())
        log.warning("%s: left out %d untimed utterances (%s)", path, untimed.total(), counts)
    things = {code for code, person in people.items() if person.role in NOBODY_ROLES}
    labels = {*people, *annotation.faults, *(turn.speaker for turn in annotation.turns)}
    annotation.people = labels - things
    return sole_recording(path, annotation)


def _turn(code: str, person: _Participant, body: str, is_lena: bool) -> Turn | None:
    *pieces, _ = _BULLET.split(body)
    if body.count("\x15") != 2 * len(pieces[::3]):
        raise ValueError("has a broken time bullet; link the utterance again in CLAN")
    if not pieces:
        return None
    span = checked_span(int(pieces[1]) / 1000, int(pieces[-1]) / 1000)
    turn = Turn(
        *span, _label(code, person), None if code in LENA_NOBODY and is_lena else person.voice_type
    )
    if is_lena:
        return _from_lena(turn, pieces)
    text = " ".join(_BULLET.sub("", body).split())
    return Turn(*span, ACTION) if is_action(text) else annotated(turn, text)


def _label(code: str, person: _Participant) -> str:
    is_electronic = person.role in ELECTRONIC_ROLES and code not in LENA_NOBODY
    return ELECTRONIC_SPEAKER if is_electronic else code


def _from_lena(turn: Turn, pieces: list[str]) -> Turn:
    """Read a segment of an .its file, in which `0` is sound that LENA did not describe."""
    text = " ".join(pieces[::3])
    if words := _LENA_WORDS.findall(text):
        return turn._replace(words=sum(float(f"{whole}.{part}") for whole, part in words))
    parts = [
        (int(start) / 1000, int(end) / 1000, sound)
        for piece, start, end in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
        if (sound := event_sound(piece.strip().removeprefix("&=")))
    ]
    if parts and turn.voice_type is KEY_CHILD:
        return with_parts(turn, parts)
    return annotated(turn, " ".join(text.split()))


def _addressee(codes: str, people: dict[str, _Participant]) -> str:
    """Return ACLEW's code for those whom a %add line names."""
    letters = {KEY_CHILD: "T", OTHER_CHILD: "C", WOMAN: "A", MAN: "A", None: "U"}
    found = {
        letters[people.get(code, _Participant()).voice_type] for code in re.findall(r"\w+", codes)
    }
    if "A" in found and found & {"T", "C"}:
        return "B"
    return next((letter for letter in "TCA" if letter in found), "U")


def _entries(path: Path) -> list[tuple[int, str, str]]:
    """Return the line number, head and body of each entry, with its continuation lines joined."""
    entries: list[tuple[int, str, str]] = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if line.startswith(("@", "*", "%")):
            head, colon, body = line.partition(":")
            if line.startswith("*") and not (colon and len(head.split()) == 1):
                raise InputError("has no colon after its speaker; write *CHI:", path, number)
            entries.append((number, head.strip(), body))
        elif entries and line[:1].isspace():
            first, head, body = entries[-1]
            entries[-1] = first, head, f"{body} {line.strip()}"
        elif line.strip():
            raise InputError("is not CHAT; lines start with @, *, % or a tab", path, number)
    return entries


def _participants(entries: list[tuple[int, str, str]]) -> dict[str, _Participant]:
    people: dict[str, _Participant] = {}
    for _, head, body in entries:
        if head == "@Participants":
            for words in filter(None, map(str.split, plain_name(body).split(","))):
                people.setdefault(words[0], _Participant(words[-1].lower()))
        elif head == "@ID" and len(fields := plain_name(body).split("|")) > 7:
            code, age, sex, _, _, role = map(str.strip, fields[2:8])
            years = re.match(r"\d+", age)
            role = role.lower() or people.get(code, _Participant()).role
            people[code] = _Participant(role, sex.lower(), int(years[0]) if years else None)
    return people
