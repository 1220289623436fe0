"""Decide, tick by tick, whether anyone is speaking."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from daylong.algorithms.neural.segmentation import TICK, WINDOW_SECONDS
from daylong.algorithms.signal.vad import runs

_FLOOR_TICKS, _SMOOTHING_TICKS = 1000, 11


@dataclass(frozen=True)
class SpeechSettings:
    """From `least_worth` on, these are tuned to a network, and its model carries them."""

    reference: bool = False  # take the regions from the union of the reference's turns
    detector: Literal["segmentation", "activity", "energy"] = "segmentation"  # see diarizing.md
    threshold: float = 0.5  # probability above which a moment is speech
    energy_margin: float = 4.0  # decibels above the noise floor, for the energy detector
    source: str = "onnx-community/pyannote-segmentation-3.0"  # a hub name or a folder
    file: str = "onnx/model_quantized.onnx"  # the segmentation model within `source`
    sha256: str = "93a3eb106923c9b76a7d8af07ac337dd24c2d0dcd20f1b6c55f21133e944d658"  # of `file`
    revision: str = "733a93b6473d019a773298e08cefa686894b1854"  # of `source` on the hub
    shift: float = 10.0  # most seconds between the segmentation model's windows
    # The mean worth that a window needs for that model to be run on it, where an adult's talk is
    # worth 1; 0 skips only silence
    least_worth: float = 0.0
    doubt_worth: float = 2.0  # the worth of a moment that is as likely speech as not
    music_cost: float = 0.3  # taken from the worth of a moment with electronic sound
    speech_share: float = 0.5  # the segmentation model's share of the log odds of speech
    overlap_share: float = 0.7  # its share of the log odds of overlap
    speech_bias: float = -0.2  # added to the log odds of speech
    overlap_bias: float = 0.8  # added to the log odds of overlap
    cry_bias: float = 0.0  # added to the log odds of crying
    electronic_threshold: float = 0.5  # probability above which there is electronic sound
    shortest_speech: float = 0.12  # seconds; briefer sounds are dropped
    shortest_pause: float = 0.08  # seconds; briefer pauses are closed
    shortest_piece: float = 0.2  # seconds, where speech is cut into pieces
    longest_piece: float = 1.6  # seconds
    cut: float = 0.35  # the least sign of a change of speaker or a pause at which speech is cut
    turnover_weight: float = 0.7  # of a change of voice type or local speaker, as such a sign

    def __post_init__(self) -> None:
        if not (0 < self.threshold < 1 and 0 < self.electronic_threshold < 1):
            raise ValueError("threshold and electronic_threshold must be between 0 and 1")
        shares = (self.least_worth, self.speech_share, self.overlap_share)
        if not all(0 <= share <= 1 for share in shares):
            raise ValueError("least_worth, speech_share and overlap_share must be from 0 to 1")
        if not 2 * TICK <= self.shortest_piece <= self.longest_piece / 3:
            raise ValueError("shortest_piece must be from 0.02 s to a third of longest_piece")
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


def steady_runs(flags: np.ndarray, shortest_pause: float, shortest_run: float) -> np.ndarray:
    """Return the first tick and the one past the last, (n, 2), of each run of True.

    Pauses under so many seconds are closed, and then brief runs dropped, except at either end.
    """
    flags = flags.copy()
    for value, shortest in ((False, shortest_pause), (True, shortest_run)):
        for first, stop in runs(flags == value):
            if stop - first < round(shortest / TICK) and first > 0 and stop < len(flags):
                flags[first:stop] = not value
    return runs(flags)
