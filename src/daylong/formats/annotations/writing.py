"""Annotations to a file or a folder, in any format that can be written."""

import re
from collections.abc import Iterable
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.annotations.annotation import Annotations, without_excluded
from daylong.formats.annotations.companions import exclusions_path
from daylong.formats.annotations.registry import FORMATS, WRITABLE, format_name, load
from daylong.formats.annotations.rttm import uem_text
from daylong.formats.outputs import write_outputs
from daylong.formats.text import located

_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|]|^\.')


def write_annotations(
    out: Path, annotations: Annotations, format: str | None = None, inputs: Iterable[Path] = ()
) -> list[Path]:
    """Write one file or, if `out` is a folder or has no suffix, one for each recording.

    No input and no edited file is replaced. Returns the files' paths.
    """
    if out.is_dir() or not out.suffix:
        name = output_format(out, format)
        paths = {out / file_name(key, name): {key: own} for key, own in annotations.items()}
        if len(paths) < len(annotations):
            raise InputError("two recordings would get one file name; rename one", out)
    else:
        paths = {out: annotations}
    sources = [annotation.source for annotation in annotations.values() if annotation.source]
    texts: dict[Path, str] = {}
    for path, part in paths.items():
        texts |= annotation_texts(path, part, format)
    write_outputs(texts, [*inputs, *sources])
    return list(paths)


def annotation_texts(
    path: Path, annotations: Annotations, format: str | None = None
) -> dict[Path, str]:
    """Return the text for `path` and, if its format cannot hold exclusions, for their list."""
    texts = {path: annotations_text(path, annotations, format)}
    excluded = {name: annotation.excluded for name, annotation in annotations.items()}
    if any(excluded.values()) and FORMATS[output_format(path, format)].suffix == ".rttm":
        texts[exclusions_path(path)] = uem_text(excluded)
    return texts


def annotations_text(path: Path, annotations: Annotations, format: str | None = None) -> str:
    """Return what the file at `path` should hold."""
    name = output_format(path, format)
    if FORMATS[name].one_recording and len(annotations) != 1:
        raise InputError(
            f"{name} holds one recording, not {len(annotations)}; "
            f"name a folder as the output, with --to {name}",
            path,
        )
    annotations = {key: without_excluded(annotation) for key, annotation in annotations.items()}
    with located(path):
        return load(FORMATS[name].writer or "")(annotations, path)


def output_format(path: Path, format: str | None) -> str:
    by_suffix = (name for name in FORMATS if FORMATS[name].suffix.lower() == path.suffix.lower())
    name = format_name(format) if format else next(by_suffix, None)
    if name is None or name not in WRITABLE:
        problem = f"{name} can be read but not written" if name else "its name tells no format"
        raise InputError(f"{problem}; give --to with one of {', '.join(WRITABLE)}", path)
    return name


def file_name(recording: str, format: str) -> str:
    """Return a name that stays inside its folder on every system, whatever the id holds."""
    return _NOT_IN_FILE_NAMES.sub("_", recording) + FORMATS[format].suffix
