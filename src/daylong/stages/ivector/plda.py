"""Stage 7: whitening and PLDA, and the model directory that gathers everything trained."""

import logging
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from daylong.algorithms.ivector.plda import (
    PldaSettings,
    Whitening,
    fit_whitening,
    plda_em,
    speaker_statistics,
)
from daylong.errors import InputError
from daylong.formats.kaldi.datadir import DataDir, Segment
from daylong.formats.kaldi.scores import check_dimensions, load_vectors, read_windows
from daylong.formats.models.directory import Kind, read_model, write_model
from daylong.formats.models.parts import PLDA, copy_part, require_part, save_parts
from daylong.formats.settings import to_table
from daylong.runner import provenance, stage

_BATCH_WINDOWS = 10_000

log = logging.getLogger(__name__)


@stage(7, vectors=6, dev=6)
def train_plda(vectors: Path, out: Path, settings: PldaSettings, dev: Path | None = None) -> None:
    """Write plda.npz. `dev` holds the in-domain vectors that `whitening = "dev"` asks for."""
    if settings.whitening == "dev" and dev is None:
        raise InputError('plda.whitening is "dev"; name a development set in roles.dev, or --dev')
    data = read_windows(vectors, 6, "vectors.scp")
    whitening = _whitening(dev if dev and settings.whitening == "dev" else vectors)
    dim, speakers = len(whitening.centre), _number_speakers(data, vectors)

    def batches() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for windows, batch in _batches(data):
            check_dimensions(batch, dim)
            yield whitening.apply(batch), np.array([speakers[w.speaker] for w in windows])

    if len(data.segments) - len(speakers) < dim:
        raise InputError(
            f"{len(data.segments)} examples of {len(speakers)} speakers are too few for a PLDA of"
            f" {dim} dimensions; add speakers with several segments, or use shorter vectors",
            vectors,
        )
    passes = plda_em(speaker_statistics(batches(), len(speakers), dim))
    for number, (plda, objective) in enumerate(islice(passes, settings.iterations), 1):  # noqa: B007
        log.info("PLDA pass %d: log-likelihood %.4f a vector", number, objective)
    save_parts(out / PLDA, whitening, plda)


@stage(7, extractor=5, plda=7)
def export_model(
    extractor: Path, plda: Path, out: Path, fixed: Mapping[str, Any], defaults: Mapping[str, Any]
) -> None:
    """Gather the trained parts, and the settings tables to run them with, in one directory."""
    for name, table in read_model(extractor).fixed.items():
        if name not in fixed or to_table(fixed[name]) != table:
            raise InputError(f"trained with another [{name}]; pass its --config", extractor)
    parts = [*extractor.glob("*.npz"), *extractor.glob("*.onnx"), require_part(plda, PLDA, 7)]
    for part in parts:
        copy_part(part, out / part.name)
    write_model(out, Kind.IVECTOR, fixed, defaults, {"stages": provenance(plda)})


def _whitening(directory: Path) -> Whitening:
    data = read_windows(directory, 6, "vectors.scp")
    if not data.segments or len(data.segments) < 2 * load_vectors(data, data.segments[:1]).size:
        raise InputError(
            f"{len(data.segments)} windows are too few to whiten on, which takes two a dimension;"
            " add speech, or use shorter vectors",
            directory,
        )
    return fit_whitening(batch for _, batch in _batches(data))


def _number_speakers(data: DataDir, directory: Path) -> dict[str, int]:
    speakers = sorted({window.speaker for window in data.segments})
    if len(speakers) < 2:
        raise InputError("a PLDA needs two speakers or more; check utt2spk", directory)
    return {speaker: number for number, speaker in enumerate(speakers)}


def _batches(data: DataDir) -> Iterator[tuple[list[Segment], np.ndarray]]:
    windows = sorted(data.segments)
    for first in range(0, len(windows), _BATCH_WINDOWS):
        batch = windows[first : first + _BATCH_WINDOWS]
        yield batch, load_vectors(data, batch)
