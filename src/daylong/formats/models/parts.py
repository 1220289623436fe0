"""Model parts and accumulators: named tuples of arrays, each stored as one .npz file."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from daylong.errors import InputError
from daylong.formats.models.directory import load_arrays, map_arrays, read_model, save_arrays
from daylong.formats.settings import from_table
from daylong.runner import atomic

UBM = "ubm.npz"
EXTRACTOR = "extractor.npz"
PLDA = "plda.npz"


def save_parts(path: Path, *parts: Any) -> None:
    """Store parts whose fields have different names."""
    save_arrays(path, {k: v for part in parts for k, v in part._asdict().items()})


def load_part[Part: tuple[Any, ...]](path: Path, kind: type[Part], mapped: bool = False) -> Part:
    arrays = map_arrays(path) if mapped else load_arrays(path)
    try:
        return kind(*(arrays[name] for name in kind._fields))  # type: ignore[attr-defined]
    except KeyError as error:
        raise InputError(f"holds no array {error}; train or copy it again", path) from None


def sum_parts[Part: tuple[Any, ...]](paths: Sequence[Path], kind: type[Part]) -> Part:
    """Add up shards' accumulators in order, holding two at a time."""
    total = load_part(paths[0], kind)
    for path in paths[1:]:
        for running, addend in zip(total, load_part(path, kind), strict=True):
            running += addend
    return total


def copy_part(source: Path, target: Path) -> None:
    with source.open("rb") as original, atomic(target, "wb") as copy:
        shutil.copyfileobj(original, copy, 1 << 20)


def require_part(directory: Path, name: str, stage: int) -> Path:
    if not (directory / name).is_file():
        raise InputError(f"no {name} is there; name the directory of stage {stage}", directory)
    return directory / name


def trained_with[Settings](directory: Path, table: str, kind: type[Settings]) -> Settings:
    """Return one of the settings tables that a model, or a part of one, was trained with."""
    try:
        return from_table(kind, read_model(directory).fixed[table], table)
    except (KeyError, ValueError) as error:
        raise InputError(f"no usable [{table}] ({error}); train it again", directory) from None
