"""ELAN's tab-delimited export: tier, perhaps participant, begin, end, perhaps duration, text."""

import logging
import math
import re
from collections import defaultdict
from itertools import takewhile
from pathlib import Path
from statistics import median

from daylong.errors import InputError
from daylong.formats.annotations.annotation import Annotations, sole_recording
from daylong.formats.annotations.clips import Interval
from daylong.formats.annotations.label_lines import TIME
from daylong.formats.annotations.tiers import from_tiers
from daylong.formats.text import checked_span, located, parse_seconds, plain_name, read_lines

log = logging.getLogger(__name__)

# A typical annotation lasts more milliseconds than this, and fewer seconds.
_TYPICAL_LENGTH = 50


def read(path: Path) -> Annotations:
    lines = dict(read_lines(path, comments=("#", '"#')))
    rows, origins = [], set()
    for number, line in lines.items():
        tier, *cells = (cell.strip().strip('"') for cell in line.split("\t"))
        origins |= {cell for cell in cells[-1:] if cell.endswith(".eaf")}
        with located(path, number):
            rows.append((number, plain_name(tier), _interval(cells)))
    if len(origins) > 1:
        raise InputError("is an export of several ELAN files; give their folder instead", path)
    per_second = _units_per_second([row[2] for row in rows], "\n".join(lines.values()), path)
    tiers, faults = defaultdict[str, list[Interval]](list), dict[str, InputError]()
    for number, tier, (start, end, text) in rows:
        intervals = tiers[tier]
        try:
            intervals.append(Interval(*checked_span(start / per_second, end / per_second), text))
        except ValueError as error:
            faults.setdefault(tier, InputError(str(error), path, number))
    with located(path):
        return sole_recording(path, from_tiers(tiers, {}, faults))


def _units_per_second(intervals: list[Interval], text: str, path: Path) -> int:
    """Judge by all the values, since spreadsheets turn 4.0 into 4 and scripts 3150 into 3150.0."""
    are_whole = all(time.is_integer() for start, end, _ in intervals for time in (start, end))
    if not intervals or not are_whole or re.search(r'\t"?\d+:\d\d:\d\d[\d.,]*"?\t', text):
        return 1
    if median(end - start for start, end, _ in intervals) < _TYPICAL_LENGTH:
        return 1
    if re.search(r"\t\d+[.,]0+\t", text):
        log.warning("%s: all its times are whole numbers, so they are read as milliseconds", path)
    return 1000


def _interval(cells: list[str]) -> Interval:
    readings = [own for own in (_reading(cells), _reading(cells[1:])) if len(own[0]) > 1]
    if not readings:
        shown = " | ".join(filter(None, cells))[:60]
        problem = (
            f"has no begin and end time in {shown!r}" if shown else "has no begin and end time"
        )
        raise ValueError(f"{problem}; export both from ELAN, separated by tabs")
    # A participant may be a number too; the duration then shows where the times begin.
    checked = ((t, text) for t, text in readings if len(t) > 2 and abs(t[1] - t[0] - t[2]) < 0.002)
    (start, end, *_), text = next(checked, readings[0])
    return Interval(start, end, text)


def _reading(cells: list[str]) -> tuple[list[float], str]:
    """Return the leading times and the text that follows them.

    ELAN may export each time in several notations side by side; only the first is kept.
    """
    values = [round(parse_seconds(cell), 3) for cell in takewhile(TIME.fullmatch, cells)]
    factors = (1, 1000) if len(values) > 3 else ()
    times = values[:1]
    for value in values[1:]:
        if not any(math.isclose(value, factor * times[-1]) for factor in factors):
            times.append(value)
    return times, "".join(cells[len(values) :][:1])
