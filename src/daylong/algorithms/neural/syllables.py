"""Count syllables from the sound, in any language, and turn them into words."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

FRAME_TICKS = 2  # The network answers once for every two ticks of 10 ms.
CONTEXT_TICKS = 160  # No answer depends on anything further away than this.
_WINDOW_TICKS = 3000  # A window's layers stay in the processor's cache.


@dataclass(frozen=True)
class WordSettings:
    per_syllable: float = 0.84  # words in a syllable, as in everyday English sentences

    def __post_init__(self) -> None:
        if not 0 < self.per_syllable < math.inf:
            raise ValueError("per_syllable must be above 0")


@dataclass(frozen=True)
class SyllableNetworkSettings:
    steps: int = 4200  # training steps
    width: int = 48  # channels in each layer
    held_out: float = 0.0  # share of speakers kept out of training, for validation
    held_out_languages: tuple[str, ...] = ()  # kept out likewise; codes such as "it"
    language: str = "en"  # of the corpora that have a `text`
    transcriber: str = "openai/whisper-base"  # for the others: a hub name or a folder
    transcribed: int = 1536  # most speakers of such a corpus, with one utterance each

    def __post_init__(self) -> None:
        if min(self.steps, self.width, self.transcribed) < 1 or not 0 <= self.held_out < 1:
            raise ValueError("steps, width and transcribed must be at least 1, held_out below 1")


def syllables_per_tick(
    network: Callable[[np.ndarray], np.ndarray], filterbanks: np.ndarray
) -> np.ndarray:
    """Return the expected syllables, (n,), in each tick of log mel energies, (n, 80).

    Their sum over a turn is its count. The network does not know who is speaking.
    """
    frames = [np.zeros(0, np.float32)]
    for first in range(0, len(filterbanks), _WINDOW_TICKS):
        margin = min(first, CONTEXT_TICKS)
        window = filterbanks[first - margin : first + _WINDOW_TICKS + CONTEXT_TICKS]
        answers = network(window[None])[0]
        frames.append(answers[margin // FRAME_TICKS :][: _WINDOW_TICKS // FRAME_TICKS])
    return np.concatenate(frames).repeat(FRAME_TICKS)[: len(filterbanks)] / FRAME_TICKS
