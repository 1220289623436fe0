"""What annotators say of a turn: its transcript, in CHAT's conventions, and ACLEW's codes."""

import re
from collections.abc import Iterable
from functools import lru_cache

from daylong.turns import Sound, Turn

UNTRANSCRIBED = "0."
# ACLEW's and ChildProject's codes of vocal maturity, as a sound and whether it is canonical.
VCM: dict[str, tuple[Sound, bool | None]] = {
    "C": (Sound.SPEECH, True),
    "N": (Sound.SPEECH, False),
    "Y": (Sound.CRY, None),
    "L": (Sound.LAUGH, None),
    "J": (Sound.VEGETATIVE, None),
}
_VCM_CODES = {meaning: code for code, meaning in VCM.items()}

_BRACKETED = re.compile(r"\[[^\]]*\]")
_EVENT = re.compile(r"&=([^\s.!?]+)")
_MANNER = re.compile(r"\[=!\s*([^\]]*)\]")
_WORD = re.compile(r"(?<!\S)[<(\"'\u201c\u2018\u00bf\u00a1]*(?!(?:xxx|yyy|www)\b)[^\W\d_]")
_UNINTELLIGIBLE = re.compile(r"\b(?:xxx|yyy|www)\b|&[^=]")
_EVENT_SOUNDS = {
    Sound.CRY: re.compile("cr[yi]|sob|whimper|wail|fuss"),
    Sound.LAUGH: re.compile("laugh|giggl|chuckl"),
    Sound.VEGETATIVE: re.compile("vfx|cough|sneez|burp|belch|hiccup|yawn|breath|snor|snif|sigh"),
    Sound.SPEECH: re.compile(
        "vocal|babbl|coo|sing|hum|squeal|grunt|whin|yell|scream|shout|shriek|growl|whisper|imit"
        "|moan|groan|mumbl|gasp|raspberr|talk|read"
    ),
}
_GESTURE = re.compile(
    "ges|head|hands?:|eyes|point|nod|shak|shrug|wav|clap|smil|reach|show|look|touch|danc|walk|act"
)


def annotated(turn: Turn, text: str = "", vcm: str = "", addressee: str = "") -> Turn:
    """Return the turn with what its transcript and its codes tell. A code outranks the text."""
    if text.rstrip(" .") in ("", "0"):
        if not vcm and not addressee:
            return turn
        text = ""
    words, sound = _reading(text)
    sound, canonical = VCM.get(vcm.upper(), (sound or turn.sound, None))
    return Turn(
        *turn[:5], sound, addressee.upper() or None, turn.syllables, words, canonical, text or None
    )


def with_parts(turn: Turn, parts: Iterable[tuple[float, float, Sound]]) -> Turn:
    """Give one of LENA's segments its sounds. It is speech if any is, else a cry if any is."""
    clipped = ((max(start, turn.start), min(end, turn.end), sound) for start, end, sound in parts)
    inside = tuple(sorted(part for part in clipped if part[0] < part[1]))
    sounds = {sound for _, _, sound in inside}
    sound = next((own for own in (Sound.SPEECH, Sound.CRY) if own in sounds), Sound.VEGETATIVE)
    return turn._replace(sound=sound, parts=inside)


def vcm_code(turn: Turn) -> str:
    """Return the turn's code; none for speech that may or may not be canonical."""
    return _VCM_CODES.get((turn.sound, turn.canonical), "") if turn.sound else ""


def is_action(text: str) -> bool:
    """Say whether a CHAT utterance has no sound of the voice, as `0 [=! points] .` has not."""
    spoken = _BRACKETED.sub(" ", text)
    if _reading(text)[0] or _UNINTELLIGIBLE.search(spoken):
        return False
    if events := _EVENT.findall(spoken.lower()):
        return all(map(_GESTURE.match, events))
    return "0" in spoken and not any(map(event_sound, _MANNER.findall(text)))


def event_sound(event: str) -> Sound | None:
    """Return the sound that an event such as `cries` is."""
    event = event.lower()
    return next((sound for sound, stems in _EVENT_SOUNDS.items() if stems.match(event)), None)


@lru_cache(maxsize=4096)
def _reading(text: str) -> tuple[float | None, Sound | None]:
    """Return the number of words and the sound. Speech with no word made out has no number."""
    spoken = _BRACKETED.sub(" ", text)
    if words := len(_WORD.findall(spoken)):
        return float(words), Sound.SPEECH
    events = [*_EVENT.findall(spoken), *_MANNER.findall(text)]
    sounds = list(filter(None, map(event_sound, events)))
    if _UNINTELLIGIBLE.search(spoken):
        return None, sounds[0] if sounds and "yyy" in spoken else Sound.SPEECH
    sound = Sound.SPEECH if Sound.SPEECH in sounds else next(iter(sounds), None)
    return 0.0 if events else None, sound
