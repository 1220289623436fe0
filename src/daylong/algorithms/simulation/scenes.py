"""Simulated homes and conversations, with their true turns, made from single-speaker corpora."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from daylong.algorithms.signal import RATE
from daylong.algorithms.signal.vad import runs
from daylong.algorithms.simulation import acoustics
from daylong.algorithms.simulation.bank import NATURAL, SoundBank, Voice
from daylong.turns import Sound, Turn, VoiceType, aclew_name, union

_HOP = 160
_SOUND_RANGE_DB, _INFANT_RANGE_DB = 28, 21  # Frames this far below a turn's peak are silence.
_FADE = np.linspace(0, 1, 80, dtype=np.float32)
# Who plays each type: the parts of `personas.PARTS`, or the corpora's speakers.
_CASTING = {
    VoiceType.KEY_CHILD: {"corpus": 0.38, "quick woman": 0.1, "child": 0.17, "infant": 0.35},
    VoiceType.OTHER_CHILD: {"corpus": 0.5, "quick woman": 0.12, "child": 0.34, "infant": 0.04},
    VoiceType.WOMAN: {"corpus": 0.5, "woman": 0.5},
    VoiceType.MAN: {"corpus": 0.6, "man": 0.4},
}
_CRIERS = {VoiceType.KEY_CHILD: 0.4, VoiceType.OTHER_CHILD: 0.04}  # shares of those who cry


class Person(NamedTuple):
    name: str
    voice_type: VoiceType
    voices: Mapping[str, Voice]  # by manner
    speed: float
    cries: Voice | None = None


class Style(NamedTuple):
    """How people take turns."""

    turn_seconds: float  # median
    gap_seconds: float  # mean
    interruptions: float  # share of speaker changes that overlap
    longest_pause: float = 0.3  # A longer one splits a turn. Meetings are labelled more loosely.


def cast(rng: np.random.Generator, bank: SoundBank, types: Sequence[VoiceType]) -> list[Person]:
    """Find a voice for each type: one of the bank's personas, or a corpus's speaker."""
    people: list[Person] = []
    for number, voice_type in enumerate(types):
        shares = _CASTING[voice_type]
        part = str(rng.choice(list(shares), p=list(shares.values())))
        if personas := bank.personas.get(part):
            voices, speed = personas[rng.integers(len(personas))], rng.uniform(0.97, 1.03)
        else:
            source, speed = _source_and_speed(rng, voice_type, part)
            taken = [voice for person in people for voice in person.voices.values()]
            voices = {NATURAL: bank.pick_type(rng, source, unlike=taken)}
        cries = None
        if bank.infants and rng.random() < _CRIERS.get(voice_type, 0):
            cries = bank.infants[rng.integers(len(bank.infants))]
        name = aclew_name(voice_type, types[: number + 1].count(voice_type))
        people.append(Person(name, voice_type, voices, speed, cries))
    return people


def _source_and_speed(
    rng: np.random.Generator, voice_type: VoiceType, part: str
) -> tuple[VoiceType, float]:
    """Speeding a voice up makes it younger."""
    if voice_type in (VoiceType.WOMAN, VoiceType.MAN):
        return voice_type, rng.uniform(0.93, 1.06)
    if part == "quick woman":
        return VoiceType.WOMAN, rng.uniform(1.2, 1.5)
    if voice_type is VoiceType.KEY_CHILD or rng.random() < 0.3:
        return VoiceType.OTHER_CHILD, rng.triangular(0.95, 1.2, 1.45)
    return VoiceType.OTHER_CHILD, rng.uniform(0.95, 1.08)


def perform(
    rng: np.random.Generator,
    bank: SoundBank,
    people: Sequence[Person],
    style: Style,
    seconds: float,
) -> tuple[np.ndarray, list[Turn]]:
    """Return the voices, about unit level for one at the recorder, and who speaks when."""
    audio = np.zeros(round(seconds * RATE), np.float32)
    if not people:
        return audio, []
    room = rng.choice(bank.room_tails)
    places = [_place(rng, person) for person in people]
    colours = acoustics.equalisers(rng, len(people), 1.5) * rng.choice(bank.microphones)
    shares = rng.dirichlet(np.full(len(people), 2.0))
    turns: list[Turn] = []
    free_at = np.zeros(len(people))
    while True:
        who = rng.choice(len(people), p=shares)
        if who == free_at.argmax():  # People tend to answer each other.
            who = rng.choice(len(people), p=shares)
        start: float = (
            free_at.max() + 0.05 + rng.exponential(style.gap_seconds * rng.choice([0.25, 1.75]))
        )
        if turns and free_at[who] < free_at.max() and rng.random() < style.interruptions:
            start = max(free_at[who] + 0.2, rng.uniform(turns[-1].start, free_at.max()))
        if start >= seconds:
            return audio, [t._replace(end=min(t.end, seconds)) for t in turns if t.start < seconds]
        person, (level_db, direct_db) = people[who], places[who]
        length = np.clip(style.turn_seconds * rng.lognormal(0, 0.6), 0.25, 12)
        if start < free_at.max() and rng.random() < 0.4:  # "mm-hm"
            length = rng.uniform(0.25, 0.7)
        voice, speed, length, kind = _choose_sound(rng, person, length)
        sound, spans = _utter(rng, voice, length * speed)
        response = acoustics.room_response(room, direct_db + rng.normal(0, 1))
        gains = colours[who] * (acoustics.muffler(rng) if rng.random() < 0.1 else 1)
        placed = acoustics.transmit_whole(sound, response, gains, speed)
        gain = 10 ** ((level_db + rng.normal(0, 2.5)) / 20)
        acoustics.add(audio, placed * gain, round(start * RATE))
        turns += [
            Turn(start + a / speed, start + b / speed, person.name, person.voice_type, sound=kind)
            for a, b in union(spans, style.longest_pause)
        ]
        free_at[who] = start + len(sound) / speed / RATE


def _choose_sound(
    rng: np.random.Generator, person: Person, seconds: float
) -> tuple[Voice, float, float, Sound]:
    """Return the voice, speed, length and kind of a turn that would last `seconds` if spoken."""
    if person.cries is not None and rng.random() < 0.5:
        if rng.random() < 0.6:
            return person.cries, rng.uniform(0.88, 1.12), 0.6 + 1.4 * seconds, Sound.CRY
        # Crying comes in bouts. A brief sound of a real infant's stands in for a coo or a grunt.
        return person.cries, rng.uniform(0.7, 1.0), rng.uniform(0.1, 0.35), Sound.SPEECH
    manner = str(rng.choice(list(person.voices)))
    seconds *= 2 if manner == "sing" else 1
    return person.voices[manner], person.speed, seconds, Sound.SPEECH


def _place(rng: np.random.Generator, person: Person) -> tuple[float, float]:
    """Return a level and a direct-to-reverberant ratio, which both fall with distance."""
    if person.voice_type is VoiceType.KEY_CHILD:
        return rng.uniform(-3, 3), rng.uniform(12, 28)
    # Adults hold the child, and are then as near as it is.
    if rng.random() < (0.03 if person.voice_type is VoiceType.OTHER_CHILD else 0.35):
        return rng.uniform(-8, 3), rng.uniform(8, 30)
    distance = rng.uniform(0, 1.15)
    return -4 - 14 * distance + rng.normal(0, 2), 9 - 15 * distance + rng.normal(0, 2)


def _utter(
    rng: np.random.Generator, voice: Voice, seconds: float
) -> tuple[np.ndarray, list[tuple[float, float]]]:
    """Cut about `seconds` between two quiet moments; return it and the spans that hold sound."""
    slack = 15
    n_frames = round(seconds * RATE / _HOP) + slack + 6
    # Recordings of infants are not trimmed, and hold much that is not the infant.
    tries, range_db = (3, _INFANT_RANGE_DB) if voice.is_infant else (1, _SOUND_RANGE_DB)
    excerpts = (acoustics.excerpt(rng, voice.samples, n_frames * _HOP) for _ in range(tries))
    frames = max(excerpts, key=np.var).reshape(n_frames, _HOP)
    power = frames.var(1) + 1e-9
    peak = max(power.max(), voice.samples[::37].var(dtype=np.float32))
    first, stop = power[:slack].argmin(), n_frames - slack + power[-slack:].argmin() + 1
    sounding = power[first:stop] > peak * 10 ** (-range_db / 10)
    spans = (runs(sounding) * _HOP / RATE).tolist()
    sound = frames[first:stop].ravel()
    sound[: len(_FADE)] *= _FADE
    sound[-len(_FADE) :] *= _FADE[::-1]
    gain = 1 / np.sqrt(power[first:stop][sounding].mean() if sounding.any() else peak)
    return sound * np.float32(gain), spans
