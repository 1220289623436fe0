"""daylong.json: what an output folder knows of its recordings, and what became of each."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from daylong.errors import InputError
from daylong.filenames import EXCLUDE_UEM, FOLDER_RECORD
from daylong.formats.annotations import read_uem
from daylong.formats.audio.finding import absolute
from daylong.recordings.catalogue import Catalogue
from daylong.recordings.storing import from_row, moved_with, to_row
from daylong.runner import write_text
from daylong.turns import Span, union

FORMAT_VERSION = 2


@dataclass
class Outcome:
    """What became of one recording."""

    audio: str
    system: str = ""  # its key among the record's systems
    key: str = ""  # a digest of the model, settings and options behind the turns
    status: Literal["pending", "ok", "failed", "discarded"] = "pending"
    error: str | None = None
    family: str | None = None  # with which it shares its labels
    voices: str = ""  # a digest of the enrolled people that it was searched for
    excluded: tuple[Span, ...] = ()  # what its files leave out
    duration_s: float | None = None
    excluded_s: float | None = None
    speech_s: float | None = None
    speakers: int | None = None
    turns: int | None = None
    signs: dict[str, float] = field(default_factory=dict)  # of the audio's quality


@dataclass
class Record:
    folder: Path
    catalogue: Catalogue = field(default_factory=Catalogue)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    systems: dict[str, dict[str, Any]] = field(default_factory=dict)
    tables: list[Path] = field(default_factory=list)

    def excluded(self, name: str) -> list[Span]:
        """Return what is withdrawn, with what was lifted but has not been diarized yet."""
        skipped = self.outcomes[name].excluded if name in self.outcomes else ()
        return union([*self.catalogue.recordings[name].excluded, *skipped])

    def write(self) -> None:
        """Keep the recordings that were given, and those of the others that have exclusions."""
        rows = {
            name: (vars(self.outcomes[name]) if name in self.outcomes else {}) | to_row(rec)
            for name, rec in sorted(self.catalogue.recordings.items())
            if name in self.outcomes or rec.excluded
        }
        head = {
            "format_version": FORMAT_VERSION,
            "folder": str(absolute(self.folder)),
            "tables": list(map(str, self.tables)),
            "systems": {
                o.system: self.systems[o.system] for o in self.outcomes.values() if o.system
            },
        }
        # A line for each recording is quick to write, even for thousands, and easy to search.
        lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(rows[name])}" for name in rows)
        opening = json.dumps(head, indent=1).removesuffix("\n}")
        write_text(
            self.folder / FOLDER_RECORD, f'{opening},\n "recordings": {{\n{lines}\n }}\n}}\n'
        )


def learnt_from(system: Mapping[str, Any]) -> dict[str, list[Span]] | None:
    """Return the stretches that a system's model was adapted on, by the digest of their audio.

    None means that it was not adapted.
    """
    return system.get("model", {}).get("learnt_from")


def output_folder(path: Path) -> Path | None:
    """Return the output folder that `path` is, or of which it is a file or an export."""
    for full in dict.fromkeys([absolute(path), path.resolve()]):
        nearest = [full, *full.parents][1:3] if full.is_file() else [full, *full.parents][:2]
        if found := [folder for folder in nearest if (folder / FOLDER_RECORD).is_file()]:
            return found[0]
    return None


def read_record(folder: Path) -> Record:
    """Return what the folder knows, with its paths as they are now if the project has moved."""
    record, path = Record(folder), folder / FOLDER_RECORD
    if path.exists():
        try:
            table = json.loads(path.read_bytes())
            if table["format_version"] not in (1, FORMAT_VERSION):
                raise InputError("was written by a later daylong; upgrade", path)
            _fill(record, table)
        except ValueError, KeyError, TypeError, AttributeError:
            remedy = f"restore it, or choose another folder and give it --exclude {EXCLUDE_UEM}"
            raise InputError(f"is damaged; {remedy}", path) from None
    return record


def read_with_list(folder: Path) -> Record:
    """Return the record, with any stretch that someone has added to the folder's exclude.uem."""
    record, uem = read_record(folder), folder / EXCLUDE_UEM
    for name, spans in (read_uem(uem) if record.outcomes and uem.exists() else {}).items():
        recording = record.catalogue.recordings.get(name)
        if recording is None:
            raise InputError(f"no recording has the id {name}; give it with --exclude", uem)
        known = set(record.excluded(name))
        recording.exclude(span for span in spans if span not in known)
    return record


def _fill(record: Record, table: dict[str, Any]) -> None:
    now, then = absolute(record.folder), table.get("folder")
    record.systems = table["systems"]
    record.tables = [moved_with(Path(path), then, now) for path in table.get("tables", ())]
    for name, row in table["recordings"].items():
        # Format 1 knew only the exclusions of its last run.
        recording = from_row(name, {"withdrawn": row.get("excluded")} | row, then, now)
        record.catalogue.recordings[name] = recording
        if "status" in row:
            values = {f.name: row[f.name] for f in fields(Outcome) if f.name in row}
            values |= {
                "audio": str(recording.audio),
                "excluded": tuple(map(tuple, row["excluded"])),
            }
            record.outcomes[name] = Outcome(**values)
            recording.duration = record.outcomes[name].duration_s
