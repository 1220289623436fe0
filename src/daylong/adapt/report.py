"""What adapting did, on held-out folds: as JSON, as lines of text and as a page."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from daylong.adapt.judging import Verdict
from daylong.adapt.learning import CURVE, Lessons
from daylong.adapt.material import Material
from daylong.algorithms.adaptation.parts import Part
from daylong.algorithms.adaptation.tallies import Tally, mean_f
from daylong.algorithms.scoring import pool, score
from daylong.formats.annotations.details import split_electronic
from daylong.formats.pages import render
from daylong.runner import write_text
from daylong.turns import Turn, VoiceType, union

FIGURES, PAGE = "adaptation.json", "adaptation.html"

Report = dict[str, Any]

_MEASURES = {
    Part.SPEECH: "speech missed or falsely found, as a share of the annotated speech",
    Part.TYPES: "100 minus the types' mean F, where one person speaks and somebody is found",
    Part.CRY: "100 minus F, outside turns whose kind of sound is not coded",
    Part.LAUGH: "100 minus F, likewise",
    Part.ELECTRONIC: "100 minus F",
    Part.INDIVIDUALS: "two thirds of DER and one third of JER",
    Part.WORDS: "error in each clip's adult words, as a share of those transcribed",
}
_WORTHWHILE = 0.03  # share of the error that the last doubling of the annotation removed


def describe(material: Material, lessons: Lessons, verdict: Verdict) -> Report:
    """Return the figures. They name nobody and nothing."""
    people = [split_electronic(own)[0] for own in material.turns.values()]
    baseline = pool(score(own, [Turn(*span, "one") for span in union(own)]) for own in people)
    learnt_minutes = material.seconds / 60 * (1 - 1 / material.n_folds)
    return {
        "minutes": _figure(material.seconds / 60),
        "held_out": material.held_out,
        "folds": material.n_folds,
        "parts": [_part(part, verdict) for part in Part],
        "before": _overall(verdict.before),
        "after": _overall(verdict.after),
        "one_speaker": {"der": _figure(baseline.der), "jer": _figure(baseline.jer)},
        "curve_minutes": [_figure(share * learnt_minutes) for share in (0, *CURVE)],
        "curves": {part: [*map(_figure, errors)] for part, errors in lessons.curves.items()},
    }


def _part(part: Part, verdict: Verdict) -> dict[str, Any]:
    before, after = (
        own.error(part) if part in verdict.tried else math.nan
        for own in (verdict.before, verdict.after)
    )
    if part in verdict.used:
        outcome = "adapted"
    elif part not in verdict.tried:
        outcome = "too little annotated"
    else:
        outcome = "better through other parts" if after < before - 0.1 else "left as it was"
    return {
        "label": part.value,
        "error_before": _figure(before),
        "error_after": _figure(after),
        "outcome": outcome,
    }


def _overall(tally: Tally) -> dict[str, Any]:
    return {
        "der": _figure(tally.score.der),
        "jer": _figure(tally.score.jer),
        "voice_type_f": _figure(mean_f(tally.types)),
        "confusion_s": tally.confusion.round(1).tolist(),
    }


def _figure(value: float) -> float | None:
    return None if math.isnan(value) else round(float(value), 1)


def write_report(out: Path, report: Report) -> None:
    write_text(out / FIGURES, json.dumps(report, indent=1) + "\n")
    page = render(
        "adapt/report.html",
        title="What the model learnt",
        report=report,
        measures=_MEASURES,
        types=[kind.value for kind in VoiceType],
        curves={name: _curve(errors) for name, errors in report["curves"].items()},
    )
    write_text(out / PAGE, page)


def _curve(errors: list[float]) -> dict[str, Any]:
    """Return the errors, their heights on a plot from zero, and whether they still fall."""
    heights = np.divide(errors, max(*errors, 1)).tolist()
    is_falling = errors[-1] < (1 - _WORTHWHILE) * min(errors[:-1])
    return {"errors": errors, "heights": heights, "is_falling": is_falling}


def read_report(model: Path) -> Report:
    return json.loads((model / FIGURES).read_bytes())


def report_text(model: Path) -> str:
    report = read_report(model)
    before, after = report["before"], report["after"]
    lines = [
        f"Errors in percent on held-out {report['held_out']},"
        f" in {report['folds']} folds of {report['minutes']:g} minutes in all:",
        f"  {'':18}{'before':>7}{'after':>7}",
    ]
    rows = [tuple(part.values()) for part in report["parts"]]
    for key in ("der", "jer"):
        baseline = f"one speaker for all annotated speech: {report['one_speaker'][key]}"
        rows.append((key.upper(), before[key], after[key], baseline))
    for label, *errors, outcome in rows:
        cells = "".join(f"{'-' if error is None else error:>7}" for error in errors)
        lines.append(f"  {label:18}{cells}  {outcome}")
    if all(part["outcome"] != "adapted" for part in report["parts"]):
        lines.append("Nothing helped, so the model gives the same results as before.")
    return "\n".join([*lines, f"See {model / PAGE}"])
