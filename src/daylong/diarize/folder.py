"""Diarize any number of recordings into a folder, a batch at a time, carrying on after a kill."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from daylong.diarize.batch import Diarized, diarize_batch
from daylong.diarize.family_labels import FamilyLabels
from daylong.diarize.household import Households
from daylong.diarize.inputs import Hints, Source, find_inputs
from daylong.diarize.results import WORK, Results
from daylong.diarize.route import System
from daylong.errors import InputError
from daylong.filenames import EXCLUDE_UEM, FOLDER_RECORD
from daylong.formats.settings import digest
from daylong.formats.text import some
from daylong.recordings import register
from daylong.recordings.derived import VOICES
from daylong.recordings.enrolled import Enrolled
from daylong.recordings.exclusions import exclude_from
from daylong.recordings.record import Outcome, learnt_from
from daylong.runner import Jobs, group_blocks, throwaway
from daylong.runner.files import remove
from daylong.runner.fingerprints import size_in
from daylong.runner.updating import locked
from daylong.turns import subtract

# A batch holds about a day of audio for each job, which bounds the work files.
_BATCH_SECONDS_A_JOB = 15 * 3600
_SECONDS_NOT_WORTH_RESUMING = 600
_BYTES_A_SECOND = {".wav": 32_000, ".flac": 16_000}
_COMPRESSED_BYTES_A_SECOND = 4_000

log = logging.getLogger(__name__)


def diarize_into(
    out: Path,
    inputs: Sequence[Path],
    system: System,
    hints: Hints,
    formats: Sequence[str],
    jobs: Jobs,
    nj: int,
    is_model_named: bool,
) -> dict[str, Outcome]:
    """Write each recording's files, unless they are up to date, and return its outcome."""
    if out.is_file():
        raise InputError("is a file, but --out names a folder; choose another", out)
    if inputs and not any(map(Path.exists, (out / FOLDER_RECORD, *inputs))):
        raise InputError("there is no such audio file or folder; check the path", inputs[0])
    with locked(out):
        results = Results(out, formats, hints.files)
        sources = _take_in(results, inputs, hints, system.voices)
        try:
            results.catch_up()
            _refuse_forgotten_options(results, sources, system, is_model_named)
            run = _Run(sources, system, results, jobs)
            run.plan()
        finally:
            results.save()
        batches = _batches(run.groups, sources, nj)
        for number, batch in enumerate(batches, 1):
            if todo := [name for name in batch if name in run.planned]:
                log.info("Batch %d of %d: %d to diarize", number, len(batches), len(todo))
                run.diarize(todo, work := out / WORK / str(number))
                results.save()
                remove(work)
        remove(out / WORK)
    return {name: results.outcomes[name] for name in sources}


def withdraw_from(out: Path, hints: Hints, voices: Path | None = None) -> list[Path]:
    """Apply exclusions to an output folder, with no audio. Return what people must mend."""
    if not (out / FOLDER_RECORD).is_file():
        raise InputError(f"has no {FOLDER_RECORD}; name an output folder of `daylong diarize`", out)
    with locked(out):
        results = Results(out)
        _take_in(results, (), hints, voices)
        try:
            return results.catch_up()
        finally:
            results.save()


def _take_in(
    results: Results, inputs: Iterable[Path], hints: Hints, voices: Path | None
) -> dict[str, Source]:
    record = results.record
    sources, record.tables = find_inputs(inputs, hints, results.catalogue, record.tables)
    uem = results.folder / EXCLUDE_UEM
    if (
        uem.exists() and not (results.folder / FOLDER_RECORD).exists()
    ):  # Someone has deleted the record.
        exclude_from(uem, results.catalogue, ())
    if voices:
        Enrolled.read(voices)  # This raises for any other file, before it is registered.
        record.write()
        register(results.folder, {voices: ()}, VOICES)
    return sources


def _refuse_forgotten_options(
    results: Results, names: Iterable[str], system: System, is_model_named: bool
) -> None:
    """Stop a rerun that lacks --voices or an adapted --model, before it replaces better turns."""
    done = [results.outcomes[name] for name in names if results.has_turns(name)]
    if not system.voices and any(outcome.voices for outcome in done):
        remedy = "give it again or, for turns without names, choose another --out"
        raise InputError(f"was made with --voices; {remedy}", results.folder)
    was_adapted = any(learnt_from(results.record.systems[o.system]) is not None for o in done)
    if was_adapted and not is_model_named and learnt_from(system.provenance()) is None:
        remedy = "give that --model again, or --model packaged to redo the turns without it"
        raise InputError(f"was made with an adapted model; {remedy}", results.folder)


