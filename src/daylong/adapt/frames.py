"""Run the networks over the annotated clips, and keep what a head learns from."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daylong.adapt.material import Material
from daylong.algorithms.adaptation.folds import by_clip
from daylong.algorithms.adaptation.learning import Frames
from daylong.algorithms.adaptation.parts import known_targets
from daylong.algorithms.neural import activity
from daylong.algorithms.neural.detection import second_opinion
from daylong.algorithms.neural.heads import ABSENT, head_inputs
from daylong.algorithms.neural.pieces import log_odds
from daylong.algorithms.neural.segmentation import TICK, activity_frames
from daylong.algorithms.neural.speech import SpeechSettings
from daylong.algorithms.signal.features import FbankSettings, log_mel
from daylong.diarize.route import System
from daylong.formats.kaldi.datadir import Recording
from daylong.formats.models.activity import open_inner
from daylong.formats.models.directory import read_model
from daylong.formats.models.networks import find_network, open_network
from daylong.formats.models.parts import load_part, save_parts
from daylong.runner import Jobs, group_blocks
from daylong.turns import Turn, shift

# This bounds the memory. Neighbouring frames are much alike, so little is lost by skipping some.
MOST_FRAMES = 200_000
TICKS = round(activity.FRAME_SECONDS / TICK)


class Excerpt(NamedTuple):
    recording: Recording
    start: float
    end: float
    turns: list[Turn]  # with times from `start`
    has_individuals: bool
    fold: int

    def samples(self) -> np.ndarray:
        with self.recording.open() as audio:
            return audio.read(self.start, self.end)


def take_frames(material: Material, system: System, out: Path, jobs: Jobs) -> tuple[Frames, float]:
    """Return evenly spaced frames, and the seconds of annotation that each stands for."""
    settings, segmentation = system.config.speech, None
    if settings.detector == "segmentation":
        segmentation = find_network(
            settings.source, settings.file, settings.sha256, settings.revision
        )
    stride = max(material.seconds / activity.FRAME_SECONDS / MOST_FRAMES, 1)
    blocks, seconds = group_blocks(excerpts(material), lambda own: own.end - own.start)
    task = partial(_taker, system.model, segmentation, settings, stride)
    paths = jobs.map(task, blocks, out, "frames", weights=seconds, suffix=".npz")
    return _joined([load_part(path, Frames) for path in paths]), stride * activity.FRAME_SECONDS


def excerpts(material: Material) -> list[Excerpt]:
    named = set(filter(material.has_individuals, material.turns))
    turns = (
        own
        for name, spans in material.spans().items()
        for own in by_clip(material.turns[name], spans)
    )
    return [
        Excerpt(material.recordings[name], start, end, shift(own, -start), name in named, fold)
        for (name, start, end), own, fold in zip(material.clips, turns, material.folds, strict=True)
    ]


def _taker(
    model: Path, segmentation: Path | None, settings: SpeechSettings, stride: float
) -> Callable[[list[Excerpt], Path], None]:
    inner, outputs = open_inner(model), read_model(model).outputs
    voter = open_network(segmentation) if segmentation else None

    def network(filterbanks: np.ndarray) -> np.ndarray:
        features, logits = inner(filterbanks)
        return np.concatenate([logits, head_inputs(features, logits)], -1)

    def take(excerpt: Excerpt) -> Frames:
        samples = excerpt.samples()
        filterbanks = log_mel(samples, FbankSettings())
        n_frames = len(filterbanks) // TICKS
        rows = np.arange(0, n_frames, stride).astype(int)
        own, inputs = np.hsplit(activity_frames(network, filterbanks)[:n_frames], [len(outputs)])
        logits = activity.by_name(own, outputs).astype(np.float32)
        logits[:, ~np.isin(activity.OUTPUTS, outputs)] = ABSENT
        votes = np.full((n_frames, 2), np.nan)
        if voter:
            opinion = second_opinion(voter, samples, logits.repeat(TICKS, 0), settings)
            theirs = log_odds(np.column_stack([opinion.speech, opinion.overlap]))
            ticks = TICKS * np.arange(n_frames) + TICKS // 2
            votes = np.where(opinion.asked[:, None], theirs, np.nan)[ticks]
        targets = known_targets(excerpt.turns, n_frames, excerpt.has_individuals)
        columns = inputs.astype(np.float16), logits, votes, targets, np.full(n_frames, excerpt.fold)
        return Frames(*(column[rows] for column in columns))

    return lambda block, path: save_parts(path, _joined([*map(take, block)]))


def _joined(parts: list[Frames]) -> Frames:
    return Frames(*map(np.concatenate, zip(*parts, strict=True)))
