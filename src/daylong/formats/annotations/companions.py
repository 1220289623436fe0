"""What lies beside an annotation file and belongs to it: its exclusions and its details."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from daylong.filenames import EXCLUDE_UEM, FOLDER_RECORD
from daylong.formats.annotations.annotation import Annotations
from daylong.formats.annotations.details import (
    details_path,
    read_details,
    split_electronic,
    with_details,
)
from daylong.formats.annotations.rttm import read_uem
from daylong.formats.text import to_id


def is_output_folder(folder: Path) -> bool:
    return (folder / FOLDER_RECORD).is_file()


def exported_format(path: Path) -> str | None:
    """Return `vtc` for an output folder's export, whose labels alone may leave `CHI` in doubt."""
    folder = path.absolute().parent
    return "vtc" if folder.name == "vtc" and is_output_folder(folder.parent) else None


def exclusions_path(path: Path) -> Path:
    """Return where the exclusions of an RTTM go, since other tools would take them for turns."""
    return path.with_name(f"{path.stem}.{EXCLUDE_UEM}")


def add_companions(files: Mapping[Path, Annotations]) -> None:
    """Add what each file's own list of exclusions says, and the output folder that holds it."""
    read_list = cache(read_uem)  # A folder's list serves all its files.
    for path, annotations in files.items():
        folders = filter(is_output_folder, path.resolve().parents[:2])
        lists = [exclusions_path(path), *(folder / EXCLUDE_UEM for folder in folders)]
        for excluded in map(read_list, filter(Path.is_file, lists)):
            for name, annotation in annotations.items():
                # A file without ids is named after its recording, whatever its audio is called.
                names = [name] if annotation.named else [to_id(path.stem), name]
                annotation.excluded += next(filter(None, map(excluded.get, names)), [])
        if path.suffix == ".rttm" and details_path(path).is_file():
            _add_details(annotations, details_path(path))


def _add_details(annotations: Annotations, path: Path) -> None:
    for name, details in read_details(path).items():
        if name in annotations:
            people, annotations[name].electronic = split_electronic(details)
            annotations[name].turns = with_details(annotations[name].turns, people)
