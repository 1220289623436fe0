"""Write an adapted model: the old one's networks, one more head, and new settings."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from daylong.algorithms.adaptation.parts import COLUMNS, Part
from daylong.algorithms.neural.activity import OUTPUTS
from daylong.algorithms.neural.heads import Head
from daylong.config import Config, load_config
from daylong.diarize.route import System
from daylong.formats.models.activity import head_file, head_files
from daylong.formats.models.directory import Kind, read_model, write_model
from daylong.formats.models.parts import copy_part, save_parts

_TABLES = ("speech", "embedding", "speakers", "words")


def write_adapted(
    out: Path,
    system: System,
    head: Head,
    parts: Collection[Part],
    provenance: Mapping[str, Any] | None = None,
) -> None:
    """Write the system's model with its settings, and with what `head` teaches of `parts`."""
    old = read_model(system.model)
    out.mkdir(parents=True, exist_ok=True)
    for file in parameter_files(system.model):
        copy_part(file, out / file.name)
    kept = [
        column
        for part in COLUMNS
        for column in COLUMNS[part]
        if part in parts and head.linear[:, column].any()
    ]
    outputs = list(dict.fromkeys([*old.outputs, *(OUTPUTS[column] for column in kept)]))
    if kept:
        columns = [outputs.index(OUTPUTS[column]) for column in kept]
        save_parts(head_file(out, len(head_files(system.model)) + 1), head.select(kept, columns))
    config = _without_paths(system)
    fixed = {name: getattr(config, name) for name in old.fixed}
    defaults = {name: getattr(config, name) for name in (*_TABLES, *old.defaults)}
    write_model(out, Kind.NEURAL, fixed, defaults, old.provenance | {**(provenance or {})}, outputs)


def parameter_files(model: Path) -> list[Path]:
    return [*model.glob("*.onnx"), *model.glob("*.npz")]


def _without_paths(system: System) -> Config:
    """Return the settings, but not where on this machine a --config file said that networks lie."""
    config, own = system.config, load_config(None, system.model)
    if Path(config.speech.source).expanduser().exists():
        config = replace(config, speech=replace(config.speech, source=own.speech.source))
    if config.embedding.source and Path(config.embedding.source).expanduser().exists():
        config = replace(config, embedding=own.embedding)
    return config
