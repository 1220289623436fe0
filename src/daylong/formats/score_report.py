"""A system's scores beside the one-speaker baseline, as JSON, CSV and a table to read."""

import json
import logging
import math
from collections.abc import Mapping, Sequence
from typing import Any

from daylong.algorithms.score_settings import ScoreSettings
from daylong.algorithms.scoring import (
    Score,
    mean_over_clips,
    one_speaker,
    pool,
    score_clips,
    voice_type_f_scores,
)
from daylong.errors import InputError
from daylong.formats.tables import csv_text
from daylong.formats.text import some
from daylong.turns import Span, Turn

log = logging.getLogger(__name__)

Report = dict[str, Any]
Turns = Mapping[str, Sequence[Turn]]
Regions = Mapping[str, Sequence[Span] | None]

_HEADINGS = {
    "der": "DER",
    "miss": "miss",
    "false_alarm": "false alarm",
    "confusion": "confusion",
    "jer": "JER",
    "count_error": "count error",
    "baseline_der": "1-speaker DER",
    "baseline_jer": "1-speaker JER",
}


def score_report(refs: Turns, hyps: Turns, regions: Regions, settings: ScoreSettings) -> Report:
    """Score the recordings of `regions`. Pooled figures are at the top; undefined ones are None."""
    _check_recordings(refs, hyps, regions)
    scores = score_clips(refs, hyps, regions, settings.collar, settings.by_name)
    baselines = score_clips(refs, one_speaker(refs), regions, settings.collar)
    clips = [{"recording": name, **_figures(scores[name], baselines[name])} for name in scores]
    report = _figures(pool(scores.values()), pool(baselines.values()))
    # Errors of opposite signs must not cancel.
    report["count_error"] = mean_over_clips(abs(clip["count_error"]) for clip in clips)
    means = {key: mean_over_clips(abs(clip[key]) for clip in clips) for key in _HEADINGS}
    report |= {"collar": settings.collar, "by_name": settings.by_name, "mean_over_clips": means}
    if all(any(t.voice_type for turns in side.values() for t in turns) for side in (refs, hyps)):
        f_scores = voice_type_f_scores(refs, hyps, regions)
        report["voice_type_f"] = {**f_scores, "mean": mean_over_clips(f_scores.values())}
    return _rounded({**report, "clips": clips})


def report_json(report: Report) -> str:
    return json.dumps(report, allow_nan=False) + "\n"


def report_csv(report: Report) -> str:
    return csv_text(list(report["clips"][0]), (list(clip.values()) for clip in report["clips"]))


def report_table(report: Report, clips: bool = True) -> str:
    rows = [(clip["recording"], clip) for clip in report["clips"] if clips]
    rows += [("pooled", report), ("mean over clips", report["mean_over_clips"])]
    width = max(len(name) for name, _ in rows)
    cells = [("", list(_HEADINGS.values()))]
    cells += [(name, [_cell(figures[key]) for key in _HEADINGS]) for name, figures in rows]
    widths = [max(len(heading), 6) for heading in _HEADINGS.values()]
    lines = [
        "  ".join([name.ljust(width), *map(str.rjust, row, widths, strict=True)])
        for name, row in cells
    ]
    collar = f"collar {report['collar']:g} s a side" if report["collar"] else "no collar"
    lines.append(
        f"Percentages; clips: {len(report['clips'])}, speech: {report['speech_s']:.0f} s; "
        f"{collar}, overlap scored{', speakers matched by name' if report['by_name'] else ''}."
    )
    if silent := sum(clip["der"] is None for clip in report["clips"]):
        lines.append(f"Clips without speech, which count only in the pooled DER: {silent}.")
    if f_scores := report.get("voice_type_f"):
        figures = ", ".join(f"{kind} {_cell(value)}" for kind, value in f_scores.items())
        lines.append(f"Voice-type F-score: {figures}")
    return "\n".join(lines)


def _check_recordings(refs: Turns, hyps: Turns, regions: Regions) -> None:
    scored, found = set(regions), {name for name, turns in hyps.items() if turns}
    if not scored:
        raise InputError("the reference and the UEM name no recording; check the files")
    sides = {"output": set(hyps), "reference": set(refs), "UEM": scored}
    spoken = {"output": found, "reference": {name for name in refs if refs[name]}, "UEM": scored}
    for side, names in sides.items():
        others = [other for other in sides if other != side and spoken[other]]
        known = {name for other in sides if other != side for name in sides[other]}
        if spoken[side] and others and not names & known:
            raise InputError(
                f"the {side}'s recordings ({some(sorted(names), 3)}) are not the {others[0]}'s "
                f"({some(sorted(sides[others[0]]), 3)}); give them the same ids"
            )
    for problem, names in {
        "not in the output, so scored as silent there": scored - set(hyps),
        "not in the reference, so scored as having no speech": scored - set(refs),
        "in the reference but not in the UEM, so not scored": set(refs) - scored,
        "only in the output, so not scored": found - scored - set(refs),
    }.items():
        if names:
            log.warning("%s: %s", problem, some(sorted(names)))


def _figures(score: Score, baseline: Score) -> Report:
    parts = {"miss": score.miss, "false_alarm": score.false_alarm, "confusion": score.confusion}
    return {
        "der": score.der,
        **{name: score.percent(seconds) for name, seconds in parts.items()},
        "jer": score.jer,
        "speech_s": score.speech,
        **{f"{name}_s": seconds for name, seconds in parts.items()},
        "ref_speakers": score.ref_speakers,
        "hyp_speakers": score.hyp_speakers,
        "count_error": score.count_error,
        "baseline_der": baseline.der,
        "baseline_jer": baseline.jer,
    }


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    if isinstance(value, float):
        return None if math.isnan(value) else round(value, 4)
    return value


def _cell(value: float | None) -> str:
    if isinstance(value, int):
        return f"{value:+d}" if value else "0"
    return "-" if value is None else f"{value:.2f}"
