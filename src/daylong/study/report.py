"""One test set's part of the report: its tables, its figures and what they show."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from daylong.algorithms.report_settings import ReportSettings
from daylong.errors import InputError
from daylong.filenames import CLIPS_CSV, REF_RTTM, REF_UEM
from daylong.formats.annotations import read_rttm, read_uem
from daylong.formats.tables import read_table
from daylong.formats.text import some
from daylong.study import conditions, figures, findings
from daylong.study.corpus import corpus_statistics, describe_clips
from daylong.study.figures import Drawing
from daylong.study.layout import Trial
from daylong.study.regression import PAPER_PREDICTORS, Regression, regress
from daylong.study.runs import Systems, read_metadata, read_systems, system_turns
from daylong.turns import Span, Turn, crop, union

_LONGEST_TIMELINE = 120.0


@dataclass
class Part:
    name: str
    notes: list[str]
    headlines: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # why parts on thresholds are not there
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: dict[str, Drawing] = field(default_factory=dict)
    regressions: list[Regression] = field(default_factory=list)
    winner: str = ""
    example: str = ""

    def draw(self, name: str, figure: Callable[..., Any], *arguments: object) -> None:
        self.figures[name] = figures.draw(figure, *arguments)

    @property
    def findings(self) -> list[str]:
        return [*self.headlines, *self.notes, *self.conditions, *self.missing]


def make_part(trial: Trial, settings: ReportSettings) -> Part:
    """Whatever cannot be made is left out, with a note that says why."""
    refs, uems = read_rttm(trial.data / REF_RTTM), read_uem(trial.data / REF_UEM)
    clips = describe_clips(refs, uems)
    metadata, notes = read_metadata(trial.data / CLIPS_CSV, clips.index)
    clips = clips.join(metadata)
    systems = read_systems(trial.runs)
    part = Part(trial.name, [*trial.notes, *systems.notes, *notes])
    part.conditions = conditions.scoring_conditions(systems.runs, systems.scores)
    scored = systems.scores.dropna(subset="der")
    if scored.empty:
        part.notes.append(
            "No clip has any speech in the reference, so there is nothing to compare."
        )
    else:
        spoken = clips.loc[scored.recording.unique()]
        summary = _add_comparison(part, systems.scores, spoken)
        shown = _systems_to_show(summary)
        der = findings.by_clip(scored, "der")[part.winner]
        _add_figures(part, trial, systems, shown)
        part.missing = conditions.missing_parts(systems.runs, [*part.tables, *part.figures])
        part.example = _example(part, der, spoken, settings.example)
        _add_timeline(part, trial, shown, refs[part.example], uems[part.example])
        part.draw("der_by_speakers", figures.der_by_speakers, der[spoken.index], spoken)
        _add_regression(part, der, spoken, settings)
    silent = trial.data / "set_aside.csv"
    set_aside = len(read_table(silent, ["recording"])) if silent.exists() else 0
    part.tables["corpus"] = corpus_statistics(clips, set_aside)
    part.tables["clips"] = clips.reset_index()
    part.tables["clip_scores"] = systems.scores
    return part


def _add_comparison(part: Part, scores: pd.DataFrame, clips: pd.DataFrame) -> pd.DataFrame:
    unknown = clips.family.isna()
    families = clips.family.where(~unknown, "clip " + clips.index.to_series())
    summary = findings.summarise(scores, families)
    tests = findings.compare(scores, families)
    part.winner = findings.best(summary).system
    part.headlines = findings.headlines(summary, tests)
    part.notes[:0] = findings.collapse_warnings(summary, len(clips))
    lacking = "any clip" if unknown.all() else some([*clips.index[unknown]])
    if note := conditions.family_note(families, lacking):
        part.notes.append(note)
    part.tables["results"] = summary
    part.tables |= {f"compare_{question}": table for question, table in tests.items()}
    part.draw("results", figures.results, summary)
    return summary


def _systems_to_show(summary: pd.DataFrame) -> pd.DataFrame:
    """The best by DER, the best by JER and the regime's own; at least two, if there are two."""
    own = summary.system[summary.configured].iloc[0]
    names = [findings.best(summary).system, findings.best(summary, "jer").system, own]
    if len(set(names)) == 1:
        names.append(summary.system[summary.der.iloc[:-1].idxmax()])
    return summary.set_index("system").loc[[*dict.fromkeys(names)]]


def _add_figures(part: Part, trial: Trial, systems: Systems, shown: pd.DataFrame) -> None:
    scored = systems.scores.dropna(subset="der")
    if trial.histogram:
        part.draw("histogram", figures.score_histogram, json.loads(trial.histogram.read_bytes()))
    if not systems.curves.empty:
        part.tables["sweep"] = systems.curves
        part.draw("sweep", figures.sweep, systems.curves, part.tables["results"].iloc[-1])
    counts = {name: scored[scored.system == name] for name in shown.index}
    part.draw("speaker_counts", figures.speaker_counts, counts)


def _example(part: Part, der: pd.Series, clips: pd.DataFrame, wanted: str | None) -> str:
    """By default, the clip with the median DER among those with several voices."""
    if wanted is not None and wanted in clips.index:
        return wanted
    if wanted is not None:
        part.notes.append(
            f"The timeline shows another clip, as {wanted} is no clip with speech here."
        )
    ranked = der[clips.index[clips.speakers >= min(clips.speakers.max(), 2)]].sort_values()
    return ranked.index[len(ranked) // 2]


def _add_timeline(
    part: Part, trial: Trial, shown: pd.DataFrame, reference: list[Turn], uem: list[Span]
) -> None:
    first = min(turn.start for turn in crop(reference, uem))
    start, end = next(span for span in union(uem) if span[0] <= first < span[1])
    start = start if end - start <= _LONGEST_TIMELINE else first
    span = (start, min(end, start + _LONGEST_TIMELINE))
    panels = {
        name: crop(system_turns(trial.runs, row, part.example), [span])
        for name, row in shown.iterrows()
    }
    part.draw("timeline", figures.timeline, crop(reference, [span]), panels, span)


def _add_regression(
    part: Part, der: pd.Series, clips: pd.DataFrame, settings: ReportSettings
) -> None:
    optional = {
        "overlap_share": settings.overlap_predictor,
        "speech_share": settings.speech_predictor,
    }
    try:
        part.regressions = regress(der, clips, [*PAPER_PREDICTORS, *filter(optional.get, optional)])
    except InputError as error:
        part.notes.append(f"There is no regression: {error}.")
        return
    for number, model in enumerate(part.regressions, start=1):
        part.tables[f"regression_{number}"] = model.coefficients
    fits = [
        {"system": part.winner, "model": model.title, **model.fit} for model in part.regressions
    ]
    part.tables["regression_fit"] = pd.DataFrame(fits)
