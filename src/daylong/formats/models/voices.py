"""Enrolled voices: a JSON file with samples of each named person's speech, as vectors."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural import pieces
from daylong.algorithms.neural.agglomeration import SpeakerSettings
from daylong.algorithms.neural.evidence import Pieces
from daylong.algorithms.neural.people import Enrolled
from daylong.errors import InputError
from daylong.turns import VoiceType

FORMAT_VERSION = 1


class Sample(NamedTuple):
    """A piece of speech. Its place is kept so that another network can enrol it again."""

    name: str
    voice_type: VoiceType | None
    audio: str
    start: float
    end: float
    type_shares: list[float]
    vector: list[float]


def voices_text(samples: Iterable[Sample], network: str) -> str:
    rows = ",\n".join(json.dumps(sample._asdict(), ensure_ascii=False) for sample in samples)
    return (
        f'{{"format_version": {FORMAT_VERSION}, "network": "{network}", "samples": [\n{rows}\n]}}\n'
    )


def read_samples(path: Path, network: str) -> list[Sample]:
    """Return the samples, which must come from the network that has this SHA-256."""
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] != FORMAT_VERSION:
            raise InputError("was written by a later daylong; upgrade, or enrol again", path)
        if content["network"] != network:
            raise InputError("was enrolled with another model; use that, or enrol again", path)
        samples = [Sample(**row) for row in content["samples"]]
        if len({(len(s.vector), len(s.type_shares), s.end > s.start) for s in samples}) != 1:
            raise ValueError("its samples are missing or unlike")
        return [s._replace(voice_type=s.voice_type and VoiceType(s.voice_type)) for s in samples]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"not a file of voices ({error}); run daylong enrol", path) from None


def read_voices(path: Path, network: str, settings: SpeakerSettings) -> list[Enrolled]:
    people = defaultdict(list)
    for sample in read_samples(path, network):
        people[sample.name].append(sample)
    return [_enrolled(name, people[name], settings) for name in sorted(people)]


def _enrolled(name: str, samples: list[Sample], settings: SpeakerSettings) -> Enrolled:
    cues = np.zeros((len(samples), pieces.N_CUES))
    cues[:, pieces.TYPES] = [sample.type_shares for sample in samples]
    cues[:, pieces.SPEECH] = 1
    spans = np.array([(sample.start, sample.end) for sample in samples])
    heard = Pieces(spans, cues, np.array([sample.vector for sample in samples]))
    voice_type = next(filter(None, (sample.voice_type for sample in samples)), None)
    return Enrolled.from_pieces(name, voice_type, heard, settings)
