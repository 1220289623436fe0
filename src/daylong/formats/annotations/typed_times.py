"""The times of stretches as people type them: seconds, `h:mm:ss`, or by the clock."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from daylong.errors import InputError
from daylong.formats.tables import THOUSANDS
from daylong.formats.text import (
    DAY,
    checked_span,
    parse_clock,
    parse_number,
    parse_seconds,
    seconds_since_midnight,
)
from daylong.formats.workbooks import is_workbook
from daylong.turns import Span

_HALF_DAY_MARK = re.compile(r"[ap]\.?m\.?$", re.I)
_HOURS_MINUTES = re.compile(r"\d\d?:\d\d")
_WHOLE_SECONDS = re.compile(r"([01]?\d|2[0-3]):\d\d:\d\d")
_DOTTED_CLOCK = re.compile(r"([01]?\d|2[0-4])([.,][0-5]\d?)?")
_TIME = r"\d+(?:[:h]\d+)*(?:\.\d+)?(?: ?[ap]m)?"
_BETWEEN = r" *(?:[-\u2013\u2014,;\t ]|to|till|until) *"
# It looks ahead, so that each time is tried with both of its neighbours.
_RANGE = re.compile(rf"(?<![\w/.:-])({_TIME}){_BETWEEN}(?=({_TIME})(?![\w/:-]))", re.I)


class Typed(NamedTuple):
    """A stretch as it was typed, with the units that its columns' names state."""

    start: str
    end: str
    line: int
    start_unit: str = ""
    end_unit: str = ""
    end_is_length: bool = False

    @property
    def by_clock(self) -> bool:
        return _is_clock(self.start, self.start_unit)

    @property
    def maybe_clock(self) -> bool:
        times = [self.start] if self.end_is_length else [self.start, self.end]
        return not self.start_unit and all(map(_WHOLE_SECONDS.fullmatch, times))

    def span(self) -> Span:
        """Return seconds from the start of the audio or, by the clock, from midnight."""
        start = _seconds(self.start, self.start_unit)
        if self.end_is_length:
            end = start + _length(self.end, self.end_unit, self.by_clock)
        elif self.by_clock != _is_clock(self.end, self.end_unit):
            raise ValueError(
                f"only one of {self.start} and {self.end} is a time of day; write both so "
                "(any time past the end of the audio will do for its end)"
            )
        else:
            end = _seconds(self.end, self.end_unit)
            if self.by_clock:
                self._check_half_of_day(start, end)
                end += DAY * (end < start)
        if end == start:
            raise ValueError("ends where it starts; correct the times, or delete the row")
        return checked_span(start, end)

    def _check_half_of_day(self, start: float, end: float) -> None:
        marked = [bool(_HALF_DAY_MARK.search(text)) for text in self[:2]]
        bare = [time for time, mark in zip((start, end), marked, strict=True) if not mark]
        if bare and max(bare) < 13 * 3600 and (end < start or any(marked)):
            raise ValueError(
                f"{self.start} to {self.end} could be before or after noon; use the 24-hour clock"
            )


def check_notation(stretches: Sequence[Typed], path: Path, separator: str) -> None:
    """Refuse numbers with two readings, unless another in the list shows its marks are decimal."""
    texts = [text for typed in stretches for text in typed[:2]]
    # Such as 0.500, which has no thousands, and 2.75, which has too many minutes.
    decimal_marks = {
        t[-4] for t in texts if re.search(r"[.,]\d{3}$", t) and not THOUSANDS.fullmatch(t)
    }
    has_hundredths = any(
        re.search(r"[.,]\d\d$", t) and not _DOTTED_CLOCK.fullmatch(t) for t in texts
    )
    if separator == ",":
        decimal_marks = {"."}
    for typed in stretches:
        for text, unit in ((typed.start, typed.start_unit), (typed.end, typed.end_unit)):
            grouped = THOUSANDS.fullmatch(text)
            if grouped and (grouped[1] not in decimal_marks or unit == "ms"):
                problem = f"{text!r} could be thousands or decimals; write no thousands mark"
                raise InputError(f"{problem}, or a fourth decimal", path, typed.line)
        if not has_hundredths and _is_dotted_clock(typed, is_workbook(path)):
            raise InputError(
                f"{typed.start} to {typed.end} could be seconds or times of day; write 13:30 for "
                "the clock, or for seconds name the columns start_s and end_s",
                path,
                typed.line,
            )


def names_a_stretch(cells: Sequence[str], after: float = 0.0) -> bool:
    """Say whether cells that should be remarks hold two times side by side.

    Two plain numbers count only if they rise. In separate cells they could as well be a visit and
    an age, so there the first must also be at least `after`, the end of the row's own stretch.
    """
    for found in _RANGE.finditer("\t".join(cells)):
        numbers = [float(text) for text in found.groups() if re.fullmatch(r"\d+(\.\d+)?", text)]
        in_one_cell = "\t" not in found[0]
        if len(numbers) == 2 and (in_one_cell or after <= numbers[0]) and numbers[0] < numbers[1]:
            return True
        if not numbers or (len(numbers) == 1 and in_one_cell):
            return True
    return False


def _is_dotted_clock(typed: Typed, drops_zeros: bool) -> bool:
    """Say whether a stretch is like `13.30` to `15.00`, which a workbook stores as 13.3 to 15."""
    minutes = r"[.,]\d\d?$" if drops_zeros else r"[.,]\d\d$"
    has_minutes = any(re.search(minutes, text) for text in typed[:2])
    return has_minutes and not typed.start_unit and all(map(_DOTTED_CLOCK.fullmatch, typed[:2]))


def _is_clock(text: str, unit: str) -> bool:
    is_like_one = _HOURS_MINUTES.fullmatch(text) or _HALF_DAY_MARK.search(text)
    return unit == "clock" or bool(is_like_one and not unit)


def _seconds(text: str, unit: str) -> float:
    if not _is_clock(text, unit):
        return parse_number(text) / 1000 if unit == "ms" else parse_seconds(text)
    return seconds_since_midnight(parse_clock("0:00" if text == "24:00" else text))


def _length(text: str, unit: str, by_clock: bool) -> float:
    if by_clock and not unit and ":" not in text:
        raise ValueError(f"a length of {text} could be minutes or seconds; write h:mm:ss")
    return parse_number(text) / 1000 if unit == "ms" else parse_seconds(text)
