"""What stage 0 knows of a corpus, whatever its layout was."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from daylong.algorithms.signal import RATE
from daylong.errors import InputError
from daylong.formats.audio.wav import write_wav
from daylong.formats.kaldi.datadir import DataDir, Recording, Segment
from daylong.formats.text import to_id
from daylong.runner import atomic
from daylong.turns import Span, Turn

OVERSHOOT = 0.5  # seconds past the end of the audio that are put down to rounding, as in Kaldi


@dataclass
class Contents:
    """If there are `turns`, the utterances are made from them, and `data` need have none."""

    data: DataDir = field(default_factory=DataDir)
    turns: dict[str, list[Turn]] = field(default_factory=dict)
    stretches: dict[str, list[Span]] = field(default_factory=dict)  # annotated; all, if unlisted
    excluded: dict[str, list[Span]] = field(default_factory=dict)
    clips: dict[str, dict[str, str]] = field(default_factory=dict)  # columns by recording
    speakers: dict[str, dict[str, str]] = field(default_factory=dict)  # columns by speaker
    overshoot: float = OVERSHOOT

    def add_recording(self, name: str, path: Path, channel: int | None = None) -> str:
        """Return the new recording's id."""
        name = to_id(name)
        if name in self.data.recordings:
            other = self.data.recordings[name].audio
            raise InputError(f"would be called {name}, as {other} is; keep one of them", path)
        self.data.recordings[name] = Recording(str(path), channel=channel)
        return name

    def add_utterance(
        self, speaker: str, name: str, path: Path, channel: int | None = None
    ) -> None:
        """Add a whole file of one speaker's. Its id starts with the speaker, as Kaldi needs."""
        name = self.add_recording(f"{speaker}-{name}", path, channel)
        self.data.segments.append(Segment(name, name, 0.0, math.inf, to_id(speaker)))

    def add_sound(self, name: str, path: Path, channel: int | None = None) -> None:
        """Add a whole file that is its own speaker."""
        name = self.add_recording(name, path, channel)
        self.data.segments.append(Segment(name, name, 0.0, math.inf, name))

    def describe(self, speaker: str, sex: str = "", age: str = "") -> None:
        """Note a speaker's sex, as any word that starts with f or m, and age in years."""
        letter = sex[:1].lower()
        self.speakers[to_id(speaker)] = {"sex": letter if letter in "fm" else "", "age": age}


def save_audio(out: Path, name: str, chunks: Iterable[np.ndarray]) -> Path:
    """Write audio that belongs to the data directory `out`, and return its path."""
    path = out / "audio" / f"{name}.wav"
    with atomic(path, "wb") as stream:
        write_wav(stream, chunks, RATE)
    return path
