"""Run the original model over the annotated clips, and keep each one's frames in a file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daylong.adapt.material import Material
from daylong.algorithms.adaptation.folds import by_clip
from daylong.algorithms.adaptation.grafting import Layers, split
from daylong.algorithms.adaptation.hearing import Hearing
from daylong.algorithms.adaptation.parts import known_targets
from daylong.algorithms.neural.activity import TICKS
from daylong.algorithms.neural.detection import second_opinion
from daylong.algorithms.neural.pieces import log_odds
from daylong.algorithms.neural.speech import SpeechSettings
from daylong.algorithms.signal.features import FbankSettings, log_mel
from daylong.diarize.route import System
from daylong.formats.kaldi.datadir import Recording
from daylong.formats.models.directory import append_array, read_model
from daylong.formats.models.networks import ACTIVITY, find_network, open_network
from daylong.runner import Jobs
from daylong.turns import Turn, shift


class Excerpt(NamedTuple):
    recording: Recording
    start: float
    end: float
    turns: list[Turn]  # with times from `start`
    has_individuals: bool


def take_frames(material: Material, system: System, out: Path, jobs: Jobs) -> list[Path]:
    """Return a file for each of the material's clips."""
    settings, segmentation = system.config.speech, None
    if settings.detector == "segmentation":
        segmentation = find_network(
            settings.source, settings.file, settings.sha256, settings.revision
        )
    task = partial(_taker, system.model, segmentation, settings)
    seconds = [clip.seconds for clip in material.clips]
    return jobs.map(task, excerpts(material), out, "frames", weights=seconds, suffix=".npy")


def load_frames(path: Path) -> np.ndarray:
    """Return a clip's `Hearing.frames`, of which only what is used is read."""
    return np.load(path, mmap_mode="r")


def open_model(model: Path) -> tuple[Hearing, Layers]:
    """Return how a model's activity network hears, and its upper layers."""
    outputs = read_model(model).outputs
    lower, upper = split((model / ACTIVITY).read_bytes(), outputs)
    return Hearing(open_network(model / ACTIVITY), open_network(lower), outputs), upper


def excerpts(material: Material) -> list[Excerpt]:
    named = set(filter(material.has_individuals, material.turns))
    turns = (
        own
        for name, spans in material.spans().items()
        for own in by_clip(material.turns[name], spans)
    )
    return [
        Excerpt(material.recordings[name], start, end, shift(own, -start), name in named)
        for (name, start, end), own in zip(material.clips, turns, strict=True)
    ]


def _taker(
    model: Path, segmentation: Path | None, settings: SpeechSettings
) -> Callable[[Excerpt, Path], None]:
    hearing, _ = open_model(model)
    voter = open_network(segmentation) if segmentation else None

    def write(excerpt: Excerpt, path: Path) -> None:
        with excerpt.recording.open() as audio:
            samples = audio.read(excerpt.start, excerpt.end)
        filterbanks = log_mel(samples, FbankSettings())
        n_frames = len(filterbanks) // TICKS
        frames = hearing.frames(filterbanks)[:n_frames]
        frames["targets"] = known_targets(excerpt.turns, n_frames, excerpt.has_individuals)
        if voter:
            opinion = second_opinion(voter, samples, frames["logits"].repeat(TICKS, 0), settings)
            theirs = log_odds(np.column_stack([opinion.speech, opinion.overlap]))
            middles = TICKS * np.arange(n_frames) + TICKS // 2
            frames["votes"] = np.where(opinion.asked[:, None], theirs, np.nan)[middles]
        with path.open("wb") as file:
            append_array(file, frames)

    return write
