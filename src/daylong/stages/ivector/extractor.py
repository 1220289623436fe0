"""Stage 5: the T-matrix of the i-vector extractor.

Each shard is aligned once. Its posteriors wait in scratch, and every EM pass reads them back.
"""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from daylong.algorithms.ivector import tmatrix
from daylong.algorithms.ivector.gmm import Aligner, Gmm, add_scatters
from daylong.algorithms.ivector.ivectors import Extractor, SpanStatistics, span_statistics
from daylong.algorithms.ivector.tmatrix import IvectorSettings, Residuals, TmatrixStatistics
from daylong.algorithms.signal.frames import FrameSettings
from daylong.errors import InputError
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.features import read_features, training_shards, voiced_batches
from daylong.formats.models.directory import Kind, append_array, write_model
from daylong.formats.models.parts import (
    EXTRACTOR,
    UBM,
    copy_part,
    load_part,
    require_part,
    save_parts,
    sum_parts,
    trained_with,
)
from daylong.runner import Jobs, Pass, iterate, stage

_POSTERIORS = ".posteriors"

log = logging.getLogger(__name__)


@stage(5, data=3, ubm=4)
def train_extractor(
    data: Path, ubm: Path, out: Path, settings: IvectorSettings, jobs: Jobs
) -> None:
    """Write extractor.npz, with a copy of the UBM that aligns frames for it."""
    ubm_file, frames = require_part(ubm, UBM, 4), trained_with(ubm, "frames", FrameSettings)
    gmm, features = load_part(ubm_file, Gmm), read_features(data, "vad.scp")
    _check_size(settings.rank, len(features.segments), gmm, data)
    shards, seconds = training_shards(features)
    task = partial(_aligner, ubm_file, frames, settings.min_posterior)
    aligned = jobs.map(task, shards, out, "align", weights=seconds, suffix=".npz")
    residuals = tmatrix.lend_frames(sum_parts(aligned, Residuals), gmm)
    blocks = [(s, path.with_suffix(_POSTERIORS)) for s, path in zip(shards, aligned, strict=True)]

    def start(path: Path) -> None:
        rng = np.random.default_rng(settings.seed)
        save_parts(path, tmatrix.initialise(gmm.means, residuals, settings.rank, rng))

    def improve(step: Pass) -> None:
        task = partial(_accumulator, step.before, frames)
        parts = jobs.map(task, blocks, out, step.name, weights=seconds, suffix=".npz")
        statistics = sum_parts(parts, TmatrixStatistics)
        _check_size(settings.rank, int(statistics.utterances), gmm, data)
        with np.load(step.before) as model:
            baseline = model["baseline"]
        objective = tmatrix.objective(statistics, baseline, residuals)
        log.info("T-matrix pass %d: log-likelihood %.4f a frame", step.number, objective)
        save_parts(step.after, tmatrix.update(gmm.means, residuals, statistics))

    copy_part(iterate(out, "em", settings.iterations, start, improve), out / EXTRACTOR)
    copy_part(ubm_file, out / UBM)
    write_model(out, Kind.IVECTOR, {"frames": frames, "ivector": settings}, {}, {})


def _check_size(rank: int, n_utterances: int, gmm: Gmm, data: Path) -> None:
    if rank > gmm.means.size:
        raise InputError(
            f"the UBM's means hold {gmm.means.size} values; lower ivector.rank to that"
        )
    if rank > n_utterances:
        raise InputError(
            f"{n_utterances} voiced utterances are too few for i-vectors of {rank} dimensions;"
            " add speech, cut it into more segments, or lower ivector.rank",
            data,
        )


def _aligner(
    ubm_file: Path, settings: FrameSettings, min_posterior: float
) -> Callable[[DataDir, Path], None]:
    aligner = Aligner(load_part(ubm_file, Gmm), min_posterior)
    n_components, dim = aligner.gmm.means.shape

    def align(shard: DataDir, path: Path) -> None:
        counts, scatters = np.zeros(n_components), np.zeros((n_components, dim, dim), np.float32)
        with path.with_suffix(_POSTERIORS).open("wb") as stream:
            for frames, _ in voiced_batches(shard, settings, dim):
                posteriors, _ = aligner.align(frames)
                counts += posteriors.sum(axis=0)
                add_scatters(scatters, frames, posteriors, aligner.gmm.means)
                append_array(stream, posteriors.data)
                append_array(stream, posteriors.indices.astype(np.int32))
                append_array(stream, posteriors.indptr.astype(np.int32))
        save_parts(path, Residuals(counts, scatters))

    return align


def _accumulator(
    model: Path, settings: FrameSettings
) -> Callable[[tuple[DataDir, Path], Path], None]:
    extractor = load_part(model, Extractor)
    n_components, dim = extractor.centres.shape

    def batches(shard: DataDir, alignment: Path) -> Iterator[SpanStatistics]:
        with alignment.open("rb") as stream:
            for frames, spans in voiced_batches(shard, settings, dim):
                layout = tuple(np.load(stream) for _ in range(3))
                posteriors = csr_array(layout, (len(frames), n_components))
                yield from span_statistics(frames, posteriors, spans, extractor.centres)

    def accumulate(block: tuple[DataDir, Path], path: Path) -> None:
        save_parts(path, tmatrix.accumulate(extractor, batches(*block)))

    return accumulate
