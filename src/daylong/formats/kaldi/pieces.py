"""The directories of a neural regime: pieces of speech, with their cues and vectors."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from daylong.algorithms.neural.evidence import Pieces
from daylong.algorithms.neural.pieces import N_CUES, SYLLABLES
from daylong.errors import InputError
from daylong.filenames import CLIPS_CSV
from daylong.formats.kaldi.archive import load_arrays
from daylong.formats.kaldi.datadir import DataDir, Segment
from daylong.formats.kaldi.electronic import read_electronic, write_electronic
from daylong.formats.kaldi.scores import load_vectors
from daylong.formats.models.directory import append_array
from daylong.formats.models.directory import load_arrays as load_model_arrays
from daylong.formats.tables import read_table

CUES, VECTORS = "cues.scp", "vectors.scp"
NETWORK = "network.sha256"  # of the network that made the vectors
LABELLED = "labelled.json"  # for each recording with speech: its file, first row and size
TYPE_CORRECTION = "voice_types.npz"

_UNKNOWN_CUES = np.where(np.arange(N_CUES) == SYLLABLES, np.nan, 0)


def read_pieces(directory: Path) -> DataDir:
    """Read pieces with their cues and vectors, from a directory of stage 6."""
    for name in (CUES, VECTORS, NETWORK):
        if not (directory / name).exists():
            remedy = "name the directory of a neural regime's stage 6"
            raise InputError(f"no {name} is there; {remedy}", directory)
    return DataDir.read(directory, CUES, VECTORS)


def pass_on_electronic(source: Path, out: Path) -> None:
    """Carry the electronic sound that stage 2 found into the next stage's directory."""
    found = read_electronic(source)
    write_electronic(out, {name: [turn[:2] for turn in found[name]] for name in found})


def load_pieces(data: DataDir, segments: Sequence[Segment]) -> Pieces:
    """Return one or more pieces of one recording."""
    cues = list(load_arrays(data.tables[CUES][segment.utterance] for segment in segments))
    spans = np.array([(segment.start, segment.end) for segment in segments])
    missing = np.tile(_UNKNOWN_CUES[len(cues[0]) :], (len(cues), 1))  # Version 0.1 stored fewer.
    return Pieces(spans, np.hstack([cues, missing]), load_vectors(data, segments))


def save_labelled(path: Path, recordings: Iterable[tuple[Pieces, np.ndarray]]) -> None:
    """Store recordings' labels and pieces end to end, so that each can be read without the rest."""
    tables = [np.column_stack([labels, *heard]) for heard, labels in recordings]
    with path.open("wb") as stream:
        append_array(stream, np.concatenate(tables or [np.empty(0)]))


def load_labelled(path: Path, first: int, size: int) -> tuple[Pieces, np.ndarray]:
    table = np.array(np.load(path, mmap_mode="r")[first : first + size])
    labels, *columns = np.hsplit(table, [1, 3, 3 + N_CUES])
    return Pieces(*columns), labels.ravel().astype(int)


def load_type_correction(model: Path) -> np.ndarray | None:
    path = model / TYPE_CORRECTION
    return load_model_arrays(path).get("correction") if path.exists() else None


def read_families(data: Path) -> dict[str, str]:
    """Return the family of each recording whose data directory names one."""
    rows = read_table(data / CLIPS_CSV, ["recording"]) if (data / CLIPS_CSV).exists() else []
    return {row["recording"]: row["family"] for row in rows if row.has("family")}
