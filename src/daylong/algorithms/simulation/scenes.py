"""Simulated homes and conversations, with their true turns, made from single-speaker corpora."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from daylong.algorithms.signal import RATE
from daylong.algorithms.signal.vad import runs
from daylong.algorithms.simulation import acoustics
from daylong.algorithms.simulation.acoustics import at_level
from daylong.algorithms.simulation.bank import SoundBank, Voice
from daylong.turns import Turn, VoiceType, aclew_name, union

_HOP = 160
_SOUND_RANGE_DB = 28  # Frames this far below a turn's peak are silence.
_FADE = np.linspace(0, 1, 80, dtype=np.float32)


class Person(NamedTuple):
    name: str
    voice_type: VoiceType
    voice: Voice
    speed: float
    cries: Voice | None = None


class Style(NamedTuple):
    """How people take turns."""

    turn_seconds: float  # median
    gap_seconds: float  # mean
    interruptions: float  # share of speaker changes that overlap
    longest_pause: float = 0.3  # A longer one splits a turn. Meetings are labelled more loosely.


def cast(rng: np.random.Generator, bank: SoundBank, types: Sequence[VoiceType]) -> list[Person]:
    """Find a voice for each type. Speeding a voice up makes it younger."""
    people: list[Person] = []
    for number, voice_type in enumerate(types):
        source, speed, cries = voice_type, rng.uniform(0.93, 1.07), None
        if voice_type in (VoiceType.KEY_CHILD, VoiceType.OTHER_CHILD):
            wearer = voice_type is VoiceType.KEY_CHILD
            source = VoiceType.OTHER_CHILD
            if wearer or rng.random() < 0.3:
                speed = rng.triangular(0.95, 1.2, 1.45)
            if rng.random() < (0.2 if wearer else 0.08):
                source, speed = VoiceType.WOMAN, rng.uniform(1.25, 1.5)
            if bank.infants and rng.random() < (0.4 if wearer else 0.04):
                cries = bank.infants[rng.integers(len(bank.infants))]
        voice = bank.pick_type(rng, source, unlike=[person.voice for person in people])
        name = aclew_name(voice_type, types[: number + 1].count(voice_type))
        people.append(Person(name, voice_type, voice, speed, cries))
    return people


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
        start = free_at.max() + 0.05 + rng.exponential(style.gap_seconds * rng.choice([0.25, 1.75]))
        if turns and free_at[who] < free_at.max() and rng.random() < style.interruptions:
            start = max(free_at[who] + 0.2, rng.uniform(turns[-1].start, free_at.max()))
        if start >= seconds:
            return audio, [t._replace(end=min(t.end, seconds)) for t in turns if t.start < seconds]
        person, (level_db, direct_db) = people[who], places[who]
        length = np.clip(style.turn_seconds * rng.lognormal(0, 0.6), 0.25, 12)
        if start < free_at.max() and rng.random() < 0.4:  # "mm-hm"
            length = rng.uniform(0.25, 0.7)
        crying = person.cries is not None and rng.random() < 0.4
        voice, speed = (person.cries, rng.uniform(0.85, 1.1)) if crying else person[2:4]
        sound, spans = _utter(rng, voice, length * speed)  # type: ignore[arg-type]
        response = acoustics.room_response(room, direct_db + rng.normal(0, 1))
        heard = acoustics.transmit_whole(sound, response, colours[who], speed)
        _add(audio, heard * 10 ** ((level_db + rng.normal(0, 2.5)) / 20), round(start * RATE))
        turns += [
            Turn(start + a / speed, start + b / speed, person.name, person.voice_type)
            for a, b in union(spans, style.longest_pause)
        ]
        free_at[who] = start + len(sound) / speed / RATE


def _place(rng: np.random.Generator, person: Person) -> tuple[float, float]:
    """Return a level and a direct-to-reverberant ratio, which both fall with distance."""
    if person.voice_type is VoiceType.KEY_CHILD:
        return rng.uniform(-3, 3), rng.uniform(12, 28)
    if rng.random() < (0.03 if person.voice_type is VoiceType.OTHER_CHILD else 0.25):
        return rng.uniform(-8, 2), rng.uniform(8, 28)
    distance = rng.random()
    return -4 - 14 * distance + rng.normal(0, 2), 9 - 15 * distance + rng.normal(0, 2)


def _utter(
    rng: np.random.Generator, voice: Voice, seconds: float
) -> tuple[np.ndarray, list[tuple[float, float]]]:
    """Cut about `seconds` between two quiet moments; return it and the spans that hold sound."""
    slack = 15
    n_frames = round(seconds * RATE / _HOP) + slack + 6
    frames = acoustics.excerpt(rng, voice.samples, n_frames * _HOP).reshape(n_frames, _HOP)
    power = frames.var(1) + 1e-9
    peak = max(power.max(), voice.samples[::37].var(dtype=np.float32))
    first, stop = power[:slack].argmin(), n_frames - slack + power[-slack:].argmin() + 1
    sounding = power[first:stop] > peak * 10 ** (-_SOUND_RANGE_DB / 10)
    spans = (runs(sounding) * _HOP / RATE).tolist()
    sound = frames[first:stop].ravel()
    sound[: len(_FADE)] *= _FADE
    sound[-len(_FADE) :] *= _FADE[::-1]
    gain = 1 / np.sqrt(power[first:stop][sounding].mean() if sounding.any() else peak)
    return sound * np.float32(gain), spans


def surroundings(rng: np.random.Generator, bank: SoundBank, seconds: float) -> np.ndarray:
    """Return steady noise under a succession of sounds, about unit level, that nobody speaks."""
    n_samples = round(seconds * RATE)
    audio = acoustics.background(rng, bank.steady_noises, n_samples)
    audio *= 10 ** (-rng.uniform(0, 22) / 20)
    start = int(rng.integers(RATE))
    while start < n_samples:
        kind = (_recorded, _clatter, _notes, None)[rng.choice(4, p=[0.62, 0.12, 0.08, 0.18])]
        if kind is not None:
            sound = kind(rng, bank)
            heard = bank.in_rooms(rng, sound[None], round(len(sound) / rng.choice([0.8, 1, 1.25])))
            _add(audio, at_level(heard[0], rng.normal(0, 4)), start)
        start += int(rng.integers(2 * RATE, 5 * RATE))
    return audio


def _recorded(rng: np.random.Generator, bank: SoundBank) -> np.ndarray:
    return acoustics.background(rng, bank.noises, 4 * RATE)


def _clatter(rng: np.random.Generator, bank: SoundBank) -> np.ndarray:
    """Return knocks and rustles, as of toys, pots and the child's own clothes."""
    envelope = np.zeros(2 * RATE, np.float32)
    for start in rng.integers(len(envelope), size=rng.integers(1, 8)):
        decay = np.exp(-np.arange(RATE // 2) / (RATE * 10 ** rng.uniform(-2.5, -0.8)))
        _add(envelope, decay * rng.random(), start)
    return envelope * acoustics.background(rng, bank.steady_noises, len(envelope))


def _notes(rng: np.random.Generator, _bank: SoundBank) -> np.ndarray:
    """Return a few harmonic tones, level or gliding, as of a toy, a tune or a pet."""
    times = np.arange(RATE // 2, dtype=np.float32) / RATE
    harmonics = np.arange(1, 7)[:, None]
    timbre, decay = rng.random(len(harmonics)) ** 2, np.exp(-times * rng.uniform(0, 10))
    pitches = 110 * 2 ** rng.uniform(0, 3.5, 4)
    glide = rng.integers(2) * np.interp(times, [0, 0.1, 0.3, 0.5], rng.normal(0, 0.2, 4))
    phase = (2 * np.pi * np.cumsum(np.exp(glide)) / RATE).astype(np.float32)
    tones = [timbre @ np.sin((f * harmonics).astype(np.float32) * phase) for f in pitches]
    return (np.array(tones) * decay).ravel().astype(np.float32)


def _add(audio: np.ndarray, sound: np.ndarray, start: int) -> None:
    audio[start : start + len(sound)] += sound[: max(len(audio) - start, 0)]
