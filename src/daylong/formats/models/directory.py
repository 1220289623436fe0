"""A model: a directory of arrays and networks, described by model.json. Nothing is pickled."""

import json
import struct
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np

from daylong import __version__
from daylong.errors import InputError
from daylong.formats.settings import to_table
from daylong.runner import atomic, write_text

FORMAT_VERSION = 2
PACKAGED = Path(__file__).resolve().parents[2] / "model"


DESCRIPTION = "model.json"
LEARNT_FROM_THE_RECORDING = ("drift", "noise", "separation")  # keys of [speakers] in 0.1.0


class Kind(StrEnum):
    IVECTOR = "ivector"
    NEURAL = "neural"


class Model(NamedTuple):
    directory: Path
    kind: Kind
    outputs: tuple[str, ...]  # the activity network's, in order
    fixed: dict[str, Any]  # settings tables that the parameters were trained for
    defaults: dict[str, Any]  # settings tables that a regime may override
    provenance: dict[str, Any]


def find_model(name: str | Path) -> Path:
    """Return the directory that a regime's `model` or the option --model names."""
    return PACKAGED if str(name) in ("packaged", "large") else Path(name).expanduser()


def write_model(
    directory: Path,
    kind: Kind,
    fixed: Mapping[str, Any],
    defaults: Mapping[str, Any],
    provenance: Mapping[str, Any],
    outputs: Sequence[str] = (),
) -> None:
    """Describe the files in `directory`. Settings are given as {table name: dataclass}."""
    description = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "outputs": list(outputs),
        "fixed": {name: to_table(settings) for name, settings in fixed.items()},
        "defaults": {name: to_table(settings) for name, settings in defaults.items()},
        "provenance": {"daylong": __version__, **provenance},
    }
    write_text(directory / DESCRIPTION, json.dumps(description, indent=1) + "\n")


def read_model(directory: Path) -> Model:
    path = directory / DESCRIPTION
    if not path.is_file():
        remedy = "name the folder from `daylong adapt`, exp/NAME/model, packaged or large"
        raise InputError(f"no model.json here; {remedy}", directory)
    try:
        description = json.loads(path.read_text("utf-8"))
        version = description["format_version"]
        if version == 1:
            description = _from_format_1(description, directory)
        elif version != FORMAT_VERSION:
            raise InputError(
                f"the model has format {version}, and this daylong reads format {FORMAT_VERSION};"
                " use the version that trained it, or train it again",
                path,
            )
        tables = (dict(description[part]) for part in ("fixed", "defaults", "provenance"))
        return Model(directory, Kind(description["kind"]), tuple(description["outputs"]), *tables)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"damaged ({error}); copy or train the model again", path) from error


def _from_format_1(description: dict[str, Any], directory: Path) -> dict[str, Any]:
    """Add what that format left unsaid, and drop the settings that only its clustering had."""
    if not (directory / "activity.onnx").exists():
        return description | {"kind": Kind.IVECTOR, "outputs": []}
    speakers = description["defaults"].get("speakers", {})
    for key in LEARNT_FROM_THE_RECORDING:
        speakers.pop(key, None)
    if speakers.get("type_weight") == 0.3:  # its default, which was on another scale
        del speakers["type_weight"]
    outputs = ["KCHI", "OCH", "FEM", "MAL", "speech", "overlap", "change"]
    return description | {"kind": Kind.NEURAL, "outputs": outputs}


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with atomic(path, "wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def append_array(stream: IO[bytes], array: np.ndarray) -> None:
    """Write one array for `np.load`. Given the file itself, NumPy misses a failed last write."""
    np.save(SimpleNamespace(write=stream.write), array, allow_pickle=False)


def map_arrays(path: Path) -> dict[str, np.ndarray]:
    """Memory-map what `save_arrays` wrote, so that jobs share one copy. `np.load` maps no .npz."""
    arrays = {}
    try:
        with path.open("rb") as file:
            for member in ZipFile(file).infolist():
                file.seek(member.header_offset + 26)  # the lengths of two fields before the data
                file.seek(sum(struct.unpack("<2H", file.read(4))), 1)
                np.lib.format.read_magic(file)
                shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
                if dtype.kind != "f":
                    raise ValueError("only numbers are mapped")
                mapped = np.memmap(file, dtype, "r", file.tell(), shape, "F" if is_fortran else "C")
                arrays[member.filename.removesuffix(".npy")] = np.asarray(mapped)
    except ValueError, EOFError, BadZipFile, struct.error:
        return load_arrays(path)  # It reads a compressed file, and says what is wrong with others.
    return arrays


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file:
            return dict(np.load(file, allow_pickle=False))
    except (ValueError, EOFError, BadZipFile) as error:
        raise InputError("not an archive of plain arrays; copy or make it again", path) from error
