"""What lets a later release carry on from the stage directories of an earlier one."""

import dataclasses
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from daylong.runner.fingerprints import RECORD

# The keys of [speech] in 0.1.0, from which the names of its shared directories were made.
FIRST_SPEECH_KEYS = (
    *("reference", "detector", "threshold", "energy_margin"),
    *("source", "file", "sha256", "shift"),
)


def is_between(version: str, oldest: str, newest: str) -> bool:
    def numbers(text: str) -> list[int]:
        return list(map(int, re.findall(r"\d+", text)))

    return numbers(oldest) <= numbers(version) <= numbers(newest)


def without_unused_additions(
    arguments: Mapping[str, Any], recorded: Mapping[str, Any]
) -> dict[str, Any]:
    """Drop the arguments and settings that a stage has gained since its record, if they are unset.

    An added argument is unset while it is None, and an added setting while it has its default.
    """
    return {
        name: _pruned(value, recorded.get(name))
        for name, value in arguments.items()
        if name in recorded or value is not None
    }


def fields_in_use(settings: Any, known: Collection[str]) -> dict[str, Any]:
    """Return those fields of a dataclass that are `known`, or differ from their defaults."""
    return {
        field.name: getattr(settings, field.name)
        for field in dataclasses.fields(settings)
        if field.name in known or getattr(settings, field.name) != field.default
    }


def is_newer_than_record(output: Path) -> bool:
    """Say whether an output was edited, for a record of 0.1.0, which holds no fingerprints of them.

    The record was the last file that its stage wrote.
    """
    newest = max(path.stat().st_mtime for path in (output, *output.rglob("*")))
    return newest > output.with_name(RECORD).stat().st_mtime


def _pruned(value: Any, recorded: Any) -> Any:
    if not recorded or not isinstance(recorded, dict):
        return value
    if dataclasses.is_dataclass(value):
        value = fields_in_use(value, recorded)
    if isinstance(value, Mapping):
        return {key: _pruned(item, recorded.get(key)) for key, item in value.items()}
    return value
