"""Decide, tick by tick, whether anyone is speaking."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from daylong.algorithms.neural.segmentation import WINDOW_SECONDS
from daylong.algorithms.signal.vad import runs

_FLOOR_TICKS, _SMOOTHING_TICKS = 1000, 11
_SHORTEST_SPEECH, _SHORTEST_PAUSE = 12, 8  # ticks


@dataclass(frozen=True)
class SpeechSettings:
    reference: bool = False  # take the regions from the union of the reference's turns
    detector: Literal["segmentation", "activity", "energy"] = "segmentation"  # see diarizing.md
    threshold: float = 0.5  # probability above which a moment is speech
    energy_margin: float = 4.0  # decibels above the noise floor, for the energy detector
    source: str = "onnx-community/pyannote-segmentation-3.0"  # a hub name or a folder
    file: str = "onnx/model_quantized.onnx"  # the segmentation model within `source`
    sha256: str = "93a3eb106923c9b76a7d8af07ac337dd24c2d0dcd20f1b6c55f21133e944d658"  # of `file`
    shift: float = 10.0  # most seconds between the segmentation model's windows

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise ValueError("threshold must be between 0 and 1")
        if not 0.5 <= self.shift <= WINDOW_SECONDS:
            raise ValueError("shift must be between 0.5 and 10 seconds")


def energy_speech(filterbanks: np.ndarray, margin_db: float) -> np.ndarray:
    """Return the ticks whose bands are, on average, well above their floor of the last seconds."""
    energies = np.exp(filterbanks[:, 4:68]).reshape(len(filterbanks), 8, -1).sum(2)
    bands = 10 * np.log10(energies + 1e3)
    parts = np.array_split(bands, max(1, len(bands) // _FLOOR_TICKS))
    above = np.concatenate([part - np.percentile(part, 30, axis=0) for part in parts])
    window = np.ones(_SMOOTHING_TICKS) / _SMOOTHING_TICKS
    smooth = np.convolve(above.clip(0, 15).mean(1), window)[_SMOOTHING_TICKS // 2 :]
    return smooth[: len(bands)] > margin_db


def tidy(flags: np.ndarray) -> np.ndarray:
    """Close the briefest pauses, then drop the briefest sounds."""
    flags = flags.copy()
    for value, shortest in ((False, _SHORTEST_PAUSE), (True, _SHORTEST_SPEECH)):
        for first, stop in runs(flags == value):
            if stop - first < shortest and first > 0 and stop < len(flags):
                flags[first:stop] = not value
    return flags
