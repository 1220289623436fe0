"""Join the parts that each person speaks into turns, with their kind of sound and their counts."""

import math
import re
from collections.abc import Sequence

import numpy as np

from daylong.algorithms.neural import pieces
from daylong.algorithms.neural.evidence import Pieces
from daylong.turns import (
    ADULTS,
    ELECTRONIC_SPEAKER,
    Sound,
    Span,
    Turn,
    merge_turns,
    union,
)

_SOUNDS = (Sound.SPEECH, Sound.CRY, Sound.LAUGH)
# A touching part votes on the kind of sound with this weight, so a breath does not split a cry.
_NEIGHBOUR_WEIGHT = 0.5


def finish_turns(
    parts: Sequence[Turn], speech: Pieces, knows_cries: bool, words_per_syllable: float | None
) -> list[Turn]:
    """Return the turns of `parts`, each of which lies within one piece.

    Only children cry, and only adults' speech has syllables and words. Two adults who speak at
    once share the syllables that are heard.
    """
    parts = sorted(parts, key=lambda part: (part.speaker, part.start))
    spans = np.array([part[:2] for part in parts]).reshape(-1, 2)
    piece, seconds = np.searchsorted(speech.spans[:, 1], spans.mean(1)), np.diff(spans).ravel()
    is_adult = np.array([part.voice_type in ADULTS for part in parts], bool)

    speakers = np.array([part.speaker for part in parts])
    goes_on = (speakers[1:] == speakers[:-1]) & (spans[1:, 0] - spans[:-1, 1] < 1e-3)
    cry, laugh = speech.cues[piece, pieces.CRY] * ~is_adult, speech.cues[piece, pieces.LAUGH]
    votes = seconds[:, None] * np.column_stack([1 - np.maximum(cry, laugh), cry, laugh])
    carried = _NEIGHBOUR_WEIGHT * goes_on[:, None]
    before, after = carried * votes[:-1], carried * votes[1:]
    votes[1:] += before
    votes[:-1] += after
    sounds = votes.argmax(1)

    spoken = np.maximum(np.bincount(piece, seconds, len(speech.spans)), speech.seconds)
    syllables = speech.cues[piece, pieces.SYLLABLES] * seconds / spoken[piece] * (sounds == 0)
    syllables[~is_adult] = np.nan
    detailed = []
    for part, sound, count in zip(parts, sounds.tolist(), syllables.tolist(), strict=True):
        kind = _SOUNDS[sound] if knows_cries or sound else None
        words = words_per_syllable and words_per_syllable * count
        detailed.append(Turn(*part[:5], kind, None, *(() if math.isnan(count) else (count, words))))
    return merge_turns(detailed)


def is_electronic_code(name: str) -> bool:
    return bool(re.fullmatch(r"EE\d+", name))


def with_electronic(turns: Sequence[Turn], spans: Sequence[Span]) -> list[Turn]:
    """Add electronic sound: the `spans`, and the turns of voices enrolled as EE1, EE2 and so on."""
    people, sounds = [], list(spans)
    for turn in turns:
        if is_electronic_code(turn.speaker):
            sounds.append(turn[:2])
        else:
            people.append(turn)
    return people + [
        Turn(*span, ELECTRONIC_SPEAKER, sound=Sound.ELECTRONIC) for span in union(sounds)
    ]
