"""Diarize any number of recordings into a folder, a batch at a time, carrying on after a kill."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from daylong.diarize.batch import diarize_batch
from daylong.diarize.inputs import Hints, Source, describe_sources, list_audio, name_audio
from daylong.diarize.results import Outcome, Results
from daylong.diarize.route import System
from daylong.errors import InputError
from daylong.formats.outputs import check_outputs
from daylong.formats.settings import digest
from daylong.runner import Jobs, group_blocks
from daylong.runner.files import remove
from daylong.runner.updating import locked
from daylong.turns import subtract

WORK = ".daylong-work"
# A batch holds about a day of audio for each job, which bounds the work files.
_BATCH_SECONDS_A_JOB = 15 * 3600
_BYTES_A_SECOND = {".wav": 32_000, ".flac": 16_000}
_COMPRESSED_BYTES_A_SECOND = 4_000

log = logging.getLogger(__name__)


def diarize_into(
    out: Path,
    inputs: Iterable[Path],
    system: System,
    hints: Hints,
    formats: Sequence[str],
    jobs: Jobs,
    nj: int,
) -> dict[str, Outcome]:
    """Write each recording's files, unless they are up to date, and return its outcome."""
    if system.config.speech.reference and not hints.speech:
        raise InputError("the settings ask for reference speech regions; give them with --speech")
    families = list_audio(inputs)
    with locked(out):
        results = Results(out, formats, hints.files)
        paths = name_audio(families, results.taken_names(families))
        sources = describe_sources(paths, families, hints)
        groups = _groups(sources, system)
        _plan(groups, sources, system, results, hints)
        results.save()
        batches = _batches(groups, sources, nj)
        for number, batch in enumerate(batches, 1):
            todo = {n: sources[n] for n in batch if results.outcomes[n].status == "pending"}
            if todo:
                log.info("Batch %d of %d: %d to diarize", number, len(batches), len(todo))
                _run_batch(todo, system, out / WORK / str(number), results, jobs)
        remove(out / WORK)
    return {name: results.outcomes[name] for name in sources}


def _groups(sources: Mapping[str, Source], system: System) -> list[list[str]]:
    """Return the sets of recordings whose results depend on one another."""
    if system.pools_recordings:
        return [list(sources)]
    groups = defaultdict(list)
    for name, source in sources.items():
        groups[("family", source.family) if source.family else ("alone", name)].append(name)
    return list(groups.values())


def _plan(
    groups: list[list[str]],
    sources: Mapping[str, Source],
    system: System,
    results: Results,
    hints: Hints,
) -> None:
    """Mark what is to be done as pending, or as failed if its files may not be replaced."""
    provenance = system.provenance()
    system_key = digest(provenance)
    results.systems[system_key] = provenance
    for group in groups:
        key = digest([system_key, {name: sources[name] for name in group}])
        finished = all(results.has(name, key) for name in group)
        for name in group:
            own = sources[name]
            if finished:
                results.add_missing_formats(name)
                continue
            earlier = results.outcomes.get(name)
            if earlier and subtract(own.excluded, earlier.excluded):
                results.discard(name)  # What is withdrawn goes at once, even if the rerun fails.
            outcome = Outcome(own.audio, own.stamp, system_key, key, family=own.family)
            outcome.excluded = tuple(own.excluded)
            results.outcomes[name] = outcome
            try:
                if Path(own.audio).is_dir():
                    raise InputError("holds no audio files; check the path", own.audio)
                check_outputs(results.files(name), hints.files)
            except InputError as error:
                outcome.fail(str(error))


def _batches(groups: list[list[str]], sources: Mapping[str, Source], nj: int) -> list[list[str]]:
    """Cut finished and unfinished groups alike, so that a rerun finds each batch's work again."""

    def seconds(group: list[str]) -> float:
        return sum(_guess_seconds(Path(sources[name].audio)) for name in group)

    batches, _ = group_blocks(groups, seconds, nj * _BATCH_SECONDS_A_JOB)
    return [[name for group in batch for name in group] for batch in batches]


def _guess_seconds(audio: Path) -> float:
    rate = _BYTES_A_SECOND.get(audio.suffix.lower(), _COMPRESSED_BYTES_A_SECOND)
    return audio.stat().st_size / rate if audio.is_file() else 0.0


def _run_batch(
    sources: Mapping[str, Source], system: System, work: Path, results: Results, jobs: Jobs
) -> None:
    for name, found in diarize_batch(sources, system, work, jobs).items():
        try:
            if isinstance(found, str):
                raise InputError(found)
            results.write(name, *found)
        except InputError as error:
            results.outcomes[name].fail(str(error))
    results.save()
    remove(work)
