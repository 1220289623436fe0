"""The colours, words and file names that the pages share."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from daylong.formats.text import one_word
from daylong.lab.exchanges import Voice
from daylong.turns import VoiceType

# In the order of the lanes: each type's name, and a hue in which its people get different shades.
TYPE_NAMES = {
    VoiceType.KEY_CHILD: "key child",
    VoiceType.WOMAN: "woman",
    VoiceType.MAN: "man",
    VoiceType.OTHER_CHILD: "other child",
    None: "not known",
}
ELECTRONIC_COLOUR = "hsl(255 18% 52%)"

_HUES = dict(zip(TYPE_NAMES, (32, 315, 210, 150, 260), strict=True))
_LIGHTNESS = (44, 70, 26, 57, 80)
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|\ud800-\udfff]|^\.')
_RESERVED = re.compile(r"(?i)(index|con|prn|aux|nul|(com|lpt)\d)(\..*)?")
_LONGEST_STEM = 60  # characters, of up to four bytes each


def colours(speech: Mapping[Voice, float]) -> dict[Voice, str]:
    """Return each voice's colour, in order of type and then of the amount of speech."""
    found, seen = {}, Counter[VoiceType | None]()
    for voice in sorted(speech, key=lambda v: ([*TYPE_NAMES].index(v[1]), -speech[v])):
        hue, number = _HUES[voice[1]], seen[voice[1]]
        if voice[1] is None:
            found[voice] = f"hsl({(hue + 137 * number) % 360} 50% 50%)"
        else:
            cycle, shade = divmod(number, len(_LIGHTNESS))
            found[voice] = f"hsl({hue - 22 * (cycle % 3)} 72% {_LIGHTNESS[shade]}%)"
        seen[voice[1]] += 1
    return found


def length(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    if seconds < 120:
        return f"{seconds:.0f} s"
    return " ".join(
        f"{amount} {unit}" for amount, unit in ((hours, "h"), (minutes, "min")) if amount
    )


def file_stems(titles: Sequence[str]) -> list[str]:
    """Return a file name for each title, which no other has on any system.

    A title that cannot be used as it is gets a suffix, which depends on that title alone.
    """
    stems = [_NOT_IN_FILE_NAMES.sub("_", one_word(title))[:_LONGEST_STEM] for title in titles]
    uses, repeats, unique = Counter(map(str.casefold, stems)), Counter[str](), []
    for title, stem in zip(titles, stems, strict=True):
        if uses[stem.casefold()] > 1 or stem != one_word(title) or _RESERVED.fullmatch(stem):
            repeats[title] += 1
            digest = hashlib.sha256(ascii((title, repeats[title])).encode()).hexdigest()
            stem = f"{stem.replace('.', '_')}-{digest[:6]}"
        unique.append(stem)
    return unique
