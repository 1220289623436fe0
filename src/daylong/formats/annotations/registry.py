"""The formats by name, and which of them a file or a folder holds."""

import logging
import re
from collections.abc import Callable
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from daylong.errors import InputError
from daylong.filenames import EXCLUDE_UEM
from daylong.formats.annotations import label_lines, segment_table, vtc
from daylong.formats.annotations.annotation import Annotations
from daylong.formats.annotations.companions import is_output_folder
from daylong.formats.annotations.speaker_names import is_speaker_tier
from daylong.formats.text import read_lines, some
from daylong.formats.workbooks import WORKBOOK_SUFFIXES, is_workbook

log = logging.getLogger(__name__)


class Format(NamedTuple):
    """A reader takes a path and returns `Annotations`; a writer takes both and returns text."""

    suffix: str
    reader: str
    writer: str | None = None
    one_recording: bool = True


# Where formats share a suffix, the first is the one written by default.
FORMATS = {
    "rttm": Format(".rttm", "rttm.read", "rttm.render", False),
    "vtc": Format(".rttm", "vtc.read", "vtc.render", False),
    "uem": Format(".uem", "rttm.read_stretches", "rttm.render_stretches", False),
    "eaf": Format(".eaf", "eaf.read", "eaf_writing.render"),
    "textgrid": Format(".TextGrid", "textgrid.read", "textgrid.render"),
    "audacity": Format(".txt", "label_lines.read", "label_lines.render"),
    "csv": Format(".csv", "segment_table.read", "segment_table.render", False),
    "elan-tab": Format(".txt", "elan_text.read"),
    "chat": Format(".cha", "chat.read"),
    "its": Format(".its", "lena.read"),
}
WRITABLE = [name for name, format in FORMATS.items() if format.writer]
_SYNONYMS = {"elan": "eaf", "cha": "chat", "lena": "its", "childproject": "csv"}
_SYNONYMS |= {"vtc-rttm": "vtc", "vtc-csv": "csv", "praat": "textgrid", "labels": "audacity"}
_TELLING_SUFFIXES = {".eaf": "eaf", ".textgrid": "textgrid", ".cha": "chat", ".its": "its"}
_VAGUE_SUFFIXES = {".txt", ".csv", ".tsv", ".lab", ".uem", *WORKBOOK_SUFFIXES}
_UEM_LINE = re.compile(rf"\S+\s+[01A]\s+{label_lines.TIME.pattern}\s+{label_lines.TIME.pattern}")


def load(function: str) -> Callable[..., Any]:
    """Import on demand, so that reading an RTTM loads no XML library."""
    module, name = function.split(".")
    return getattr(import_module(f"{__package__}.{module}"), name)


def format_name(name: str) -> str:
    """Return the key in `FORMATS` of a format as a user names it."""
    key = name.lower().lstrip(".").replace("_", "-")
    if (key := _SYNONYMS.get(key, key)) not in FORMATS:
        raise InputError(f"{name!r} is not an annotation format; choose from {', '.join(FORMATS)}")
    return key


def detect_format(path: Path) -> str | None:
    """Return a file's format by its suffix or, where that leaves a doubt, by its first lines."""
    suffix = path.suffix.lower()
    if suffix in _TELLING_SUFFIXES or suffix == ".uem":
        return _TELLING_SUFFIXES.get(suffix, "uem")
    if is_workbook(path):
        return "csv" if segment_table.is_table(path) else None
    lines = [line for _, line in islice(read_lines(path, ("#", '"#', ";;")), 5)]
    first = lines[0] if lines else ""
    if suffix == ".rttm" or first.startswith(("SPEAKER ", "SPKR-INFO ")):
        return "rttm"
    if _UEM_LINE.fullmatch(first):
        return "uem"
    if not first or label_lines.split(first):
        return "audacity"
    if segment_table.is_table(path):
        return "csv"
    if any(map(_is_elan_row, lines)):
        return "elan-tab"
    # A list with a faulty first line: its reader names the fault.
    return "audacity" if any(map(label_lines.split, lines)) else None


def _is_elan_row(line: str) -> bool:
    cells = line.replace('"', "").split("\t")
    return (len(cells) > 4 or is_speaker_tier(cells[0])) and any(
        map(label_lines.TIME.fullmatch, cells)
    )


def read_file(path: Path, format: str | None) -> Annotations:
    """Return what a file holds, with every label as it stands."""
    if format is None:
        raise InputError(
            "is in no known annotation format; "
            "give a table a header such as recording,start,end, or name the format",
            path,
        )
    annotations: Annotations = load(FORMATS[format].reader)(path)
    for annotation in annotations.values():
        annotation.source = path
    return annotations


def annotation_files(folder: Path, format: str | None = None) -> list[Path]:
    """Return the annotation files in and below a folder.

    Tables and lists beside files that are surely annotations do not count.
    """
    if is_output_folder(folder):  # whose subfolders hold copies
        return sorted(folder.glob("[!.]*.rttm"))
    files = visible_files(folder)
    # VTC 2 may keep its turns from before smoothing, beside the final ones.
    raw = {path.with_name(f"raw_{path.name}") for path in folder.rglob("rttm*")}
    files = [path for path in files if raw.isdisjoint((path, path.parent))]
    files = [path for path in files if not path.name.endswith(f".{EXCLUDE_UEM}")]
    # VTC 1.0 writes all.rttm beside a file for each class.
    vtc_runs = {path.parent for path in files if path.name == "all.rttm"}
    files = [p for p in files if not (p.parent in vtc_runs and p.stem in vtc.LABELS)]
    if format:
        return [path for path in files if path.suffix.lower() == FORMATS[format].suffix.lower()]
    telling = {*_TELLING_SUFFIXES, ".rttm"}
    sure = [path for path in files if path.suffix.lower() in telling or path.name == "rttm"]
    others = [path for path in files if path.suffix.lower() in _VAGUE_SUFFIXES]
    uems = [path for path in others if path.suffix.lower() == ".uem"]
    readable = [path for path in others if path not in uems and _is_annotation(path)]
    if skipped := readable if sure else sorted(set(others) - {*readable, *uems}):
        log.warning("%s: not read: %s", folder, some([path.name for path in skipped]))
    return sure or readable or uems


def visible_files(folder: Path) -> list[Path]:
    """Return the files at any depth, without hidden ones and the locks that Excel leaves."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )


def _is_annotation(path: Path) -> bool:
    try:
        return detect_format(path) is not None
    except InputError:
        return False
