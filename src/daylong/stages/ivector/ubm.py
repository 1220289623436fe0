"""Stage 4: the universal background model."""

import logging
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from daylong.algorithms.ivector import ubm
from daylong.algorithms.ivector.gmm import Gmm
from daylong.algorithms.ivector.ubm import UbmSettings, UbmStatistics
from daylong.algorithms.signal.frames import FrameSettings
from daylong.errors import InputError
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.features import (
    read_features,
    training_shards,
    voiced_batches,
    voiced_frames,
)
from daylong.formats.models.directory import Kind, write_model
from daylong.formats.models.parts import UBM, load_part, save_parts, sum_parts
from daylong.runner import Jobs, Pass, iterate, stage

_FRAMES_A_SECOND = 100  # roughly, to plan the sample
_LEAST_SHARE = 0.05  # of an utterance's frames in the sample, so that a vast corpus is not all read

log = logging.getLogger(__name__)


@stage(4, data=3)
def train_ubm(
    data: Path, out: Path, frames: FrameSettings, settings: UbmSettings, jobs: Jobs
) -> None:
    """Write ubm.npz, trained on the voiced frames of a data directory."""
    features = read_features(data, "vad.scp")
    shards, seconds = training_shards(features)

    def start(path: Path) -> None:
        (grown,) = jobs.map(partial(_grower, frames, settings), [data], out, "grow", suffix=".npz")
        shutil.copyfile(grown, path)

    def improve(step: Pass) -> None:
        full = step.number > settings.iterations
        task = partial(_accumulator, step.before, frames, settings.subsample, full)
        parts = jobs.map(task, shards, out, step.name, weights=seconds, suffix=".npz")
        statistics = sum_parts(parts, UbmStatistics)
        objective = statistics.log_likelihood / statistics.counts.sum()
        log.info("UBM pass %d: log-likelihood %.4f a frame", step.number, objective)
        save_parts(step.after, ubm.update(load_part(step.before, Gmm), statistics))

    passes = settings.iterations * (2 if settings.covariance == "full" else 1)
    save_parts(out / UBM, load_part(iterate(out, "em", passes, start, improve), Gmm))
    write_model(out, Kind.IVECTOR, {"frames": frames}, {}, {})


def _grower(frames: FrameSettings, settings: UbmSettings) -> Callable[[Path, Path], None]:
    def grow(data: Path, path: Path) -> None:
        rng = np.random.default_rng(settings.seed)
        sample = _sample(read_features(data, "vad.scp"), frames, settings.sample_frames, rng)
        if len(sample) < ubm.MIN_OCCUPANCY * settings.components:
            raise InputError(
                f"{len(sample)} voiced frames are too few for {settings.components} components,"
                f" which need {ubm.MIN_OCCUPANCY} each; add speech, or lower ubm.components",
                data,
            )
        save_parts(path, ubm.grow(sample, settings.components, rng))

    return grow


def _sample(
    data: DataDir, settings: FrameSettings, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Return up to `size` voiced frames: a share of each of some random utterances."""
    segments = sorted(data.segments)
    seconds = sum(segment.duration for segment in segments)
    share = max(_LEAST_SHARE, 3 * size / max(1, seconds * _FRAMES_A_SECOND))
    shuffled = data.subset(segments[index] for index in rng.permutation(len(segments)))
    drawn, count = [], 0
    for frames in voiced_frames(shuffled, settings):
        drawn.append(frames[rng.random(len(frames)) < share][: size - count])
        if (count := count + len(drawn[-1])) == size:
            break
    return np.concatenate(drawn) if drawn else np.zeros(0)


def _accumulator(
    model: Path, settings: FrameSettings, subsample: int, full: bool
) -> Callable[[DataDir, Path], None]:
    aligner = ubm.training_aligner(load_part(model, Gmm))

    def accumulate(shard: DataDir, path: Path) -> None:
        batches = voiced_batches(shard, settings, aligner.gmm.means.shape[1])
        thinned = (np.ascontiguousarray(batch.frames[::subsample]) for batch in batches)
        save_parts(path, ubm.accumulate(aligner, thinned, full))

    return accumulate
