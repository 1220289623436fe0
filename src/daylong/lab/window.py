"""Keep the same hours of the clock, such as 9:00 to 17:00, from every recording."""

import datetime as dt
import logging
from collections.abc import Sequence

from daylong.errors import InputError
from daylong.formats.text import DAY, parse_clock, seconds_since_midnight, some
from daylong.lab.days import Labelled, join_days
from daylong.turns import Span, intersect

log = logging.getLogger(__name__)

Window = Sequence[str | dt.time]  # from, and to; 20:00 to 6:00 runs over midnight


def within_window(recordings: Sequence[Labelled], window: Window | None) -> list[Labelled]:
    """Return the recordings with only the window analysed. None keeps everything."""
    if window is None:
        return list(recordings)
    opens, length = _parse(window)
    if untimed := [rec.name for rec in recordings if rec.start is None]:
        raise InputError(
            f"a window by the clock needs the start of {some(untimed)}; "
            "give a date and a start_time in the table of --recordings"
        )
    kept: dict[str, list[Span]] = {rec.name: [] for rec in recordings}
    for day in join_days(recordings):
        for offset, part in day.parts:
            days = range(int(offset // DAY) - 1, int((offset + part.duration) // DAY) + 1)
            starts = [number * DAY + opens - offset for number in days]
            spans = [(start, start + length) for start in starts]
            kept[part.name] += intersect(spans, part.covered)
    outside = [name for name, spans in kept.items() if not spans]
    if len(outside) == len(kept):
        raise InputError(f"nothing was analysed from {window[0]} to {window[1]}; widen the window")
    if outside:
        log.warning("Nothing was analysed from %s to %s in %s", *window, some(outside))
    return [rec.inside(kept[rec.name]) for rec in recordings]


def _parse(window: Window) -> tuple[int, int]:
    """Return the seconds from midnight to the window's start, and its length."""
    try:
        opens, closes = map(_seconds, window)
    except ValueError as error:
        raise InputError(f"the window: {error}; give two times, as in 9:00 17:00") from None
    if opens == closes:
        raise InputError("the window starts and ends at the same time; give two times")
    return opens, (closes - opens) % DAY or DAY


def _seconds(time: str | dt.time) -> int:
    if time == "24:00":
        return DAY
    return seconds_since_midnight(parse_clock(time) if isinstance(time, str) else time)
