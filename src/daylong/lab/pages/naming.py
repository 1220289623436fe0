"""The page on which a family's voices are named by ear.

The samples are cut out here and held in the page, so it can play nothing else.
"""

import base64
import hashlib
import io
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from daylong.errors import InputError
from daylong.formats.annotations.speaker_names import declared_type
from daylong.formats.audio.reader import AudioReader
from daylong.formats.outputs import check_outputs, write_outputs
from daylong.formats.pages import render
from daylong.formats.text import some
from daylong.lab import names
from daylong.lab.days import Labelled
from daylong.lab.exchanges import Voice
from daylong.lab.pages.looks import TYPE_NAMES, colours, file_stems, length
from daylong.recordings import register
from daylong.runner.progress import progress
from daylong.turns import ELECTRONIC_SPEAKER, Sound, VoiceType

_MARKS = 12  # for each voice in each recording
_SAMPLES = 5  # of a voice's marks, to be heard
_LONGEST_MARK = 5.0
_LOUDEST, _MOST_GAIN = 0.7, 10
# Each key, the name that it gives, and who that is.
_KEYS = [
    ("C", "KCHI", "key child"),
    ("M", "MOT", "mother"),
    ("F", "FAT", "father"),
    ("S", "SIS", "sister"),
    ("B", "BRO", "brother"),
    ("G", "GRM", "grandmother"),
    ("P", "GRF", "grandfather"),
    ("E", ELECTRONIC_SPEAKER, "electronic"),
]

log = logging.getLogger(__name__)


class _Candidate(NamedTuple):
    recording: str
    start: float
    end: float
    clarity: float


@dataclass
class _Voice:
    label: str
    voice_type: VoiceType | None
    where: str  # its recordings, if the family's others use the label for someone else
    colour: str
    speech_s: float
    marks: list[_Candidate]
    known: names.Identity | None
    samples: dict[int, str] = field(default_factory=dict)  # audio, by the index of its mark


def write_naming_pages(
    recordings: Sequence[Labelled], source: Path, out: Path, earlier: Path | None
) -> list[Path]:
    """Write a page for each family, filled in with the `earlier` names that still fit."""
    if not any(map(_has_audio, recordings)):
        raise InputError("the recordings' audio was not found; give its folder with --audio")
    if missing := [rec.name for rec in recordings if not _has_audio(rec)]:
        log.warning("No audio was found, so there are no samples of %s", some(missing))
    marks, families = names.read_marks(earlier) if earlier else {}, _families(recordings)
    paths = [out / f"{stem}.html" for stem in file_stems(list(families))]
    check_outputs(paths)
    with progress("Making pages", len(paths)) as advance:
        for path, (title, family) in zip(paths, families.items(), strict=True):
            write_outputs({path: _page(title, family, marks, source, path.stem + names.SUFFIX)})
            register(source, {path: [rec.name for rec in family]})
            advance(1)
    return paths


def _families(recordings: Iterable[Labelled]) -> dict[str, list[Labelled]]:
    """Return the recordings of each page, by its title. One with no family has its own."""
    families = defaultdict(list)
    for recording in recordings:
        families[recording.family or recording.name].append(recording)
    if silent := [title for title, own in families.items() if not any(one.turns for one in own)]:
        log.warning("Nobody speaks, so there is no page for %s", some(silent))
    return {title: recordings for title, recordings in families.items() if title not in silent}


def _page(
    title: str,
    recordings: list[Labelled],
    marks: dict[str, list[names.Mark]],
    source: Path,
    file_name: str,
) -> str:
    groups = names.label_groups(recordings)
    voices = [
        voice
        for group in groups
        for voice in _voices(group, names.identify_labels(group, marks)[0], len(groups) > 1)
    ]
    voices.sort(key=lambda voice: -voice.speech_s)
    # Work is stored in the browser under this key, so it is never laid over other voices.
    key = hashlib.sha256(ascii(voices).encode()).hexdigest()
    _add_samples(voices, filter(_has_audio, recordings))
    return render(
        "lab/pages/naming.html",
        title=f"Voices of {title}",
        voices=voices,
        keys=_KEYS,
        type_names=TYPE_NAMES,
        length=length,
        home={
            "head": {
                "format_version": names.FORMAT_VERSION,
                "family": recordings[0].family,
                "turns": str(source.resolve()),
            },
            "key": key,
            "file_name": file_name,
            "electronic": ELECTRONIC_SPEAKER,
            "keys": {key.lower(): name for key, name, _ in _KEYS},
            "declared": {name: declared_type(name) for _, name, _ in _KEYS},
            "voices": [
                asdict(voice) | {"marks": [mark[:3] for mark in voice.marks]} for voice in voices
            ],
        },
    )


