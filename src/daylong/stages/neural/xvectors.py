"""Stage 6 of a neural regime: an x-vector for each piece of speech."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from daylong.algorithms.neural.xvectors import EmbeddingSettings, embed
from daylong.formats.kaldi.archive import write_archive
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.pieces import CUES, NETWORK, VECTORS, pass_on_electronic
from daylong.formats.kaldi.splitting import read_segments, utterance_blocks
from daylong.formats.models.networks import (
    XVECTOR,
    NetworkError,
    checksum,
    find_network,
    open_network,
)
from daylong.runner import Jobs, final_path, stage, write_text


def extract_xvectors(
    speech: Path, model: Path, out: Path, settings: EmbeddingSettings, jobs: Jobs
) -> None:
    """Write the pieces again, with vectors.scp from the model's network or the one named."""
    network = xvector_network(model, settings)
    pathless = replace(settings, source=settings.source and network.name)  # as records are
    _extract_xvectors(speech, network, out, pathless, jobs)


def xvector_network(model: Path, settings: EmbeddingSettings) -> Path:
    if settings.source:
        return find_network(settings.source, settings.file, settings.sha256)
    return model / XVECTOR


@stage(6, speech=2, network=5)
def _extract_xvectors(
    speech: Path, network: Path, out: Path, settings: EmbeddingSettings, jobs: Jobs
) -> None:
    data = DataDir.read(speech, *([CUES] if (speech / CUES).exists() else []))
    blocks, seconds = utterance_blocks(DataDir(data.recordings, data.segments))
    task = partial(_extractor, network, settings)
    data.tables[VECTORS] = {}
    for part in jobs.map(task, blocks, out, "xvectors", weights=seconds, suffix=".json", keep=True):
        data.tables[VECTORS] |= json.loads(part.read_bytes())
    write_text(out / NETWORK, checksum(network))
    pass_on_electronic(speech, out)
    data.write(out)


def _extractor(path: Path, settings: EmbeddingSettings) -> Callable[[DataDir, Path], None]:
    network = open_network(path)
    try:
        sizes = {embed(network, np.ones(n, np.float32), settings).size for n in (8000, 16000)}
    except Exception:  # ONNX Runtime's errors share no other base.
        sizes = set()
    if len(sizes) != 1:
        shape = f"(batch, any frames, {settings.filterbanks().num_mel_bins})"
        raise NetworkError(f"does not turn filterbanks {shape} into a vector; name another", path)

    def write(block: DataDir, part: Path) -> None:
        vectors = (
            (s.utterance, embed(network, audio, settings)) for s, audio in read_segments(block)
        )
        ark = part.with_suffix(".ark")
        part.write_text(json.dumps(write_archive(ark, vectors, final_path(ark))), "utf-8")

    return write
