"""Write an adapted model: the old one's files, with tuned layers grafted on, and new settings."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from daylong.adapt.learning import Lessons
from daylong.algorithms.adaptation.grafting import Blend, graft
from daylong.algorithms.adaptation.parts import COLUMNS, Part
from daylong.algorithms.neural.activity import N_OUTPUTS, OUTPUTS, TYPES
from daylong.config import Config, load_config
from daylong.diarize.route import System
from daylong.formats.kaldi.pieces import TYPE_CORRECTION
from daylong.formats.models.directory import Kind, read_model, write_model
from daylong.formats.models.networks import ACTIVITY
from daylong.formats.models.parts import copy_part
from daylong.runner import atomic

_TABLES = ("speech", "embedding", "speakers", "words")


def write_adapted(
    out: Path,
    system: System,
    lessons: Lessons,
    parts: Collection[Part],
    fold: int | None = None,
    provenance: Mapping[str, Any] | None = None,
) -> None:
    """Write the system's model with the parts that it has learnt without one fold, or from all."""
    old, files = read_model(system.model), {own.name: own for own in parameter_files(system.model)}
    columns = [column for part in COLUMNS if part in parts for column in COLUMNS[part]]
    is_kept = np.isin(np.arange(N_OUTPUTS), columns)
    blend = Blend(*(own * is_kept for own in lessons.blend))
    outputs = list(dict.fromkeys([*old.outputs, *compress(OUTPUTS, blend.trust)]))
    out.mkdir(parents=True, exist_ok=True)
    if blend.trust.any():
        with atomic(out / ACTIVITY, "wb") as network:
            original = files.pop(ACTIVITY).read_bytes()
            network.write(graft(original, old.outputs, lessons.weights(fold), blend, outputs))
    # The x-vectors' opinion of the types is easily misled by a recorder. It gives way where the
    # annotations can teach every type.
    if Part.TYPES in parts and lessons.teachable[TYPES].all():
        files.pop(TYPE_CORRECTION, None)
    for name, file in files.items():
        copy_part(file, out / name)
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