def _voices(
    group: list[Labelled], known: dict[str, names.Identity], is_one_of_several: bool
) -> Iterator[_Voice]:
    speech: dict[Voice, float] = defaultdict(float)
    marks: dict[str, list[_Candidate]] = defaultdict(list)
    for recording in group:
        for turn in recording.turns:
            speech[turn.speaker, turn.voice_type] += turn.end - turn.start
        for label, candidates in _candidates(recording).items():
            marks[label] += _best_spread(candidates, _MARKS)
    where = some([rec.name for rec in group], limit=2) if is_one_of_several else ""
    for (label, voice_type), colour in colours(speech).items():
        if own_marks := marks.pop(label, None):
            seconds = round(sum(s for voice, s in speech.items() if voice[0] == label), 1)
            yield _Voice(label, voice_type, where, colour, seconds, own_marks, known.get(label))


def _candidates(recording: Labelled) -> dict[str, list[_Candidate]]:
    """Rate each turn. The clearest are long, sure, speech, and heard with nothing else."""
    sounds = sorted([*recording.turns, *recording.electronic], key=lambda turn: turn.start)
    found, busy_until = defaultdict(list), 0.0
    for turn, following in zip(sounds, [*sounds[1:], None], strict=False):
        start, end = turn.start, min(turn.end, turn.start + _LONGEST_MARK)
        is_alone = start > busy_until - 0.001 and not (following and following.start < end - 0.001)
        busy_until = max(busy_until, turn.end)
        if turn.sound is not Sound.ELECTRONIC and end - start >= 0.01:
            clarity = (end - start) * (0.5 + (turn.confidence or 0)) * (1 if is_alone else 0.01)
            clarity *= 1 if turn.sound in (None, Sound.SPEECH) else 0.2
            found[turn.speaker].append(_Candidate(recording.name, start, end, clarity))
    return found


def _best_spread(candidates: Sequence[_Candidate], count: int) -> list[_Candidate]:
    """Return the clearest of each of `count` parts, but for any that is far less clear."""
    least = 0.1 * max((candidate.clarity for candidate in candidates), default=0)
    clear = [candidate for candidate in candidates if candidate.clarity >= least]
    parts = (clear[len(clear) * n // count : len(clear) * (n + 1) // count] for n in range(count))
    best = (max(part, key=lambda candidate: candidate.clarity) for part in parts if part)
    return [own._replace(start=round(own.start, 3), end=round(own.end, 3)) for own in best]


def _add_samples(voices: list[_Voice], recordings: Iterable[Labelled]) -> None:
    audible = {rec.name: rec for rec in recordings}
    wanted = defaultdict(list)
    for voice in voices:
        for mark in _best_spread([m for m in voice.marks if m.recording in audible], _SAMPLES):
            wanted[mark.recording].append((voice, mark))
    for name, samples in wanted.items():
        with AudioReader(str(audible[name].audio), excluded=audible[name].excluded) as reader:
            for voice, mark in samples:
                sound = reader.read(mark.start, mark.end)
                voice.samples[voice.marks.index(mark)] = _data_url(sound, reader.rate)


def _data_url(samples: np.ndarray, rate: int) -> str:
    """Return a sound as FLAC, with a far voice made loud enough to recognise."""
    gain = _LOUDEST / max(np.abs(samples).max(initial=0), _LOUDEST / _MOST_GAIN)
    soundfile.write(buffer := io.BytesIO(), gain * samples, rate, format="FLAC")
    return f"data:audio/flac;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _has_audio(recording: Labelled) -> bool:
    return recording.audio is not None and recording.audio.is_file()
