"""New people, made from the corpora's speakers with the vocoder.

The length of the vocal tract alone says who is a child. Pitch and manner vary for everybody, and
every type is vocoded, so that neither a high voice nor the vocoder's sound gives the type away.
"""

from typing import NamedTuple

import numpy as np

from daylong.algorithms.signal import RATE
from daylong.algorithms.simulation import acoustics, vocoder
from daylong.algorithms.simulation.bank import NATURAL, SoundBank, Voice
from daylong.algorithms.simulation.manners import Manner, babble, coo, laugh, shout, sing, talk
from daylong.turns import VoiceType

_SOURCE_SAMPLES = 4 * RATE
_MANNERS_EACH = 2

_Manners = dict[Manner, float]  # with their shares


class Part(NamedTuple):
    """A kind of person to imitate."""

    share: float
    voice_type: VoiceType
    sources: dict[VoiceType | None, float]  # shares; None is a crying infant
    formants: tuple[float, float]  # range, relative to a woman's
    pitch: tuple[float, float]  # range of the usual pitch, in hertz
    manners: _Manners


_CHILD, _WOMAN, _MAN = VoiceType.OTHER_CHILD, VoiceType.WOMAN, VoiceType.MAN
_ADULT: _Manners = {talk: 0.3, coo: 0.3, shout: 0.08, sing: 0.24, laugh: 0.08}
_YOUNG: _Manners = {talk: 0.5, coo: 0.15, shout: 0.1, sing: 0.2, laugh: 0.05}
_INFANT: _Manners = {babble: 0.85, talk: 0.1, laugh: 0.05}
PARTS = {
    "woman": Part(0.37, _WOMAN, {_WOMAN: 0.93, _CHILD: 0.07}, (0.95, 1.06), (175, 260), _ADULT),
    "man": Part(0.17, _MAN, {_MAN: 1.0}, (0.8, 0.9), (95, 155), _ADULT),
    "child": Part(0.27, _CHILD, {_CHILD: 0.45, _WOMAN: 0.55}, (1.17, 1.38), (220, 330), _YOUNG),
    "infant": Part(
        0.19, _CHILD, {_CHILD: 0.45, _WOMAN: 0.3, None: 0.25}, (1.3, 1.7), (270, 450), _INFANT
    ),
}


def add_personas(bank: SoundBank, count: int) -> None:
    for number in range(count):
        part, voices = make_persona(np.random.default_rng([number, 3]), bank)
        bank.personas.setdefault(part, []).append(voices)


def make_persona(rng: np.random.Generator, bank: SoundBank) -> tuple[str, dict[str, Voice]]:
    """Return a part, and a new person's voice in each of a few manners."""
    name = str(rng.choice(list(PARTS), p=[part.share for part in PARTS.values()]))
    part = PARTS[name]
    kind = list(part.sources)[rng.choice(len(part.sources), p=list(part.sources.values()))]
    if kind is None and bank.infants:
        source = bank.infants[rng.integers(len(bank.infants))]
    else:
        source = bank.pick_type(rng, kind or _CHILD, evenly=True)
    length = np.clip(len(source.samples), RATE, _SOURCE_SAMPLES)
    speech = vocoder.analyse(acoustics.excerpt(rng, source.samples, length))
    formants, pitch = rng.uniform(*part.formants) / _formants(source), rng.uniform(*part.pitch)
    voices = {}
    if source.voice_type is part.voice_type is not _CHILD:
        voices[NATURAL] = source
        pitch = float(np.clip(speech.pitch, *part.pitch))
    shares = list(part.manners.values())
    for index in np.unique(rng.choice(len(shares), _MANNERS_EACH, p=shares)):
        manner = list(part.manners)[index]
        samples = vocoder.synthesise(rng, speech, manner(rng, speech, pitch), formants)
        samples = (samples * 32000 / (np.abs(samples).max() + 1e-9)).astype(np.int16)
        voices[manner.__name__] = Voice(source.name, samples, part.voice_type)
    return name, voices


def _formants(voice: Voice) -> float:
    """Return a voice's formants relative to a woman's, roughly as in Lee et al. (1999)."""
    if voice.is_infant:
        return 1.6
    if voice.voice_type is _CHILD:
        return 1 + 0.027 * (14 - (voice.age or 8))
    return 0.85 if voice.voice_type is _MAN else 1.0
