"""Stage 10 of a neural regime: people, their voice types and names, and overlapping turns."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural.agglomeration import Clusters, SpeakerSettings, sum_by
from daylong.algorithms.neural.evidence import as_points
from daylong.algorithms.neural.people import Enrolled, Heard, identify
from daylong.algorithms.neural.refinement import (
    make_turns,
    score_people,
    type_coverage,
    within_types,
)
from daylong.algorithms.neural.speakers import Listener
from daylong.algorithms.neural.voice_types import type_features, type_probabilities
from daylong.filenames import TYPES_RTTM
from daylong.formats.annotations.details import details_text, split_electronic
from daylong.formats.annotations.rttm import read_rttm, rttm_text
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.pieces import (
    LABELLED,
    NETWORK,
    load_labelled,
    load_type_correction,
    read_families,
)
from daylong.formats.kaldi.turns import DETAILS, RTTM
from daylong.formats.models.parts import require_part
from daylong.formats.models.voices import read_voices
from daylong.runner import Jobs, atomic, group_blocks, stage
from daylong.turns import Turn

_BLOCK_PIECES = 5000


class _Recording(NamedTuple):
    name: str
    file: Path
    first: int  # row in that file
    size: int  # pieces
    exact: bool  # The number of speakers was given.
    typed: list[Turn] | None  # another system's turns, whose types are kept


@stage(10, since="0.2.0", labels=9, data=0)
def refine_turns(
    labels: Path,
    data: Path,
    model: Path,
    out: Path,
    settings: SpeakerSettings,
    jobs: Jobs,
    voices: Path | None = None,
    remembered: Path | None = None,
    words_per_syllable: float | None = None,
) -> None:
    """Write the turns. The recordings of a family, in clips.csv of `data`, share their labels."""
    index = json.loads(require_part(labels, LABELLED, 9).read_bytes())
    recordings, family_of = DataDir.read(data).recordings, read_families(data)
    typed = read_rttm(data / TYPES_RTTM) if (data / TYPES_RTTM).exists() else None
    families, folder = defaultdict(list), labels.resolve()
    for name, (file, first, size) in index.items():
        exact = settings.known_count and bool(recordings[name].num_speakers)
        given = None if typed is None else typed.get(name, [])
        key = (family_of[name], "") if name in family_of else ("", name)
        families[key].append(_Recording(name, folder / file, first, size, exact, given))
    blocks, sizes = group_blocks(
        families.values(), lambda family: sum(own.size for own in family), _BLOCK_PIECES
    )
    task = partial(_refiner, model, voices, (labels / NETWORK).read_text(), settings)
    parts = jobs.map(task, blocks, out, "turns", weights=sizes, suffix=".rttm")
    with atomic(out / RTTM, "wb") as rttm, atomic(out / DETAILS, "wb") as details:
        details.write(details_text({}).encode())
        for part in parts:
            rttm.write(part.read_bytes())
            details.write(part.with_suffix(".csv").read_bytes())


def _refiner(
    model: Path, voices: Path | None, network: str, settings: SpeakerSettings
) -> Callable[[list[list[_Recording]], Path], None]:
    enrolled = read_voices(voices, network, settings) if voices else []
    correction = load_type_correction(model)

    def write(families: list[list[_Recording]], path: Path) -> None:
        found = (pair for own in families for pair in _turns(own, enrolled, correction, settings))
        with path.open("wb") as rttm, path.with_suffix(".csv").open("wb") as details:
            for name, turns in found:
                rttm.write(rttm_text({name: split_electronic(turns)[0]}).encode())
                details.write(details_text({name: turns}).partition("\n")[2].encode())

    return write


def _turns(
    family: list[_Recording],
    enrolled: list[Enrolled],
    correction: np.ndarray | None,
    settings: SpeakerSettings,
) -> Iterator[tuple[str, list[Turn]]]:
    """Read each recording twice, so that only one recording's vectors are held at a time."""
    found = [_speakers(recording, enrolled, correction, settings) for recording in family]
    people = identify([summary for summary, _ in found], enrolled, settings)
    for recording, (_, labels), rows in zip(family, found, people.rows, strict=True):
        heard, _ = load_labelled(recording.file, recording.first, recording.size)
        listener = Listener(heard, settings)
        labels, scores = score_people(listener, people, rows[labels], recording.exact)
        if recording.typed is None:
            yield recording.name, make_turns(heard, people, labels, scores)
        else:
            yield recording.name, within_types(heard, people, scores, recording.typed)


def _speakers(
    recording: _Recording,
    enrolled: list[Enrolled],
    correction: np.ndarray | None,
    settings: SpeakerSettings,
) -> tuple[Heard, np.ndarray]:
    """Return a summary of the recording's speakers, and the speaker of each piece."""
    heard, labels = load_labelled(recording.file, recording.first, recording.size)
    if enrolled and not recording.exact:
        known = Clusters.joined(voice.cluster for voice in enrolled)
        labels = Listener(heard, settings).regroup(labels, known)
    if recording.typed is None:
        types = type_probabilities(type_features(heard), correction)
    else:
        types = type_coverage(heard, recording.typed)
    type_seconds = sum_by(labels, heard.solo_seconds[:, None] * types)
    return Heard(as_points(heard, settings).merged(labels), type_seconds, recording.exact), labels
