"""Lines of start, end and perhaps a label: Audacity's label tracks, and lists typed by hand."""

import re
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.annotations.annotation import Annotation, Annotations, sole_recording
from daylong.formats.annotations.speaker_names import EXCLUDED, undeclared_type
from daylong.formats.text import checked_span, located, parse_seconds, plain_name, read_lines
from daylong.turns import Turn, in_order

UNLABELLED = "unlabelled"
TIME = re.compile(r"\d[\d:]*(?:[.,]\d+)?(?:[eE][-+]?\d+)?", re.ASCII)
# A comment (not a spreadsheet's #REF!), Audacity's frequency range, or an empty row.
SKIPPED = re.compile(r"#(?![A-Z/0]+[!?]|N/A)|\\|[,;]+$")
_BETWEEN = r"(?:\s*(?:[;|\u2013\u2014]|-+>|-(?=\s))\s*|-|,?\s+(?:to\s+)?)"
_EDGE = rf"(-?{TIME.pattern}(?i: ?[ap]\.?m\b\.?)?)"
_SPACED = re.compile(rf"{_EDGE}{_BETWEEN}{_EDGE}(?:(?:,(?!\d)|[\s;|])(.*))?", re.ASCII)
_POINT_TIME = r"(-?\d[\d:]*(?:\.\d+)?(?:[eE][-+]?\d+)?)"
_COMMAS = re.compile(rf"{_POINT_TIME},{_POINT_TIME}(?:,(.*))?", re.ASCII)
_QUOTED = re.compile(r'(?<![^\s,;])"([^"]*)"(?![^\s,;])')


def split(line: str) -> tuple[str, str, str] | None:
    """Return the start, end and label of a line that is a stretch."""
    line = _QUOTED.sub(r"\1", line)
    found = _SPACED.fullmatch(line) or _COMMAS.fullmatch(line)
    if found is None:
        return None
    start, end, label = found.groups("")
    if "\t" in line:
        return start, end, label
    # With a third number, the first might be a recording; Audacity's tabs leave no such doubt.
    label = label.strip(" ,;")
    return None if TIME.fullmatch(re.split(r"[ ,;|]", label)[0]) else (start, end, label)


def split_or_refuse(line: str) -> tuple[str, str, str]:
    if (fields := split(line)) is None:
        raise ValueError(
            f"{line[:60]!r} is not a stretch; write START END LABEL, or put # first, "
            "or give a table the header recording,start,end"
        )
    return fields


def read(path: Path) -> Annotations:
    annotation, has_marks = Annotation(), False
    for number, line in read_lines(path):
        if SKIPPED.match(line):
            continue
        with located(path, number):
            start, end, label = split_or_refuse(line)
        label, has_marks = plain_name(label) or UNLABELLED, has_marks or not (start + end).isdigit()
        try:
            span = checked_span(parse_seconds(start), parse_seconds(end))
            annotation.turns.append(Turn(*span, label))
        except ValueError as error:
            annotation.faults.setdefault(label, InputError(str(error), path, number))
    annotation.unit_is_assumed = not has_marks and len(annotation.turns) > 2
    return sole_recording(path, annotation)


def render(annotations: Annotations, path: Path) -> str:
    [annotation] = annotations.values()
    rows = all_rows(annotation)
    return "".join(f"{turn.start:.6f}\t{turn.end:.6f}\t{_label(turn)}\n" for turn in rows)


def all_rows(annotation: Annotation) -> list[Turn]:
    """Return people's turns, electronic sound and excluded stretches, for a format of one list."""
    excluded = (Turn(*span, EXCLUDED) for span in annotation.excluded)
    return in_order([*annotation.turns, *annotation.electronic, *excluded])


def _label(turn: Turn) -> str:
    name, kind = plain_name(turn.speaker), undeclared_type(turn)
    return f"{name} ({kind})" if kind else name
