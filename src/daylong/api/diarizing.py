"""Diarizing and enrolling."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from daylong.algorithms.ivector.calibration import AhcSettings
from daylong.diarize.enrolment import enrol_into
from daylong.diarize.folder import diarize_into
from daylong.diarize.inputs import Hints
from daylong.diarize.results import Outcome
from daylong.diarize.route import load_system
from daylong.errors import InputError
from daylong.formats.annotations import read_rttm
from daylong.runner.jobs import make_jobs
from daylong.turns import Turn

if TYPE_CHECKING:
    from pyannote.core import Annotation


def diarize(
    audio: str | Path,
    hints: Hints | None = None,
    *,
    model: str | Path | None = None,
    config: str | Path | None = None,
    voices: str | Path | None = None,
    nj: int = 1,
) -> list[Turn]:
    """Return one recording's turns in time order. Raises InputError for a fault in the input."""
    if Path(audio).is_dir():
        raise InputError("is a folder; pass it to diarize_files", audio)
    with tempfile.TemporaryDirectory() as out:
        outcomes = diarize_files(
            [audio], out, hints, model=model, config=config, voices=voices, nj=nj
        )
        [(name, outcome)] = outcomes.items()
        if outcome.error:
            raise InputError(outcome.error)
        [rttm] = Path(out).glob("*.rttm")
        return read_rttm(rttm).get(name, [])


def diarize_files(
    inputs: Iterable[str | Path],
    out: str | Path,
    hints: Hints | None = None,
    *,
    model: str | Path | None = None,
    config: str | Path | None = None,
    voices: str | Path | None = None,
    formats: Sequence[str] = (),
    nj: int = 1,
    cmd: str = "local",
) -> dict[str, Outcome]:
    """Diarize files, folders and ChildProject datasets into the folder `out`.

    Returns each recording's outcome by its id. A faulty recording fails alone, without raising.
    """
    paths = [inputs] if isinstance(inputs, str | Path) else inputs
    system = load_system(model, Path(config) if config else None, Path(voices) if voices else None)
    if hints and (hints.types or hints.families or hints.one_family):
        system.require_networks("--types" if hints.types else "sharing labels in a family")
    if hints and hints.num_speakers:
        speakers = replace(system.config.speakers, known_count=True)
        counted = replace(
            system.config, speakers=speakers, ahc=AhcSettings(threshold="known_count")
        )
        system = replace(system, config=counted)
    jobs = make_jobs(cmd, nj)
    return diarize_into(Path(out), map(Path, paths), system, hints or Hints(), formats, jobs, nj)


def enrol(
    inputs: Iterable[str | Path],
    annotations: str | Path,
    voices: str | Path,
    hints: Hints | None = None,
    *,
    model: str | Path | None = None,
    config: str | Path | None = None,
) -> dict[str, float]:
    """Add the annotated people to the file `voices`; return each one's seconds of speech in it."""
    paths = map(Path, [inputs] if isinstance(inputs, str | Path) else inputs)
    system, jobs = load_system(model, Path(config) if config else None), make_jobs("local", 1)
    return enrol_into(Path(voices), paths, Path(annotations), hints or Hints(), system, jobs)


def to_pyannote(turns: Iterable[Turn], uri: str | None = None) -> "Annotation":
    """Return the turns as a `pyannote.core.Annotation`, labelled by speaker."""
    from pyannote.core import Annotation, Segment

    records = ((Segment(t.start, t.end), track, t.speaker) for track, t in enumerate(turns))
    return Annotation.from_records(records, uri=uri)
