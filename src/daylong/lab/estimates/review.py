"""One page from which a paper's reviewer can judge the estimates."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from daylong import __version__
from daylong.formats.pages import render
from daylong.lab.annotated_clips import REPRESENTATIVE, Clip
from daylong.lab.estimates.fitting import MEAN
from daylong.lab.estimates.plot import Axis
from daylong.lab.estimates.survey import Survey
from daylong.lab.result_tables import Table, brief
from daylong.lab.window import Window

Row = dict[str, Any]

_WORDS = {
    "KCHI": "Key child",
    "OCH": "Other children",
    "FEM": "Women",
    "MAL": "Men",
    "adults": "All adults",
    "unknown": "No type",
    "speech_s": "Speech time (s)",
    "childproject_ctc": "Turns (ChildProject)",
    "lena_cvc": "Vocalizations (LENA-style)",
    "lena_ctc": "Turns (LENA-style)",
    "cry_s": "Crying (s)",
    "speechlike": "Speech-like sounds",
    "canonical": "Canonical sounds",
    "to_key_child_s": "Speech to the key child (s)",
    "to_child_s": "Speech to children (s)",
    "to_adult_s": "Speech to adults (s)",
    "to_other_s": "Speech to others (s)",
}
# The settings that decide each system's turns.
_NEURAL_TABLES = ("speech", "embedding", "speakers", "words")
_IVECTOR_TABLES = ("speech", "vad", "mfcc", "frames", "windows", "pair_scores", "ahc")
_MOST_PEOPLE = 12  # in each kind of clip; the CSV has them all


def review_page(
    survey: Survey, clips: Sequence[Clip], tables: Mapping[str, Table], window: Window | None
) -> str:
    rows = {name: table.records() for name, table in tables.items() if name != "agreement_clips"}
    # A group that neither side ever found would only fill the page with zeros.
    occurring = {(row["voice_type"], row["measure"]) for row in rows["estimates"] if _occurs(row)}
    for name in ("estimates", "agreement", "reliability"):
        rows[name] = [row for row in rows[name] if (row["voice_type"], row["measure"]) in occurring]
    people = _grouped(rows["agreement_by_person"], "sampling")
    return render(
        "lab/estimates/review.html",
        title="Estimates, and what they stand on",
        notes=survey.notes,
        study=_study(survey, clips, window),
        plots=_plots(rows["estimates"]),
        means=[row for row in rows["estimates"] if row["term"] == MEAN],
        agreement=_grouped(rows["agreement"], "sampling"),
        people={kind: own[:_MOST_PEOPLE] for kind, own in people.items()},
        confusion={k: _matrix(own) for k, own in _grouped(rows["confusion"], "sampling").items()},
        reliability=[row for row in rows["reliability"] if math.isfinite(row["icc"])],
        systems=_systems(survey),
        version=__version__,
        word=lambda name: _WORDS.get(name) or name.capitalize(),
        number=_number,
        layout_of=_layout,
        known=math.isfinite,
    )


def _occurs(row: Row) -> bool:
    return row["term"] == MEAN and (row["estimate"] > 0 or row["automatic"] > 0 or row["high"] > 0)


def _study(survey: Survey, clips: Sequence[Clip], window: Window | None) -> Row:
    days = survey.days
    kinds = Counter(clip.kind for clip in clips if clip.kind in REPRESENTATIVE)
    recordings = [rec for day in survey.recordings for rec in day]
    excluded = sum(end - start for rec in recordings for start, end in rec.excluded)
    return {
        "families": len(np.unique(days.family)),
        "children": len(np.unique(days.child)),
        "days": len(days.hours),
        "hours": days.hours.sum(),
        "excluded_hours": excluded / 3600,
        "window": window,
        "kinds": " and ".join(f"{count:,} {kind}" for kind, count in kinds.most_common()),
        "minutes": survey.clip_seconds.sum() / 60,
        "annotated_families": len(np.unique(days.family[survey.clips.day])),
        "extrapolates": len(np.unique(survey.clips.day)) < len(days.hours)
        and not survey.is_adapted,
        "learnt": int(survey.clips.learnt.sum()),
        "predictors": list(survey.predictors),
    }


def _plots(estimates: Sequence[Row]) -> dict[str, list[Row]]:
    """Return, for each term, a panel for each measure."""
    return {
        term: [
            {"measure": measure, "rows": own, "axis": Axis.over(_plotted(own))}
            for measure, own in _grouped(rows, "measure").items()
        ]
        for term, rows in _grouped(estimates, "term").items()
    }


def _plotted(rows: Iterable[Row]) -> list[float]:
    return [row[name] for row in rows for name in ("automatic", "estimate", "low", "high")]


def _matrix(cells: Sequence[Row]) -> Row:
    """Return each annotated type's minutes, and the share that went to each automatic one."""
    used = {cell[side] for cell in cells for side in ("human", "automatic") if cell["seconds"] > 0}
    cells = [cell for cell in cells if cell["automatic"] in used]
    rows = [
        (human, total / 60, [cell["seconds"] / total for cell in own])
        for human, own in _grouped(cells, "human").items()
        if (total := sum(cell["seconds"] for cell in own)) > 0
    ]
    return {"columns": list(_grouped(cells, "automatic")), "rows": rows}


def _systems(survey: Survey) -> list[Row]:
    """Return each version, model and settings that made some of the turns."""
    systems = Counter(
        json.dumps(_described(rec.system))
        for day in survey.recordings
        for rec in day
        if rec.system.get("daylong")
    )
    return [{**json.loads(text), "recordings": count} for text, count in systems.items()]


def _described(system: Mapping[str, Any]) -> Row:
    model = system.get("model", {})
    used = _NEURAL_TABLES if system.get("speaker_network") else _IVECTOR_TABLES
    tables = {name: own for name, own in system.get("settings", {}).items() if name in used}
    return {
        "version": system["daylong"],
        "model": str(model.get("checksum", "unknown"))[:12],
        "adapted": "learnt_from" in model,
        "enrolled": bool(system.get("voices")),
        "settings": {
            name: ", ".join(f"{key} = {json.dumps(value)}" for key, value in own.items())
            for name, own in tables.items()
        },
    }


def _grouped(rows: Iterable[Row], column: str) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return dict(groups)


def _layout(row: Row) -> str:
    """Show an estimate and its bounds to the second digit of the interval's width."""
    width = row["high"] - row["low"]
    return f",.{max(0, 1 - math.floor(math.log10(width)))}f" if width > 1e-9 else ""


def _number(value: float, layout: str = "") -> str:
    if not math.isfinite(value):
        return "\N{EN DASH}"
    return format(value if layout else brief(value), layout or ",").replace("-", "\N{MINUS SIGN}")
