"""From a user's audio and annotations to a model's folder, through the recipe's stage."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from daylong.adapt.model import parameter_files
from daylong.adapt.report import FIGURES, PAGE
from daylong.adapt.stage import adapt_model
from daylong.diarize.batch import prepare_sources
from daylong.diarize.inputs import Hints, Source, find_inputs
from daylong.diarize.route import System
from daylong.errors import InputError
from daylong.filenames import CLIPS_CSV, EXCLUDE_UEM, REF_RTTM, REF_UEM
from daylong.formats.annotations import Annotation, Annotations, read_annotations, write_uem
from daylong.formats.annotations.checks import check_times
from daylong.formats.annotations.details import details_path, write_details
from daylong.formats.annotations.regions import read_coverage
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.scp import write_pairs
from daylong.formats.kaldi.side_files import CONTENTS
from daylong.formats.models.directory import DESCRIPTION
from daylong.formats.models.parts import copy_part
from daylong.formats.settings import digest
from daylong.formats.text import some
from daylong.recordings import Catalogue, resolver
from daylong.runner import Jobs, stage
from daylong.runner.files import remove
from daylong.runner.fingerprints import RECORD
from daylong.runner.jobs import JobError
from daylong.runner.updating import locked
from daylong.turns import Span, intersect, single_sounds, union

_WORK = ".work"  # It names recordings, so it stays only while there is something to resume.

log = logging.getLogger(__name__)


def adapt_into(
    out: Path,
    inputs: Iterable[str | Path],
    annotations: Path,
    uem: Path | None,
    hints: Hints,
    system: System,
    jobs: Jobs,
) -> None:
    system.require_networks("daylong adapt")
    _check_destination(out, system.model)
    sources, annotated = _read(inputs, annotations, uem, hints)
    work, was_there = out / _WORK, out.exists()
    try:
        with locked(work):
            data = _prepare(sources, annotated, work, jobs)
            adapt_model(data, system, work / "model", jobs)
            _publish(work / "model", out)
    except InputError as error:
        if not isinstance(error, JobError):  # A cluster's failure is worth resuming from.
            remove(work if was_there else out)
        raise
    remove(work)


def _check_destination(out: Path, model: Path) -> None:
    if out.resolve() == model.resolve():
        raise InputError("is the model to be adapted, which is kept; choose another --out", out)
    is_ours = (out / FIGURES).exists() and not (out / RECORD).exists()
    if out.is_file() or (any(out.glob("[!.]*")) and not is_ours):
        raise InputError("is not an empty folder, nor from daylong adapt; choose another", out)


def _read(
    inputs: Iterable[str | Path], path: Path, uem: Path | None, hints: Hints
) -> tuple[dict[str, Source], Annotations]:
    """Return the recordings that are annotated, and their annotations."""
    catalogue = Catalogue()
    sources = find_inputs(inputs, hints, catalogue, folders=[path]).sources
    resolve = resolver(catalogue.recordings)
    found = read_annotations(path, None, hints.tiers, sources, resolve)
    if not found.keys() & sources.keys():
        problem = f"is for {some(sorted(found)) or 'nothing'}, which fits none of the recordings"
        raise InputError(f"{problem} ({some(sorted(sources))}); check the names", path)
    if uem:
        listed = read_coverage(uem, sources, resolve)
        if not listed.keys() & found.keys() & sources.keys():
            raise InputError("lists none of the annotated recordings; check the names", uem)
        # An RTTM has no line for a silent recording; an ELAN file that is missing is not yet done.
        absent = sorted(listed.keys() & sources.keys() - found.keys())
        if absent and all(own.named for own in found.values()):
            log.warning("%s: has no turns of %s, so they are learnt as silence", path, some(absent))
            found |= {name: Annotation() for name in absent}
        elif absent:
            log.warning("%s: has no file for %s, so they are left out", path, some(absent))
        found = {name: _within(found[name], listed[name]) for name in found if name in listed}
    if missing := sorted(found.keys() - sources.keys()):
        log.warning("%s: no audio was given for %s", path, some(missing))
    found = {name: found[name] for name in sources if name in found and found[name].stretches != []}
    excluded = {name: union([*sources[name].excluded, *found[name].excluded]) for name in found}
    return {name: replace(sources[name], excluded=excluded[name]) for name in found}, found


def _within(annotation: Annotation, spans: list[Span]) -> Annotation:
    stated = spans if annotation.stretches is None else annotation.stretches
    return replace(annotation, stretches=intersect(spans, stated))


def _prepare(sources: dict[str, Source], annotated: Annotations, work: Path, jobs: Jobs) -> Path:
    """Return a data directory of the recordings with their annotations."""
    if not sources:
        raise InputError("no stretch is annotated yet; a draft counts once it has been edited")
    for fault in prepare_sources(sources, work / "audio", jobs, thorough=False).values():
        raise fault

    @stage(0)
    def annotate(audio: Path, key: str, out: Path) -> None:
        data = DataDir.read(audio)
        for name, annotation in annotated.items():
            check_times(name, annotation, data.recordings[name].duration)
        data.write(out)
        for file in filter(Path.exists, (audio / CLIPS_CSV, audio / EXCLUDE_UEM)):
            copy_part(file, out / file.name)
        write_details(details_path(out / REF_RTTM), turns)
        write_uem(out / REF_UEM, stretches)
        write_pairs(out / CONTENTS, {name: own.content for name, own in sources.items()})

    turns = {name: [*single_sounds(own.turns), *own.electronic] for name, own in annotated.items()}
    stretches = {name: own.stretches for name, own in annotated.items() if own.stretches}
    annotate(work / "audio", digest([sources, turns, stretches]), work / "data")
    return work / "data"


def _publish(model: Path, out: Path) -> None:
    """Replace any earlier model. Until the last file is there, the folder opens as none."""
    for file in (out / DESCRIPTION, *parameter_files(out)):
        remove(file)
    for file in (model / FIGURES, model / PAGE, *parameter_files(model), model / DESCRIPTION):
        copy_part(file, out / file.name)
