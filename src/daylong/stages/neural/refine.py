"""Stage 10 of a neural regime: people, their voice types and names, and their turns."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from daylong.algorithms.neural.context import Home
from daylong.algorithms.neural.family import Family, Spoken, Told
from daylong.algorithms.neural.speaker_settings import SpeakerSettings
from daylong.algorithms.neural.turn_details import finish_turns, with_electronic
from daylong.filenames import TYPES_RTTM
from daylong.formats.annotations.details import details_text, split_electronic
from daylong.formats.annotations.rttm import read_rttm, rttm_text
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.electronic import read_electronic
from daylong.formats.kaldi.homes import read_families, read_homes
from daylong.formats.kaldi.pieces import LABELLED, NETWORK, load_clustered, load_type_correction
from daylong.formats.kaldi.turns import DETAILS, PEOPLE, RTTM
from daylong.formats.models.directory import read_model
from daylong.formats.models.known import as_known, as_samples
from daylong.formats.models.parts import require_part
from daylong.formats.models.voices import Sample, read_samples, voices_text
from daylong.runner import Jobs, atomic, group_blocks, stage, write_text
from daylong.turns import Span

_BLOCK_PIECES = 5000


class _Recording(NamedTuple):
    name: str
    family: str  # its own name, if it has none
    file: Path  # stage 9's arrays, which start at `offset` in it
    offset: int
    size: int  # its number of pieces
    told: Told
    electronic: list[Span]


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
    """Write the turns. The recordings of a family, in clips.csv of `data`, share their labels.

    `voices` holds enrolled people, and `remembered` the samples that earlier runs left in
    people.json. Both apply family by family.
    """
    index = json.loads(require_part(labels, LABELLED, 9).read_bytes())
    recordings, family_of = DataDir.read(data).recordings, read_families(data)
    typed = read_rttm(data / TYPES_RTTM) if (data / TYPES_RTTM).exists() else None
    homes, electronic, families = read_homes(data), read_electronic(labels), defaultdict(list)
    for name, (file, offset, size) in index.items():
        count = recordings[name].num_speakers if settings.known_count else None
        told = Told(homes.get(name, Home()), count, None if typed is None else typed.get(name, []))
        sounds = [turn[:2] for turn in electronic.pop(name, [])]
        family = family_of.get(name, name)
        recording = _Recording(name, family, labels.resolve() / file, offset, size, told, sounds)
        families[family, name in family_of].append(recording)
    blocks, sizes = group_blocks(
        families.values(), lambda family: sum(rec.size for rec in family), _BLOCK_PIECES
    )
    network = (labels / NETWORK).read_text()
    task = partial(_refiner, model, voices, remembered, network, settings, words_per_syllable)
    parts = jobs.map(task, blocks, out, "turns", weights=sizes, suffix=".rttm")
    with atomic(out / RTTM, "wb") as rttm, atomic(out / DETAILS, "wb") as details:
        details.write(details_text(electronic).encode())  # of recordings in which nobody speaks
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
    enrolled, earlier = (_by_family(file, network) for file in (voices, remembered))
    correction, knows_cries = load_type_correction(model), "cry" in read_model(model).outputs

    def diarize(recordings: list[_Recording]) -> Iterator[tuple[_Recording, Spoken]]:
        name = recordings[0].family
        named = as_known(enrolled[name] + enrolled[""])
        labelled = as_known(s for s in earlier[name] if not named or not named.replaces(s.name))
        found = Family(settings, correction, named, labelled).diarize(
            lambda number: load_clustered(recordings[number].file, recordings[number].offset),
            [rec.told for rec in recordings],
        )
        return zip(recordings, found, strict=True)

    def write(families: list[list[_Recording]], path: Path) -> None:
        samples: list[Sample] = []
        with path.open("wb") as rttm, path.with_suffix(".csv").open("wb") as details:
            for recording, spoken in (pair for family in families for pair in diarize(family)):
                turns = finish_turns(spoken.parts, spoken.speech, knows_cries, words_per_syllable)
                turns = with_electronic(turns, recording.electronic)
                rttm.write(rttm_text({recording.name: split_electronic(turns)[0]}).encode())
                details.write(details_text({recording.name: turns}).partition("\n")[2].encode())
                samples += as_samples(
                    spoken.speech, spoken.samples, recording.family, recording.name
                )
        path.with_suffix(".json").write_text(voices_text(samples, network), "utf-8")

    return write


def _by_family(file: Path | None, network: str) -> dict[str, list[Sample]]:
    families = defaultdict(list)
    for sample in read_samples(file, network) if file else ():
        families[sample.family].append(sample)
    return families
