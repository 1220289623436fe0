"""Enrolled voices: a JSON file with samples of each named person's speech, as vectors."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from daylong.errors import InputError
from daylong.turns import VoiceType

FORMAT_VERSION = 2


class Sample(NamedTuple):
    """A piece of speech. Its place is kept so that it can be withdrawn, or enrolled again."""

    name: str
    voice_type: VoiceType | None
    start: float
    end: float
    type_shares: list[float]
    vector: list[float]
    family: str = ""  # empty for a person who may be in any recording
    recording: str = ""
    audio: str = ""
    channel: int | None = None


class VoiceFile(NamedTuple):
    network: str  # the SHA-256 of the network that made the vectors
    samples: list[Sample]
    origins: dict[str, Any]  # what is known of the samples' recordings; see `recordings.enrolled`


def voices_text(
    samples: Iterable[Sample], network: str, origins: Mapping[str, Any] | None = None
) -> str:
    head = {"format_version": FORMAT_VERSION, "network": network, "origins": origins or {}}
    rows = ",\n".join(json.dumps(sample._asdict()) for sample in samples)
    return f'{json.dumps(head)[:-1]}, "samples": [\n{rows}\n]}}\n'


def read_voice_file(path: Path) -> VoiceFile:
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] not in (1, FORMAT_VERSION):
            raise InputError("was written by a later daylong; upgrade, or enrol again", path)
        samples = [Sample(**row) for row in content["samples"]]
        sizes = {(len(sample.vector), len(sample.type_shares)) for sample in samples}
        if len(sizes) > 1 or any(sample.end <= sample.start for sample in samples):
            raise ValueError("its samples are unlike")
        samples = [s._replace(voice_type=s.voice_type and VoiceType(s.voice_type)) for s in samples]
        return VoiceFile(content["network"], samples, content.get("origins", {}))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"not a file of voices ({error}); run daylong enrol", path) from None


def read_samples(path: Path, network: str) -> list[Sample]:
    """Return the samples, which must come from the network that has this SHA-256."""
    voices = read_voice_file(path)
    if voices.network != network:
        raise InputError("was enrolled with another model; use that, or enrol again", path)
    return voices.samples
