"""Users' text files, and the numbers and times that they type in them."""

import datetime
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from daylong.errors import InputError
from daylong.turns import Span

DAY = 86400  # seconds
# No recording is longer. A later time is a slip, or milliseconds taken for seconds.
MAX_SECONDS = 10 * DAY
_YEARS = range(1900, 2200)
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_LINE_END = re.compile(r"\r\n?")
_NOT_IN_IDS = re.compile(r"^[#;]|[\x00-\x1f\ud800-\udfff]")
_MONTH_NAME_DATES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d+)?)")


def read_text(path: Path) -> str:
    """Return a UTF-8, UTF-16, Windows-1252 or Latin-1 file's text, with `\\n` for line ends."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}); check the path", path) from None
    return _LINE_END.sub("\n", data.decode() if data.isascii() else _decoded(data))


def _decoded(data: bytes) -> str:
    from bs4 import UnicodeDammit  # slow to load, and ASCII does not need it

    return UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""


def read_lines(path: Path, comments: tuple[str, ...] = ()) -> Iterator[tuple[int, str]]:
    """Yield the number and stripped text of each line that is neither blank nor a comment."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        line = line.strip()
        if line and not line.startswith(comments):
            yield number, line


def plain_name(text: str) -> str:
    """Return a name with its accents and spaces in one spelling, so that equal names match."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def one_word(text: str) -> str:
    """Return a name that fits a space-separated field."""
    return plain_name(text).replace(" ", "_")


def to_id(text: str) -> str:
    """Return a name that can start a line: one field, that prints and is no comment."""
    return _NOT_IN_IDS.sub("_", one_word(text)) or "_"


def some(names: Sequence[str], limit: int = 8) -> str:
    """Return a list short enough for a message."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def parse_number(text: str) -> float:
    """Return a finite number written with a decimal point or comma, or raise ValueError."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or "_" in text:
        raise ValueError(f"{text!r} is not a number; write it like 1234.5")
    return number


def parse_seconds(text: str) -> float:
    """Return the time in `75.5`, `1:15.5` or `0:01:15.5`, or raise ValueError."""
    if ":" not in text:
        return parse_number(text)
    clock = _CLOCK.fullmatch(text.strip())
    if clock is None:
        raise ValueError(f"{text!r} is not a time; write seconds or h:mm:ss")
    if re.fullmatch(r"\d+:\d+", clock[0]):
        raise ValueError(f"{text!r} could be hours or minutes; write h:mm:ss from the file's start")
    hours, minutes, seconds = clock.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + parse_number(seconds)


def parse_date(text: str) -> datetime.date:
    """Return a date whose order of day and month is beyond doubt, or raise ValueError."""
    words = re.split(r"[\s,./-]+", re.sub(r"[T\s]+\d+:\d\d.*", "", text).strip())
    readings = set()
    for layout in ("%Y %m %d", "%d %m %Y", "%m %d %Y", *_MONTH_NAME_DATES):
        try:
            readings.add(datetime.datetime.strptime(" ".join(words), layout).date())
        except ValueError:
            continue
    if len(readings) != 1:
        problem = "could be day first or month first" if readings else "is not a date"
        raise ValueError(f"{text!r} {problem}; write it as YYYY-MM-DD")
    if (date := readings.pop()).year not in _YEARS:
        raise ValueError(f"{text!r} is in the year {date.year}; correct it")
    return date


def parse_clock(text: str) -> datetime.time:
    """Return a time of day such as `9:00`, `21:30:05` or `9:30 PM`, or raise ValueError."""
    compact = re.sub(r"\s|(?<=[ap])\.|(?<=m)\.$", "", text.lower())
    for layout in ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I%p", "%I:%M%p", "%I:%M:%S%p"):
        try:
            return datetime.datetime.strptime(compact, layout).time()
        except ValueError:
            continue
    raise ValueError(f"{text!r} is not a time of day; write it as HH:MM")


def seconds_since_midnight(time: datetime.time) -> int:
    return 3600 * time.hour + 60 * time.minute + time.second


def months_between(first: datetime.date, last: datetime.date) -> float:
    return (last - first).days / (365.25 / 12)


def checked_time(seconds: float) -> float:
    if seconds > MAX_SECONDS:
        raise ValueError(
            f"{seconds:.0f} s is past the limit of {MAX_SECONDS // DAY} days; "
            "write seconds, or name a table's columns start_ms and end_ms"
        )
    return seconds


def checked_span(start: float, end: float) -> Span:
    """Return the span, or raise ValueError if it cannot be a stretch of a recording."""
    if start < 0:
        raise ValueError(f"starts at {start:g} s, before the recording; correct the time")
    if end < start:
        raise ValueError(f"ends at {end:g} s, before its start at {start:g} s; correct the times")
    return start, checked_time(end)


class located:
    """A context in which a ValueError becomes an InputError that names the file and line."""

    def __init__(self, path: Path, line: int | None = None) -> None:
        self.path, self.line = path, line

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ValueError):
            raise InputError(str(error), self.path, self.line) from None
