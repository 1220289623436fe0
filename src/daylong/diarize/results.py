"""The output folder: each recording's files, a summary, and a record of what made them."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from daylong.errors import InputError
from daylong.filenames import EXCLUDE_UEM
from daylong.formats.annotations import Annotation, annotations_text, read_rttm
from daylong.formats.annotations.registry import WRITABLE
from daylong.formats.annotations.rttm import uem_text
from daylong.formats.annotations.writing import file_name
from daylong.formats.outputs import check_outputs, write_outputs
from daylong.formats.settings import from_table
from daylong.formats.tables import csv_text
from daylong.runner import write_text
from daylong.runner.fingerprints import stamp
from daylong.turns import Span, Turn, intersect, total_duration

FORMAT_VERSION = 1
RECORD = "daylong.json"
_COLUMNS = (
    *("recording", "audio", "status", "duration_s", "excluded_s"),
    *("speech_s", "speakers", "turns", "family", "error"),
)


@dataclass
class Outcome:
    """What became of one recording."""

    audio: str
    stamp: str  # the audio file's size and date
    system: str  # its key among the record's systems
    key: str  # a digest of all that the turns depend on
    status: Literal["pending", "ok", "failed"] = "pending"
    error: str | None = None
    family: str | None = None
    excluded: tuple[Span, ...] = ()
    duration_s: float | None = None
    excluded_s: float | None = None
    speech_s: float | None = None
    speakers: int | None = None
    turns: int | None = None

    def succeed(self, turns: Sequence[Turn], duration: float) -> None:
        self.status, self.duration_s = "ok", round(duration, 3)
        self.excluded_s = round(total_duration(intersect(self.excluded, [(0, duration)])), 3)
        self.speech_s = round(total_duration(turns), 3)
        self.speakers, self.turns = len({turn.speaker for turn in turns}), len(turns)

    def fail(self, error: str) -> None:
        self.status, self.error = "failed", error


@dataclass
class _Record:
    format_version: int = FORMAT_VERSION
    systems: dict[str, dict[str, Any]] = field(default_factory=dict)
    recordings: dict[str, Outcome] = field(default_factory=dict)


class Results:
    """An output folder, with the outcomes of earlier runs into it."""

    def __init__(self, folder: Path, formats: Iterable[str], inputs: Iterable[Path]) -> None:
        self.folder, self._inputs = folder, list(inputs)
        self._formats = sorted(set(formats) - {"rttm"})
        record = _read_record(folder / RECORD)
        self.systems, self.outcomes = record.systems, record.recordings

    def taken_names(self, paths: Iterable[Path]) -> dict[str, Path]:
        """Return the audio behind each earlier result: one of `paths`, if it was moved there."""
        moved = {(path.name, stamp(path)): path for path in paths}
        taken = {}
        for name, outcome in self.outcomes.items():
            audio = Path(outcome.audio)
            if self.rttm(name).exists() and outcome.stamp:
                taken[name] = (
                    audio if audio.exists() else moved.get((audio.name, outcome.stamp), audio)
                )
        return taken

    def rttm(self, name: str) -> Path:
        return self.folder / file_name(name, "rttm")

    def files(self, name: str, formats: Iterable[str] = ()) -> dict[Path, str]:
        """Return the paths of a recording's files, with their formats."""
        kinds = formats or self._formats
        copies = {self.folder / kind / file_name(name, kind): kind for kind in kinds}
        return {self.rttm(name): "rttm", **copies}

    def has(self, name: str, key: str) -> bool:
        outcome = self.outcomes.get(name)
        return (
            bool(outcome and outcome.key == key and outcome.status == "ok")
            and self.rttm(name).exists()
        )

    def write(self, name: str, turns: list[Turn], duration: float) -> None:
        """Write a recording's files: all, or none if one would replace an input or an edit."""
        self._write(name, turns, duration, self.files(name))
        self.discard(name, kept=self.files(name))
        self.outcomes[name].succeed(turns, duration)

    def discard(self, name: str, kept: Collection[Path] = ()) -> None:
        """Remove a recording's outdated files in every format, apart from inputs and edits."""
        for path in self.files(name, WRITABLE):
            if path not in kept and path.exists():
                with suppress(InputError):
                    check_outputs([path], self._inputs)
                    path.unlink()

    def add_missing_formats(self, name: str) -> None:
        """Convert a finished recording's RTTM, and leave every file that is there alone."""
        if missing := {path: kind for path, kind in self.files(name).items() if not path.exists()}:
            turns = read_rttm(self.rttm(name)).get(name, [])
            self._write(name, turns, self.outcomes[name].duration_s, missing)

    def save(self) -> None:
        """Write the summary, the excluded stretches and the record."""
        outcomes = dict(sorted(self.outcomes.items()))
        rows = ([name, *(getattr(own, c) for c in _COLUMNS[1:])] for name, own in outcomes.items())
        texts = {self.folder / "summary.csv": csv_text(_COLUMNS, rows)}
        excluded, uem = (
            {n: own.excluded for n, own in outcomes.items()},
            self.folder / EXCLUDE_UEM,
        )
        if uem.exists() or any(excluded.values()):
            texts[uem] = uem_text(excluded)
        if uem.exists() and any(map(uem.samefile, self._inputs)):
            del texts[uem]
        write_outputs(texts, self._inputs)
        systems = {own.system: self.systems[own.system] for own in outcomes.values()}
        record = asdict(_Record(FORMAT_VERSION, systems, outcomes))
        write_text(self.folder / RECORD, json.dumps(record, indent=1) + "\n")

    def _write(
        self, name: str, turns: list[Turn], duration: float | None, files: Mapping[Path, str]
    ) -> None:
        audio = Path(self.outcomes[name].audio)
        annotations = {name: Annotation(turns, audio=audio, duration=duration)}
        texts = {path: annotations_text(path, annotations, kind) for path, kind in files.items()}
        write_outputs(texts, self._inputs)


def _read_record(path: Path) -> _Record:
    if not path.exists():
        return _Record()
    try:
        table = json.loads(path.read_bytes())
        if table["format_version"] == FORMAT_VERSION:
            return from_table(_Record, table)
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError("not a record that this version can read; choose another folder", path)
