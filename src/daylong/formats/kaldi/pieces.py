"""The directories of a neural regime: pieces of speech, with their cues and vectors."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from daylong.algorithms.neural.clustering import Clustered
from daylong.algorithms.neural.evidence import Pieces
from daylong.algorithms.neural.pieces import N_CUES, SYLLABLES
from daylong.errors import InputError
from daylong.formats.kaldi.archive import load_arrays
from daylong.formats.kaldi.datadir import DataDir, Segment
from daylong.formats.kaldi.scores import load_vectors
from daylong.formats.models.directory import append_array
from daylong.formats.models.directory import load_arrays as load_model_arrays

CUES, VECTORS = "cues.scp", "vectors.scp"
NETWORK = "network.sha256"  # of the network that made the vectors
LABELLED = "labelled.json"  # for each recording with speech: its file, offset and number of pieces
TYPE_CORRECTION = "voice_types.npz"

_UNKNOWN_CUES = np.where(np.arange(N_CUES) == SYLLABLES, np.nan, 0)


def read_pieces(directory: Path) -> DataDir:
    """Read pieces with their cues and vectors, from a directory of stage 6."""
    for name in (CUES, VECTORS, NETWORK):
        if not (directory / name).exists():
            remedy = "name the directory of a neural regime's stage 6"
            raise InputError(f"no {name} is there; {remedy}", directory)
    return DataDir.read(directory, CUES, VECTORS)


def load_pieces(data: DataDir, segments: Sequence[Segment]) -> Pieces:
    """Return one or more pieces of one recording."""
    cues = list(load_arrays(data.tables[CUES][segment.utterance] for segment in segments))
    spans = np.array([(segment.start, segment.end) for segment in segments])
    missing = np.tile(_UNKNOWN_CUES[len(cues[0]) :], (len(cues), 1))  # Version 0.1 stored fewer.
    return Pieces(spans, np.hstack([cues, missing]), load_vectors(data, segments))


def save_clustered(path: Path, recordings: Iterable[Clustered]) -> list[int]:
    """Store recordings end to end; return the offset from which each can be read alone."""
    offsets = []
    with path.open("wb") as stream:
        for speech, *rest in recordings:
            offsets.append(stream.tell())
            for array in (*speech, *rest):
                append_array(stream, array)
    return offsets


def load_clustered(path: Path, offset: int) -> Clustered:
    with path.open("rb") as stream:
        stream.seek(offset)
        speech = Pieces(*(np.load(stream) for _ in Pieces._fields))
        return Clustered(speech, *(np.load(stream) for _ in Clustered._fields[1:]))


def load_type_correction(model: Path) -> np.ndarray | None:
    path = model / TYPE_CORRECTION
    return load_model_arrays(path).get("correction") if path.exists() else None
