"""Diarizing, enrolling, and withdrawing consent."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from daylong.algorithms.ivector.calibration import AhcSettings
from daylong.api.paths import optional_path
from daylong.diarize.batch import diarize_batch
from daylong.diarize.folder import diarize_into, withdraw_from
from daylong.diarize.household import Households
from daylong.diarize.inputs import Hints, find_inputs
from daylong.diarize.route import System, load_system
from daylong.errors import InputError
from daylong.formats.annotations.writing import output_format
from daylong.recordings import Catalogue
from daylong.recordings.record import Outcome
from daylong.runner import throwaway
from daylong.runner.jobs import make_jobs
from daylong.turns import Turn, in_order

if TYPE_CHECKING:
    from pyannote.core import Annotation

Paths = str | Path | Iterable[str | Path]


def diarize(
    audio: str | Path,
    hints: Hints | None = None,
    *,
    model: str | Path | None = None,
    config: str | Path | None = None,
    voices: str | Path | None = None,
    nj: int = 1,
    electronic: bool = False,
) -> list[Turn]:
    """Return one recording's turns in time order. Raises InputError for a fault in the input.

    Electronic sound is nobody, and is among the turns only if `electronic` is set.
    """
    if Path(audio).is_dir():
        raise InputError("is a folder; pass it to diarize_files", audio)
    hints, catalogue, jobs = hints or Hints(), Catalogue(), make_jobs("local", nj)
    system = _system(model, config, voices, hints)
    if not (sources := find_inputs([audio], hints, catalogue).sources):
        raise InputError("is marked as discarded; leave it out", audio)
    households = Households(system.voices, sources, catalogue)
    households.pass_on_exclusions(sources)
    households.prepare(sources, system, jobs)
    with tempfile.TemporaryDirectory() as folder, throwaway(work := Path(folder, "work")):
        [found] = diarize_batch(sources, system, work, jobs, households.samples(sources)).values()
    if isinstance(found, InputError):
        raise found
    return in_order([*found.annotation.turns, *(found.annotation.electronic if electronic else ())])


def diarize_files(
    inputs: Paths,
    out: str | Path,
    hints: Hints | None = None,
    *,
    model: str | Path | None = None,
    config: str | Path | None = None,
    voices: str | Path | None = None,
    formats: str | Sequence[str] = (),
    nj: int = 1,
    cmd: str = "local",
) -> dict[str, Outcome]:
    """Diarize files, folders and ChildProject datasets into the folder `out`.

    Returns each recording's outcome by its id. A faulty recording fails alone, without raising.
    """
    hints = hints or Hints()
    kinds = [output_format(Path(out), k) for k in ([formats] if type(formats) is str else formats)]
    system, jobs = _system(model, config, voices, hints), make_jobs(cmd, nj)
    paths, is_model_named = _paths(inputs), model is not None
    return diarize_into(Path(out), paths, system, hints, kinds, jobs, nj, is_model_named)


def withdraw(
    turns: str | Path,
    exclude: str | Path | None = None,
    *,
    lift: str | Path | None = None,
    recordings: str | Path | None = None,
    voices: str | Path | None = None,
) -> list[Path]:
    """Remove stretches from an output folder, and from all that was made from it.

    Returns the files that people have edited, and must mend themselves.
    """
    hints = Hints(exclude=exclude, lift=lift, recordings=recordings)
    return withdraw_from(Path(turns), hints, optional_path(voices))


def enrol(
    inputs: Paths,
    annotations: str | Path,
    voices: str | Path,
    hints: Hints | None = None,
    *,
    model: str | Path | None = None,
    config: str | Path | None = None,
) -> dict[str, float]:
    """Add the annotated people to the file `voices`; return each one's seconds of speech in it.

    If the file holds several families, a person is called FAMILY/NAME.
    """
    from daylong.diarize.enrolment import enrol_into

    system, jobs = load_system(model, optional_path(config)), make_jobs("local", 1)
    paths = _paths(inputs)
    return enrol_into(Path(voices), paths, Path(annotations), hints or Hints(), system, jobs)


def to_pyannote(turns: Iterable[Turn], uri: str | None = None) -> Annotation:
    """Return the turns as a `pyannote.core.Annotation`, labelled by speaker."""
    from pyannote.core import Annotation, Segment

    records = ((Segment(t.start, t.end), track, t.speaker) for track, t in enumerate(turns))
    return Annotation.from_records(records, uri=uri)


def _system(
    model: str | Path | None, config: str | Path | None, voices: str | Path | None, hints: Hints
) -> System:
    system = load_system(model, optional_path(config), optional_path(voices))
    if system.config.speech.reference and not hints.speech:
        raise InputError("the settings ask for reference speech regions; give them with --speech")
    if voices or hints.types:
        system.require_networks("--voices" if voices else "--types")
    if hints.families or hints.one_family:
        system.require_networks("sharing labels in a family")
    if not hints.num_speakers:
        return system
    speakers = replace(system.config.speakers, known_count=True)
    counted = replace(system.config, speakers=speakers, ahc=AhcSettings(threshold="known_count"))
    return replace(system, config=counted)


def _paths(inputs: Paths) -> list[Path]:
    return [Path(inputs)] if isinstance(inputs, str | Path) else list(map(Path, inputs))
