"""Kaldi's tables, in which each line is a key and a value."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from daylong.errors import InputError
from daylong.formats.text import read_lines
from daylong.runner import atomic


def read_pairs(path: Path, parse: Callable[[str], Any] = str) -> dict[str, Any]:
    """Return the parsed values by key, in the file's order. `parse` refuses with ValueError."""
    table = {}
    for number, line in read_lines(path):
        key, *value = line.split(maxsplit=1)
        if not value and path.name != "text":  # Kaldi allows an empty transcript.
            raise InputError(f"'{key}' has no value; complete the line", path, number)
        if key in table:
            raise InputError(f"'{key}' is listed twice; keep one line", path, number)
        try:
            table[key] = parse(value[0] if value else "")
        except ValueError as error:
            raise InputError(f"{error}; correct the line", path, number) from None
    return table


def write_pairs(path: Path, table: Mapping[str, object]) -> None:
    """Write a table sorted as Kaldi requires: code points order as UTF-8 bytes do."""
    with atomic(path) as stream:
        stream.writelines(f"{key} {table[key]}".rstrip() + "\n" for key in sorted(table))
