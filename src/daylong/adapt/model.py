"""Write an adapted model: the old one's files with a head or a tuned network, and new settings."""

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
from daylong.formats.models.networks import ACTIVITY
from daylong.formats.models.parts import copy_part, save_parts

_TABLES = ("speech", "embedding", "speakers", "words")


def write_adapted(
    out: Path,
    system: System,
    learnt: Head | Path,
    parts: Collection[Part],
    provenance: Mapping[str, Any] | None = None,
    without: Collection[str] = (),
) -> None:
    """Write the system's model and settings with what a head, or a tuned network, has learnt."""
    old, heads = read_model(system.model), head_files(system.model)
    outputs = outputs_with(system.model, parts)
    files = {file.name: file for file in parameter_files(system.model) if file.name not in without}
    out.mkdir(parents=True, exist_ok=True)
    if isinstance(learnt, Path):  # It has also learnt what the earlier heads said.
        files = {name: file for name, file in files.items() if file not in heads}
        files[ACTIVITY] = learnt
    elif kept := [column for part in COLUMNS if part in parts for column in COLUMNS[part]]:
        columns = [outputs.index(OUTPUTS[column]) for column in kept]
        save_parts(head_file(out, len(heads) + 1), learnt.select(kept, columns))
    for name, file in files.items():
        copy_part(file, out / name)
    config = _without_paths(system)
    fixed = {name: getattr(config, name) for name in old.fixed}
    defaults = {name: getattr(config, name) for name in (*_TABLES, *old.defaults)}
    write_model(out, Kind.NEURAL, fixed, defaults, old.provenance | {**(provenance or {})}, outputs)


def outputs_with(model: Path, parts: Collection[Part]) -> list[str]:
    """Return the model's outputs, and then any that the parts add."""
    wanted = (OUTPUTS[column] for part in COLUMNS if part in parts for column in COLUMNS[part])
    return list(dict.fromkeys([*read_model(model).outputs, *wanted]))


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
