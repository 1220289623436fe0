"""The directories of a neural regime: pieces of speech, with their cues and vectors."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from daylong.algorithms.neural.context import Home
from daylong.algorithms.neural.evidence import Pieces
from daylong.algorithms.neural.pieces import N_CUES, SYLLABLES
from daylong.algorithms.neural.speakers import Clustered
from daylong.errors import InputError
from daylong.filenames import CLIPS_CSV
from daylong.formats.kaldi.archive import load_arrays
from daylong.formats.kaldi.datadir import DataDir, Segment
from daylong.formats.kaldi.electronic import read_electronic, write_electronic
from daylong.formats.kaldi.scores import load_vectors
from daylong.formats.models.directory import append_array
from daylong.formats.models.directory import load_arrays as load_model_arrays
from daylong.formats.tables import Row, read_table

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


def read_families(data: Path) -> dict[str, str]:
    """Return the family of each recording whose data directory names one."""
    return {row["recording"]: row["family"] for row in _clips(data) if row.has("family")}


def read_homes(data: Path) -> dict[str, Home]:
    """Return what a data directory says of each recording's child and household."""
    homes = {}
    for row in _clips(data):
        age, mother, father, siblings = (_number(row, column) for column in Home._fields)
        homes[row["recording"]] = Home(age, mother, father, siblings)
    return homes


def _number(row: Row, column: str) -> float | None:
    """A recipe's clips.csv is the lab's own, in which `mother` may as well hold a name."""
    return float(row[column]) if re.fullmatch(r"\d{1,3}(\.\d+)?", row[column]) else None


def _clips(data: Path) -> list[Row]:
    return read_table(data / CLIPS_CSV, ["recording"]) if (data / CLIPS_CSV).exists() else []
