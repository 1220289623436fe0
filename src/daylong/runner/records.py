"""`stage.json`: what made a directory, and whether that still holds."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from daylong.errors import InputError
from daylong.runner.files import write_text
from daylong.runner.fingerprints import RECORD, fingerprint


@dataclass
class Record:
    """What made a directory. It holds no dates, so redoing a stage outdates none after it."""

    stage: int = field(compare=False)
    function: str
    version: str
    directory: str
    settings: dict[str, Any]
    inputs: dict[str, str]  # path: fingerprint
    finished: bool = field(default=False, compare=False)
    outputs: list[str] = field(default_factory=list, compare=False)
    fingerprints: dict[str, str] = field(default_factory=dict, compare=False)  # of the outputs
    block_bytes: int = field(default=0, compare=False)


def read_record(directory: Path) -> Record | None:
    path = directory / RECORD
    if not path.is_file():
        return None
    try:
        return Record(**json.loads(path.read_bytes()))
    except ValueError, TypeError:
        raise InputError(
            "not a record that this version can read; remove the directory", path
        ) from None


def write_record(directory: Path, record: Record) -> None:
    write_text(directory / RECORD, json.dumps(vars(record), indent=1) + "\n")


def change(old: Record, new: Record) -> str:
    """Say how two unequal records differ."""
    if old.function != new.function:
        return "it holds other or abandoned work"
    if (old.version, old.directory) != (new.version, new.directory):
        return f"it was made by version {old.version} in {old.directory}"
    for name, digest in new.inputs.items():
        if old.inputs.get(name) != digest:
            return f"{name} has changed"
    return "a setting has changed"


def history(directory: Path, found: dict[Path, Record] | None = None) -> dict[Path, Record]:
    """Return the records of the directory and of all that it was made from, earliest first."""
    found = {} if found is None else found
    record = None if directory in found else read_record(directory)
    if record is not None:
        # The sources of a copied directory, such as a colleague's model, are not checked.
        if record.directory == str(directory):
            for source in record.inputs:
                history(Path(source), found)
        found[directory] = record
    return found


def provenance(directory: Path) -> list[dict[str, Any]]:
    """Return the version and settings of each stage behind a directory, without any paths."""
    return [
        {"stage": r.stage, "function": r.function, "version": r.version, "settings": r.settings}
        for r in history(directory.resolve()).values()
    ]


def check_current(sources: list[Path]) -> None:
    """Refuse inputs that are unfinished, or whose own inputs have changed, however far back."""
    records: dict[Path, Record] = {}
    for source in sources:
        history(source, records)
    current = cache(fingerprint)
    for directory, record in records.items():
        if not record.finished:
            raise InputError(f"unfinished; rerun stage {record.stage}", directory)
        if record.directory != str(directory):
            continue
        for name, recorded in record.inputs.items():
            # Features deleted to save space do not outdate the model trained on them.
            if Path(name).exists() and current(Path(name)) != recorded:
                message = f"outdated, as {name} has changed; rerun stage {record.stage}"
                raise InputError(message, directory)
