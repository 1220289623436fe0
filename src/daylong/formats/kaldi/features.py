"""Read a data directory's stored cepstra as model frames, in batches of bounded size."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daylong.algorithms.signal.frames import FrameSettings, model_frames
from daylong.errors import InputError
from daylong.formats.kaldi.archive import load_arrays
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.splitting import utterance_blocks
from daylong.formats.models.directory import read_model
from daylong.runner import provenance

_BATCH_SECONDS = 1200.0
# A shard's accumulators are as large as the model, so shards are long and few.
_SHARD_SECONDS = 2 * 3600.0
_MAX_SHARDS = 32


class Batch(NamedTuple):
    frames: np.ndarray  # (n_frames, dim)
    spans: np.ndarray  # (n_utterances, 2): the frames of each utterance that has any


def read_features(directory: Path, *tables: str) -> DataDir:
    """Read a data directory with `feats.scp` and any further tables of stage 3."""
    for name in ("feats.scp", *tables):
        if not (directory / name).exists():
            raise InputError(f"no {name} is there; run stage 3 first", directory)
    return DataDir.read(directory, "feats.scp", *tables)


def check_same_mfcc(features: Path, model: Path) -> None:
    """Refuse features whose recorded settings are not those behind the model."""
    steps = (*provenance(features), *provenance(model))
    tables = [read_model(model).fixed, *(step["settings"] for step in steps)]
    used = [table["mfcc"] for table in tables if "mfcc" in table]
    if any(table != used[0] for table in used):
        message = f"made with other MFCC settings than {model}; rerun stage 3 with the model's"
        raise InputError(message, features)


def training_shards(data: DataDir) -> tuple[list[DataDir], list[float]]:
    return utterance_blocks(data, _SHARD_SECONDS, _MAX_SHARDS)


def load_table(data: DataDir, name: str) -> Iterator[np.ndarray]:
    """Yield each segment's array from an scp table."""
    return load_arrays(data.tables[name][segment.utterance] for segment in data.segments)


def utterance_frames(data: DataDir, settings: FrameSettings, dim: int = 0) -> Iterator[np.ndarray]:
    """Yield each segment's frames, (n_frames, dim). If no `dim` is given, the first sets it."""
    for segment, cepstra in zip(data.segments, load_table(data, "feats.scp"), strict=True):
        if cepstra.ndim != 2 or not cepstra.size or not np.isfinite(cepstra).all():
            raise InputError(f"{segment.utterance}: its features are empty or NaN; rerun stage 3")
        frames = model_frames(cepstra, settings)
        if frames.shape[1] != (dim := dim or frames.shape[1]):
            raise InputError(
                f"{segment.utterance}: its frames have {frames.shape[1]} values, not {dim};"
                " rerun stage 3 with the MFCC settings of the model's other data"
            )
        yield frames


def utterance_voicing(data: DataDir) -> Iterator[np.ndarray]:
    """Yield which of each segment's frames are voiced."""
    return (decisions > 0 for decisions in load_table(data, "vad.scp"))


def voiced_frames(data: DataDir, settings: FrameSettings, dim: int = 0) -> Iterator[np.ndarray]:
    """Yield each segment's voiced frames."""
    arrays = zip(utterance_frames(data, settings, dim), utterance_voicing(data), strict=True)
    for segment, (frames, voiced) in zip(data.segments, arrays, strict=True):
        if voiced.shape != frames.shape[:1]:
            raise InputError(f"{segment.utterance}: vad.scp does not fit feats.scp; rerun stage 3")
        yield frames[voiced]


def voiced_batches(data: DataDir, settings: FrameSettings, dim: int) -> Iterator[Batch]:
    for part in utterance_blocks(data, _BATCH_SECONDS)[0]:
        if utterances := [frames for frames in voiced_frames(part, settings, dim) if len(frames)]:
            bounds = np.cumsum([0, *map(len, utterances)])
            yield Batch(np.concatenate(utterances), np.column_stack([bounds[:-1], bounds[1:]]))
