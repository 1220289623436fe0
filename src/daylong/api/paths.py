"""The API takes strings wherever the package takes paths."""

from pathlib import Path


def optional_path(path: str | Path | None) -> Path | None:
    return Path(path) if path else None
