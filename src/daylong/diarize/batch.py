"""Diarize some recordings together, setting aside those that cannot be read."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from daylong.corpora.opening import open_recordings
from daylong.diarize.inputs import Source
from daylong.diarize.route import System, find_turns
from daylong.errors import InputError
from daylong.filenames import CLIPS_CSV, EXCLUDE_UEM, SPEECH_RTTM, TYPES_RTTM
from daylong.formats.annotations import Annotation, Annotations, read_rttm, write_rttm, write_uem
from daylong.formats.kaldi.datadir import DataDir, Recording
from daylong.formats.kaldi.turns import PEOPLE, read_turns
from daylong.formats.models.voices import Sample, read_voice_file, voices_text
from daylong.formats.settings import digest
from daylong.formats.tables import write_csv
from daylong.runner import Jobs, stage, write_text
from daylong.turns import Turn

_FINDINGS = "findings.json"
_SLACK = 1.0  # seconds by which decoders may disagree on a length
_CLIP_COLUMNS = ("family", "age_months", "mother", "father", "siblings")


class Diarized(NamedTuple):
    annotation: Annotation  # the turns and the length
    signs: dict[str, float]  # of the audio's quality
    samples: list[Sample]  # of each speaker


def diarize_batch(
    sources: Mapping[str, Source],
    system: System,
    work: Path,
    jobs: Jobs,
    enrolled: Sequence[Sample] = (),
    remembered: Sequence[Sample] = (),
) -> dict[str, Diarized | InputError]:
    """Return each recording's turns, or why it has none. `work` allows resuming."""
    data = work / "data"
    results: dict[str, Diarized | InputError] = {
        **prepare_sources(sources, data, jobs, is_neural=system.is_neural)
    }
    if len(results) < len(sources):
        voices, earlier = (
            _voice_file(work / name, samples, system)
            for name, samples in (("voices.json", enrolled), ("remembered.json", remembered))
        )
        rttm = find_turns(data, replace(system, voices=voices, remembered=earlier), work, jobs)
        found, samples = _read_stage_10(rttm, system)
        for name, (duration, signs) in _findings(data)["readable"].items():
            annotation = found.get(name, Annotation())
            annotation.duration = duration
            results[name] = Diarized(annotation, signs, samples.get(name, []))
    return results


def _voice_file(path: Path, samples: Sequence[Sample], system: System) -> Path | None:
    if samples:
        write_text(path, voices_text(samples, system.speaker_network))
    return path if samples else None


def _read_stage_10(rttm: Path, system: System) -> tuple[Annotations, dict[str, list[Sample]]]:
    if not system.is_neural:  # The paper's system knows no more of a turn than its RTTM holds.
        return {name: Annotation(turns) for name, turns in read_rttm(rttm).items()}, {}
    samples = defaultdict(list)
    for sample in read_voice_file(rttm.with_name(PEOPLE)).samples:
        samples[sample.recording].append(sample)
    return read_turns(rttm.parent), samples


def prepare_sources(
    sources: Mapping[str, Source],
    data: Path,
    jobs: Jobs,
    thorough: bool = True,
    is_neural: bool = True,
) -> dict[str, InputError]:
    """Run stage 0, and return the faults of the audio: all of them, if `thorough`.

    Being thorough decodes whole files, which is a waste where only minutes of a day are needed.
    """

    @stage(0)
    def prepare(key: str, out: Path) -> None:
        _write_data(sources, out, jobs, thorough, is_neural)

    # The stage is given a digest, since a day's speech regions would swamp its record.
    prepare(digest([sources, thorough, is_neural]), data)
    return {name: InputError(line) for name, line in _findings(data)["faults"].items()}


def _findings(data: Path) -> dict[str, dict]:
    return json.loads((data / _FINDINGS).read_bytes())


def _write_data(
    sources: Mapping[str, Source], out: Path, jobs: Jobs, thorough: bool, is_neural: bool
) -> None:
    """Write the data directory of the readable recordings, with what is known of them."""
    listed = {
        name: Recording(source.audio, channel=source.channel, num_speakers=source.num_speakers)
        for name, source in sources.items()
    }
    excluded = {name: source.excluded for name, source in sources.items() if source.excluded}
    opened, signs, faults = open_recordings(
        listed, out, jobs, excluded, thorough, restore_bass=is_neural
    )
    for name, recording in opened.items():
        given = sources[name].speech or sources[name].types or ()
        if (last := max((span[0] for span in given), default=0)) > recording.duration + _SLACK:
            faults[name] = InputError(
                f"lasts {recording.duration:.1f} s, but its given speech goes on at {last:.1f} s; "
                "check that the times are its own, in seconds",
                sources[name].audio,
            )
    recordings = {name: rec for name, rec in opened.items() if name not in faults}
    findings = {
        "readable": {name: (rec.duration, signs[name]) for name, rec in recordings.items()},
        "faults": {name: str(fault) for name, fault in faults.items()},
    }
    write_text(out / _FINDINGS, json.dumps(findings))
    DataDir(recordings).write(out)
    _write_side_files({name: sources[name] for name in recordings}, out)


def _write_side_files(sources: Mapping[str, Source], out: Path) -> None:
    if excluded := {name: source.excluded for name, source in sources.items() if source.excluded}:
        write_uem(out / EXCLUDE_UEM, excluded)
    if speech := {name: own.speech for name, own in sources.items() if own.speech is not None}:
        turns = {name: [Turn(*span, "speech") for span in speech[name]] for name in speech}
        write_rttm(out / SPEECH_RTTM, turns)
    if types := {name: own.types for name, own in sources.items() if own.types is not None}:
        write_rttm(out / TYPES_RTTM, types)
    cells = {name: [getattr(source, c) for c in _CLIP_COLUMNS] for name, source in sources.items()}
    if rows := [
        [name, *(int(cell) if isinstance(cell, bool) else cell for cell in own)]
        for name, own in cells.items()
        if any(cell is not None for cell in own)
    ]:
        write_csv(out / CLIPS_CSV, ["recording", *_CLIP_COLUMNS], rows)
