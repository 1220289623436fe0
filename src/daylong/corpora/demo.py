"""The demo corpus: synthetic voices, made on the spot. It says nothing about real accuracy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from daylong.algorithms.simulation.synthesis import converse, random_voice, room_noise, speak
from daylong.config import Corpus
from daylong.corpora.contents import Contents, save_audio
from daylong.formats.kaldi.datadir import new_segment
from daylong.turns import VoiceType

_TRAINING_VOICES = (
    (VoiceType.WOMAN, "f", "30"),
    (VoiceType.MAN, "m", "30"),
    (VoiceType.OTHER_CHILD, "", "7"),
    (VoiceType.KEY_CHILD, "", "2"),
)
_HOUSEHOLD = {
    "CHI": VoiceType.KEY_CHILD,
    "FA1": VoiceType.WOMAN,
    "FA2": VoiceType.WOMAN,
    "MA1": VoiceType.MAN,
    "UC1": VoiceType.OTHER_CHILD,
}
_PARTS = ("train", "dev", "test")
_UTTERANCE_SECONDS = 3.0


@dataclass(frozen=True)
class Options:
    part: Literal["train", "dev", "test"] = "train"  # no two parts share a voice
    speakers: int = 100  # of the training part
    utterances: int = 4  # for each of them
    families: int = 6  # of the other parts
    clips: int = 6  # for each family
    seconds: float = 20.0  # of each clip
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.speakers, self.utterances, self.families, self.clips, self.seconds) < 1:
            raise ValueError("the demo's sizes start at 1; raise the smallest")


def prepare(corpus: Corpus, out: Path, options: Options) -> Contents:
    rng = np.random.default_rng([_PARTS.index(options.part), abs(options.seed)])
    prefix = f"synthetic{options.seed or ''}_{options.part}"
    contents = Contents()
    if options.part == "train":
        for index in range(options.speakers):
            _add_speaker(contents, rng, f"{prefix}{index:03d}", out, options)
    else:
        for index in range(options.families):
            _add_family(contents, rng, f"{prefix}{index}", out, options)
    return contents


def _add_speaker(
    contents: Contents, rng: np.random.Generator, name: str, out: Path, options: Options
) -> None:
    voice_type, sex, age = _TRAINING_VOICES[len(contents.speakers) % len(_TRAINING_VOICES)]
    voice, length = random_voice(rng, voice_type), _UTTERANCE_SECONDS
    utterances = [
        speak(rng, voice, length) * rng.uniform(0.7, 1.4) + room_noise(rng, length)
        for _ in range(options.utterances)
    ]
    contents.add_recording(name, save_audio(out, name, utterances))
    contents.data.segments += (
        new_segment(name, index * length, (index + 1) * length) for index in range(len(utterances))
    )
    contents.describe(name, sex, age)


def _add_family(
    contents: Contents, rng: np.random.Generator, family: str, out: Path, options: Options
) -> None:
    """Add clips from two visits, so that age is not wholly a matter of family."""
    voices = {f"{family}_{code}": random_voice(rng, kind) for code, kind in _HOUSEHOLD.items()}
    age_months = rng.integers(2, 30)
    for index in range(options.clips):
        name, is_selected = f"{family}_clip{index}", index % 2 == 1
        present = rng.permutation(list(voices))[: rng.choice([1, 2, 2, 3, 3, 3, 4, 4])]
        samples, turns = converse(
            rng,
            {speaker: voices[speaker] for speaker in present},
            options.seconds,
            turn_seconds=rng.uniform(1.2, 2.6),
            pause_seconds=0.3 if is_selected else 0.8,
        )
        contents.add_recording(name, save_audio(out, name, [samples]))
        contents.turns[name] = turns
        contents.clips[name] = {
            "family": family,
            "age_months": str(age_months + 6 * (2 * index // options.clips)),
            "sampling": "selected" if is_selected else "random",
        }
