"""Speakers' names in the schemes that labs use, and the voice types that they declare."""

import re
from functools import lru_cache

from daylong.turns import ELECTRONIC_SPEAKER, Turn, VoiceType, aclew_voice_type

KEY_CHILD, OTHER_CHILD, WOMAN, MAN = VoiceType
TYPES = {kind.value: kind for kind in VoiceType}

# LENA's classes of near speech go by the names of the types.
LENA_SPEAKERS = {"CHN": KEY_CHILD, "CXN": OTHER_CHILD, "FAN": WOMAN, "MAN": MAN}
_CODES = {
    **TYPES,
    **dict.fromkeys(["MOT", "GRM", "GMA"], WOMAN),
    **dict.fromkeys(["FAT", "GRF", "GPA"], MAN),
    **dict.fromkeys(["SIS", "BRO", "SIB", "C1", "C2", "MI1", "OC0"], OTHER_CHILD),
}
_ACLEW_TIER = re.compile(r"K?CHI|[FMU][ACU]\d+")
_ELECTRONIC = re.compile(r"(?:.*[_-])?(?:EE\d+|[FMU][AC]E\d*)")
# Labels of what is no person, without case, punctuation or a number.
_ELECTRONIC_LABELS = {
    *("tv", "tvn", "television", "radio", "music", "toy", "toys", "media", "ele", "electronic"),
    "electronics",
}
_SILENCE_LABELS = {"sil", "silence", "silent", "pause", "nonspeech", "nospeech", "notspeech"}
_NOBODY_LABELS = {
    *_SILENCE_LABELS,
    *("ns", "nsn", "noise", "noises", "background", "backgroundnoise", "env", "environment"),
    *("junk", "oth", "overlap", "action", "gesture", "nonvocal", "nonspeaker", "none", "nobody"),
    *("cry", "crying", "laugh", "laughter", "cough", "breath", "animal", "pet", "dog", "cat"),
}
# LENA's classes of far speech, overlap, noise and doubt.
LENA_NOBODY = {"CHF", "CXF", "FAF", "MAF", "OLN", "OLF", "NON", "NOF", "TVF", "FUZ", "SIL"}
ACTION = "action"  # the label that readers give to an utterance with no sound
EXCLUDED = "excluded"  # the tier or label of withdrawn stretches
_TYPED_NAME = re.compile(rf"(.+) \(({'|'.join(VoiceType)})\)")


@lru_cache(maxsize=4096)
def declared_type(name: str) -> VoiceType | None:
    """Return the type that an ACLEW, CHAT, LENA or VTC name declares; `CHI` is the key child."""
    return LENA_SPEAKERS.get(name) or _CODES.get(_code(name)) or aclew_voice_type(_code(name))


def is_speaker_tier(name: str) -> bool:
    """Say whether a tier is a person by its name alone. A pre-filled `VTC-FA1` is not."""
    code = _code(split_type(name)[0])
    is_code = code in _CODES or name in LENA_SPEAKERS
    return bool(is_code or _ACLEW_TIER.fullmatch(code) or _TYPED_NAME.fullmatch(name))


def is_electronic(name: str) -> bool:
    return _ELECTRONIC.fullmatch(_code(name)) is not None or _bare(name) in _ELECTRONIC_LABELS


def electronic_name(name: str) -> str:
    """Return ACLEW's code for an electronic source, which a name such as `EE2` is already."""
    return name if _ELECTRONIC.fullmatch(_code(name)) else ELECTRONIC_SPEAKER


def is_nobody(label: str) -> bool:
    """Say whether a label stands for silence, noise, an action or a sound with no speaker."""
    is_code = label.startswith(("vcm@", "xds@", "lex@", "mwu@"))
    return is_code or label in LENA_NOBODY or _bare(label) in _NOBODY_LABELS


@lru_cache(maxsize=4096)
def is_speechless(text: str) -> bool:
    """Say whether an interval's text marks it as silence or noise. A bare `noise` may be a word."""
    return _bare(text) in _SILENCE_LABELS or (text[:1] in "<[({" and _bare(text) == "noise")


def split_type(label: str) -> tuple[str, VoiceType | None]:
    """Split a label such as `Anna (FEM)` into the name and the type."""
    typed = _TYPED_NAME.fullmatch(label)
    return (typed[1], VoiceType(typed[2])) if typed else (label, None)


def undeclared_type(turn: Turn) -> VoiceType | None:
    """Return the turn's type if a reader could not tell it from the speaker's name."""
    return turn.voice_type if turn.voice_type != declared_type(turn.speaker) else None


def tier_name(turn: Turn) -> str:
    """Return the speaker's name for tiers and ChildProject's tables: the key child is `CHI`."""
    return "CHI" if turn.speaker == "KCHI" and not undeclared_type(turn) else turn.speaker


def _code(name: str) -> str:
    return name.upper().rstrip("*")


def _bare(label: str) -> str:
    return re.sub(r"[\W_]+", "", label.casefold()).rstrip("0123456789")
