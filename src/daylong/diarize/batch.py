"""Diarize some recordings together, setting aside those that cannot be read."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from daylong.diarize.inputs import Source
from daylong.diarize.route import System, find_turns
from daylong.errors import InputError
from daylong.filenames import CLIPS_CSV, EXCLUDE_UEM, SPEECH_RTTM, TYPES_RTTM
from daylong.formats.annotations import read_rttm, read_uem, write_rttm, write_uem
from daylong.formats.kaldi.datadir import DataDir, Recording
from daylong.formats.kaldi.splitting import stretch_blocks
from daylong.formats.models.networks import NetworkError
from daylong.formats.settings import digest
from daylong.formats.tables import write_csv
from daylong.runner import Jobs, stage, write_text
from daylong.runner.jobs import JobError
from daylong.stages.common.prepare import measure_recordings
from daylong.turns import Span, Turn, subtract

_FAULTS = "faults.json"
_SLACK = 1.0  # seconds by which decoders may disagree on a length


class Diarized(NamedTuple):
    turns: list[Turn]
    duration: float


def diarize_batch(
    sources: Mapping[str, Source], system: System, work: Path, jobs: Jobs
) -> dict[str, Diarized | str]:
    """Return each recording's turns, or a line on why it has none. `work` allows resuming."""
    data, damage = work / "data", work / f"damage-{digest(sources)}"
    results: dict[str, Diarized | str] = {**prepare_sources(sources, data, jobs)}
    if len(results) == len(sources):
        return results
    if not _faults(damage):
        try:
            turns = read_rttm(find_turns(data, system, work, jobs))
        except (JobError, NetworkError):
            raise
        except InputError:
            # Damage inside a file shows only when a stage reaches it. Find all of it at once.
            _find_damage(data, damage, jobs)
            if not _faults(damage):
                raise
        else:
            recordings = DataDir.read(data).recordings.items()
            return results | {n: Diarized(turns.get(n, []), r.duration) for n, r in recordings}
    results |= _faults(damage)
    rest = {name: source for name, source in sources.items() if name not in results}
    return results | (diarize_batch(rest, system, work / "rest", jobs) if rest else {})


def prepare_sources(sources: Mapping[str, Source], data: Path, jobs: Jobs) -> dict[str, str]:
    """Run stage 0, and return a line on each recording that cannot be read."""

    @stage(0)
    def prepare(key: str, out: Path) -> None:
        _write_data(sources, out, jobs)

    prepare(digest(sources), data)  # A day's speech regions are too many for a stage's record.
    return _faults(data)


def _write_data(sources: Mapping[str, Source], out: Path, jobs: Jobs) -> None:
    """Write the data directory of the readable recordings, with what is known of them."""
    listed = {
        name: Recording(source.audio, channel=source.channel, num_speakers=source.num_speakers)
        for name, source in sources.items()
    }
    recordings, faults = measure_recordings(
        listed, out, jobs, {name: source.excluded for name, source in sources.items()}
    )
    for name, recording in list(recordings.items()):
        given = sources[name].speech or sources[name].types or ()
        if (last := max((span[0] for span in given), default=0)) > recording.duration + _SLACK:
            faults[name] = (
                f"{sources[name].audio}: lasts {recording.duration:.1f} s, but its given speech"
                f" goes on at {last:.1f} s; check that the times are its own, in seconds"
            )
            del recordings[name]
    write_text(out / _FAULTS, json.dumps(faults))
    DataDir(recordings).write(out)
    readable = [(name, sources[name]) for name in recordings]
    if excluded := {name: source.excluded for name, source in readable if source.excluded}:
        write_uem(out / EXCLUDE_UEM, excluded)
    if speech := {name: source.speech for name, source in readable if source.speech is not None}:
        turns = {name: [Turn(*span, "speech") for span in speech[name]] for name in speech}
        write_rttm(out / SPEECH_RTTM, turns)
    if types := {name: source.types for name, source in readable if source.types is not None}:
        write_rttm(out / TYPES_RTTM, types)
    if families := [(name, source.family) for name, source in readable if source.family]:
        write_csv(out / CLIPS_CSV, ["recording", "family"], families)


@stage(0)
def _find_damage(data: Path, out: Path, jobs: Jobs) -> None:
    """Decode all that is not excluded, and list the recordings in which that fails."""
    excluded = read_uem(data / EXCLUDE_UEM) if (data / EXCLUDE_UEM).exists() else {}
    blocks, seconds = stretch_blocks(DataDir.read(data))
    parts = jobs.map(partial(_decoder, excluded), blocks, out, "check", weights=seconds)
    faults: dict[str, str] = {}
    for part in reversed(parts):  # so that each recording's first fault stands
        faults |= json.loads(part.read_bytes())
    write_text(out / _FAULTS, json.dumps(faults))


def _decoder(excluded: Mapping[str, list[Span]]) -> Callable[[DataDir, Path], None]:
    def decode(block: DataDir, path: Path) -> None:
        faults: dict[str, str] = {}
        for _, name, start, end, _ in block.segments:
            try:
                with block.recordings[name].open() as audio:
                    for span in subtract([(start, end)], excluded.get(name, ())):
                        audio.read(*span)
            except InputError as error:
                faults.setdefault(name, str(error))
        path.write_text(json.dumps(faults))

    return decode


def _faults(directory: Path) -> dict[str, str]:
    path = directory / _FAULTS
    return json.loads(path.read_bytes()) if path.exists() else {}
