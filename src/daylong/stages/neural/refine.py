"""Stage 10 of a neural regime: people, their voice types and names, and overlapping turns."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural import pieces
from daylong.algorithms.neural.agglomeration import Clusters, SpeakerSettings, sum_by
from daylong.algorithms.neural.evidence import Pieces, as_points
from daylong.algorithms.neural.people import Enrolled, Heard, identify
from daylong.algorithms.neural.refinement import (
    make_turns,
    score_people,
    type_coverage,
    within_types,
)
from daylong.algorithms.neural.sounds import finish_turns
from daylong.algorithms.neural.speakers import Listener
from daylong.algorithms.neural.voice_types import type_features, type_probabilities
from daylong.filenames import TYPES_RTTM
from daylong.formats.annotations.details import details_text, split_electronic
from daylong.formats.annotations.rttm import read_rttm, rttm_text
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.electronic import read_electronic
from daylong.formats.kaldi.pieces import (
    LABELLED,
    NETWORK,
    load_labelled,
    load_type_correction,
    read_families,
)
from daylong.formats.kaldi.turns import DETAILS, PEOPLE, RTTM
from daylong.formats.models.directory import read_model
from daylong.formats.models.parts import require_part
from daylong.formats.models.voices import Sample, read_samples, voices_text
from daylong.runner import Jobs, atomic, group_blocks, stage, write_text
from daylong.turns import Turn

_BLOCK_PIECES = 5000


class _Recording(NamedTuple):
    name: str
    family: str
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
        families[key].append(
            _Recording(name, family_of.get(name, name), folder / file, first, size, exact, given)
        )
    blocks, sizes = group_blocks(
        families.values(), lambda family: sum(own.size for own in family), _BLOCK_PIECES
    )
    network = (labels / NETWORK).read_text()
    task = partial(_refiner, model, voices, remembered, network, settings, words_per_syllable)
    parts = jobs.map(task, blocks, out, "turns", weights=sizes, suffix=".rttm")
    with atomic(out / RTTM, "wb") as rttm, atomic(out / DETAILS, "wb") as details:
        details.write(details_text(read_electronic(labels)).encode())
        for part in parts:
            rttm.write(part.read_bytes())
            details.write(part.with_suffix(".csv").read_bytes())
    samples = (s for part in parts for s in read_samples(part.with_suffix(".json"), network))
    write_text(out / PEOPLE, voices_text(samples, network))


def _refiner(
    model: Path,
    voices: Path | None,
    remembered: Path | None,
    network: str,
    settings: SpeakerSettings,
    words_per_syllable: float | None,
) -> Callable[[list[list[_Recording]], Path], None]:
    known = [s for file in (voices, remembered) if file for s in read_samples(file, network)]
    correction, knows_cries = load_type_correction(model), "cry" in read_model(model).outputs

    def write(families: list[list[_Recording]], path: Path) -> None:
        samples: list[Sample] = []
        with path.open("wb") as rttm, path.with_suffix(".csv").open("wb") as details:
            for family in families:
                own = [s for s in known if s.family in ("", family[0].family)]
                enrolled = [
                    _enrolled(name, own, settings) for name in sorted({s.name for s in own})
                ]
                for recording, heard, parts in _turns(family, enrolled, correction, settings):
                    turns = finish_turns(parts, heard, knows_cries, words_per_syllable)
                    rttm.write(rttm_text({recording.name: split_electronic(turns)[0]}).encode())
                    details.write(details_text({recording.name: turns}).partition("\n")[2].encode())
                    samples += _samples(recording, heard, parts[: len(heard.spans)])
        path.with_suffix(".json").write_text(voices_text(samples, network))

    return write


def _samples(recording: _Recording, heard: Pieces, parts: list[Turn]) -> Iterator[Sample]:
    taken: Counter[str] = Counter()
    shares = heard.type_shares.round(4)
    for i in np.argsort(-heard.solo_seconds) if recording.typed is None else ():
        taken[parts[i].speaker] += 1
        if taken[parts[i].speaker] <= 30:
            values = shares[i].tolist(), heard.vectors[i].round(4).tolist()
            yield Sample(*parts[i][2:4], *parts[i][:2], *values, recording.family, recording.name)


def _enrolled(name: str, samples: list[Sample], settings: SpeakerSettings) -> Enrolled:
    samples = [sample for sample in samples if sample.name == name]
    cues = np.zeros((len(samples), pieces.N_CUES))
    cues[:, pieces.TYPES] = [sample.type_shares for sample in samples]
    cues[:, pieces.SPEECH] = 1
    spans = np.array([(sample.start, sample.end) for sample in samples])
    heard = Pieces(spans, cues, np.array([sample.vector for sample in samples]))
    voice_type = next(filter(None, (sample.voice_type for sample in samples)), None)
    return Enrolled.from_pieces(name, voice_type, heard, settings)


def _turns(
    family: list[_Recording],
    enrolled: list[Enrolled],
    correction: np.ndarray | None,
    settings: SpeakerSettings,
) -> Iterator[tuple[_Recording, Pieces, list[Turn]]]:
    """Read each recording twice, so that only one recording's vectors are held at a time."""
    found = [_speakers(recording, enrolled, correction, settings) for recording in family]
    people = identify([summary for summary, _ in found], enrolled, settings)
    for recording, (_, labels), rows in zip(family, found, people.rows, strict=True):
        heard, _ = load_labelled(recording.file, recording.first, recording.size)
        listener = Listener(heard, settings)
        labels, scores = score_people(listener, people, rows[labels], recording.exact)
        if recording.typed is None:
            yield recording, heard, make_turns(heard, people, labels, scores)
        else:
            yield recording, heard, within_types(heard, people, scores, recording.typed)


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
