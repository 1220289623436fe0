"""The overview of a corpus: a sortable row for each day, with its flags."""

from collections.abc import Sequence
from typing import Any

from daylong.formats.pages import render
from daylong.lab.counts import HOUR
from daylong.lab.days import Day
from daylong.lab.pages.day import day_title
from daylong.lab.pages.flags import Flag
from daylong.lab.pages.hours import Hours
from daylong.turns import ADULTS, VoiceType

# Each column's heading and format. One that is empty for every day is left out.
_COLUMNS = {
    "family": ("Family", None),
    "age_months": ("Age (months)", "{:.1f}"),
    "analysed_h": ("Analysed (h)", "{:.2f}"),
    "excluded_h": ("Excluded (h)", "{:.2f}"),
    "key_child_min_per_h": ("Key child (min/h)", "{:.1f}"),
    "adults_min_per_h": ("Adults (min/h)", "{:.1f}"),
    "electronic_min_per_h": ("Electronic (min/h)", "{:.1f}"),
    "lena_ctc_per_h": ("Conversational turns (/h)", "{:.0f}"),
    "speakers": ("Speakers", "{}"),
}


def index_row(day: Day, hours: Hours, flags: Sequence[Flag], link: str) -> dict[str, Any]:
    first, analysed = day.parts[0][1], hours.time["analysed"].sum() / HOUR
    typed = any(voice_type for _, voice_type in hours.colours)

    def rate(amount: float, known: object = True) -> float | None:
        return amount / analysed if known and analysed and first.measured else None

    return {
        "day": day_title(day),
        "link": link,
        "flags": flags,
        "family": first.family if first.family != first.child else None,
        "age_months": first.age_months,
        "analysed_h": analysed if first.measured else None,
        "excluded_h": hours.time["excluded"].sum() / HOUR or None,
        "key_child_min_per_h": rate(
            hours.of_all("speech_s", VoiceType.KEY_CHILD).sum() / 60, typed
        ),
        "adults_min_per_h": rate(hours.of_all("speech_s", *ADULTS).sum() / 60, typed),
        "electronic_min_per_h": rate(hours.electronic_s.sum() / 60, hours.electronic),
        "lena_ctc_per_h": rate(hours.of_all("lena_ctc").sum(), typed),
        "speakers": len(hours.colours),
        "talk": [
            speech / seconds if seconds else None
            for speech, seconds in zip(
                hours.of_all("speech_s"), hours.time["analysed"], strict=True
            )
        ],
    }


def index_page(rows: Sequence[dict[str, Any]], unchecked: int) -> str:
    """Return the HTML. `unchecked` counts the recordings whose sound could not be judged."""
    return render(
        "lab/pages/index.html",
        title="Recordings",
        rows=rows,
        columns={
            key: column
            for key, column in _COLUMNS.items()
            if any(row[key] not in (None, "") for row in rows)
        },
        analysed=sum(row["analysed_h"] or 0 for row in rows),
        flagged=sum(bool(row["flags"]) for row in rows),
        unchecked=unchecked,
        busiest=max([0.01, *(share or 0 for row in rows for share in row["talk"])]),
    )