class _Run:
    """One command's recordings on their way into an output folder."""

    def __init__(
        self, sources: Mapping[str, Source], system: System, results: Results, jobs: Jobs
    ) -> None:
        self._sources, self._system, self._results, self._jobs = sources, system, results, jobs
        self._households = Households(system.voices, sources, results.catalogue)
        # Only for new recordings, or the file of voices would undo a --lift in this folder.
        self._households.pass_on_exclusions({n for n in sources if not results.has_turns(n)})
        self.groups = _groups(sources, system)
        self.planned: dict[str, Outcome] = {}  # what each will be, once it is done

    def plan(self) -> None:
        """Mark what is to be done as pending, or as failed if its files may not be replaced."""
        results, provenance = self._results, self._system.provenance()
        results.record.systems[system_key := digest(provenance)] = provenance
        common = digest(provenance | {"voices": None})
        if self._system.pools_recordings:
            common = digest([common, self._sources])
        absent = []
        for name, source in self._sources.items():
            source.excluded = results.catalogue.recordings[name].excluded
            voices = self._households.key(name)
            options = replace(source, audio="", stamp="", content="", excluded=[])
            wanted = Outcome(source.audio, system_key, digest([common, options, voices]))
            wanted.family, wanted.voices = source.family, voices
            outcome = results.outcomes.setdefault(name, replace(wanted, key=""))
            if outcome.turns is None:
                outcome.excluded = tuple(source.excluded)
            outcome.error = None
            if subtract(outcome.excluded, source.excluded):  # An exclusion was lifted.
                outcome.key = ""
            if outcome.key == wanted.key and results.has_turns(name):
                outcome.status = "ok"
                results.add_missing_formats(name)
                if not (source.stamp and Path(source.audio).exists()):
                    absent.append(name)
            else:
                self._schedule(name, wanted)
        if redone := [name for name in self.planned if results.has_turns(name)]:
            log.info("To be redone, as the audio, model or options changed: %s", some(redone))
        if absent:
            log.warning("The audio is missing, but the turns are kept, for %s", some(absent))
        self._households.prepare(self.planned, self._system, self._jobs)

    def _schedule(self, name: str, wanted: Outcome) -> None:
        try:
            if Path(wanted.audio).is_dir():
                raise InputError("holds no audio files; check the path", wanted.audio)
            self._results.check(name)
        except InputError as error:
            self._results.fail(name, error)
        else:
            self.planned[name], self._results.outcomes[name].status = wanted, "pending"

    def diarize(self, names: list[str], work: Path) -> None:
        sources = {name: self._sources[name] for name in names}
        labels = FamilyLabels({n: self.planned[n] for n in names}, self._results)
        enrolled = self._households.samples(names)
        remembered = labels.remembered(sources, self._system, self._jobs)
        is_short = sum(map(_guess_seconds, sources.values())) < _SECONDS_NOT_WORTH_RESUMING
        with throwaway(work) if is_short else nullcontext():
            found = diarize_batch(sources, self._system, work, self._jobs, enrolled, remembered)
        diarized = {name: own for name, own in found.items() if isinstance(own, Diarized)}
        found |= labels.kept(diarized, {sample.name for sample in enrolled})
        for name, result in found.items():
            if isinstance(result, InputError):
                self._results.fail(name, result)
                continue
            try:
                self._results.write(name, result, self.planned[name])
            except InputError as error:  # Someone has edited its files meanwhile.
                self._results.fail(name, error)


def _groups(sources: Mapping[str, Source], system: System) -> list[list[str]]:
    """Return the sets of recordings whose results depend on one another."""
    if system.pools_recordings:
        return [list(sources)]
    groups = defaultdict(list)
    for name, source in sources.items():
        groups[("family", source.family) if source.family else ("alone", name)].append(name)
    return list(groups.values())


def _batches(groups: list[list[str]], sources: Mapping[str, Source], nj: int) -> list[list[str]]:
    """Group the recordings into batches. Finished ones count, so a rerun has the same batches."""

    def seconds(group: list[str]) -> float:
        return sum(_guess_seconds(sources[name]) for name in group)

    batches, _ = group_blocks(groups, seconds, nj * _BATCH_SECONDS_A_JOB)
    return [[name for group in batch for name in group] for batch in batches]


def _guess_seconds(source: Source) -> float:
    rate = _BYTES_A_SECOND.get(Path(source.audio).suffix.lower(), _COMPRESSED_BYTES_A_SECOND)
    return (size_in(source.stamp) or 0) / rate
