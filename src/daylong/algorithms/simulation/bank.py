"""The training speech from which examples for the networks are drawn."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from daylong.algorithms.simulation import acoustics
from daylong.algorithms.simulation.acoustics import at_level
from daylong.turns import VoiceType

NATURAL = "natural"  # the manner of a voice as its corpus has it

_ROOMS = 2000
_CHILD_WEIGHT = 3.0  # Children are rare in corpora and common in homes.
# Adults recorded like the children are preferred, or a corpus's accent would pass for youth.
_PEER_WEIGHT = 5.0


@dataclass(frozen=True)
class NetworkSettings:
    steps: int = 0  # training steps; with none, the regime does without this network
    width: int = 32  # channels in the first layer; the others grow in proportion
    held_out: float = 0.0  # share of speakers kept out of training, for validation

    def __post_init__(self) -> None:
        if self.steps < 0 or self.width < 2 or not 0 <= self.held_out < 1:
            raise ValueError("steps must be at least 0, width at least 2, and held_out below 1")


@dataclass(frozen=True)
class ActivitySettings(NetworkSettings):
    personas: int = 2600  # most vocoded people; there are never more than steps
    start: str = ""  # a model, or "packaged", whose network is trained further; it must be as wide
    rate: float = 1.0  # multiplies the learning rates
    seed: int = 0  # the number of the first step, which decides its scenes

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.personas, self.seed) < 0 or self.rate <= 0:
            raise ValueError("personas and seed must be at least 0, and rate above 0")


def is_held_out(speaker: str, share: float) -> bool:
    """Choose by name, so that a speaker's side does not change with the other corpora."""
    return zlib.crc32(speaker.encode()) < share * 2**32


class Voice(NamedTuple):
    """All of one speaker's speech, end to end, at 16 kHz."""

    name: str
    samples: np.ndarray
    voice_type: VoiceType | None = None  # Any child is OTHER_CHILD: nobody here wears a recorder.
    is_infant: bool = False
    corpus: str = ""
    age: int | None = None  # a child's, in years


class SoundBank:
    """Voices, with the noises and rooms in which they may be heard.

    Noises and rooms are simulated where no recorded ones are given.
    """

    def __init__(
        self,
        voices: Sequence[Voice],
        noises: Sequence[np.ndarray] = (),
        responses: Sequence[np.ndarray] = (),
    ) -> None:
        rng = np.random.default_rng(0)
        self.voices = voices
        # Only the activity network's training fills the next three.
        self.music: list[list[np.ndarray]] = []  # for each corpus
        self.loudspeakers: list[np.ndarray] = []  # impulse responses
        # For each part in `personas.PARTS`, people as their voice in each manner.
        self.personas: dict[str, list[dict[str, Voice]]] = {}
        self.steady_noises = acoustics.steady_noises(rng, 40)
        self.noises = list(noises) or self.steady_noises
        self.room_tails = np.array(
            [acoustics.measured_tail(response) for response in responses]
            or [acoustics.room_tail(rng) for _ in range(min(_ROOMS, 10 * len(voices)))]
        )
        self.microphones = acoustics.equalisers(rng, _ROOMS, spread_db=3.5)
        # The root keeps a few talkative speakers from crowding out the many brief ones.
        self.weights = np.sqrt([len(voice.samples) for voice in voices])
        self.weights[[_is_talking_child(voice) for voice in voices]] *= _CHILD_WEIGHT
        self.weights /= self.weights.sum()
        # Corpora of cries lack treble, and a narrow band must not pass for a baby.
        self.infants = [
            voice._replace(samples=acoustics.with_treble(rng, voice.samples))
            for voice in voices
            if voice.is_infant
        ]
        with_children = {voice.corpus for voice in voices if _is_talking_child(voice)}
        is_peer = [voice.corpus in with_children for voice in voices]
        self._cast_weights = self.weights**2 * np.where(is_peer, _PEER_WEIGHT, 1)
        self._types = np.array(["" if v.is_infant else v.voice_type or "" for v in voices])

    def add_simulated_rooms(self) -> None:
        """Give half the scenes a simulated room, since a network would learn a few by heart."""
        rng = np.random.default_rng(1)
        measured = np.resize(self.room_tails, (_ROOMS // 4, self.room_tails.shape[1]))
        self.room_tails = np.array([*measured, *(acoustics.room_tail(rng) for _ in measured)])

    def excerpts(self, rng: np.random.Generator, voices: np.ndarray, n_samples: int) -> np.ndarray:
        return np.array([acoustics.excerpt(rng, self.voices[v].samples, n_samples) for v in voices])

    def pick(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return rng.choice(len(self.voices), count, p=self.weights)

    def pick_type(
        self,
        rng: np.random.Generator,
        voice_type: VoiceType,
        unlike: Sequence[Voice] = (),
        evenly: bool = False,
    ) -> Voice:
        """Return a talking voice of a type: a new one, unless the corpora hold too few.

        Those with more speech are likelier, but much less so if drawn `evenly`.
        """
        candidates = np.flatnonzero(self._types == voice_type)
        weights = (self.weights if evenly else self._cast_weights)[candidates]
        size = min(len(unlike) + 1, len(candidates))
        drawn = rng.choice(candidates, size, replace=False, p=weights / weights.sum()).tolist()
        taken = {voice.name for voice in unlike}
        return min((self.voices[index] for index in drawn), key=lambda voice: voice.name in taken)

    def in_rooms(self, rng: np.random.Generator, signals: np.ndarray, n_samples: int) -> np.ndarray:
        """Give each signal its own room, distance and microphone, and unit level."""
        count = len(signals)
        direct_db = np.where(rng.random(count) < 0.25, 30, rng.uniform(-7, 16, count))
        responses = acoustics.room_response(rng.choice(self.room_tails, count), direct_db)
        microphones = rng.choice(self.microphones, count)
        return at_level(acoustics.transmit(signals, responses, microphones, n_samples), 0)

    def disturb(self, rng: np.random.Generator, signals: np.ndarray) -> np.ndarray:
        """Add hiss to signals of unit level; to most, noise too, and to some, other talkers."""
        for signal in signals:
            n_samples = len(signal)
            sources = [(self.steady_noises, rng.uniform(12, 45))]
            if rng.random() < 0.6:
                sources.append((self.noises, rng.uniform(2, 25)))
            if rng.random() < 0.2:
                talkers = rng.integers(len(self.voices), size=rng.integers(1, 4))
                sources += [([self.voices[t].samples], rng.uniform(10, 25)) for t in talkers]
            for sounds, snr in sources:
                signal += acoustics.background(rng, sounds, n_samples) * 10 ** (-snr / 20)
        return signals


def _is_talking_child(voice: Voice) -> bool:
    return voice.voice_type is VoiceType.OTHER_CHILD and not voice.is_infant
