"""Stage 12: score other thresholds on the saved scores, then analyse and write the report."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from daylong import __version__
from daylong.algorithms.ivector.calibration import Threshold
from daylong.algorithms.report_settings import ReportSettings
from daylong.algorithms.score_settings import ScoreSettings
from daylong.config import Config
from daylong.errors import InputError
from daylong.filenames import REF_RTTM, REF_UEM
from daylong.formats.annotations import read_rttm, read_uem, write_rttm
from daylong.formats.kaldi.scores import FACTORS, HISTOGRAM, sweep
from daylong.formats.settings import from_table
from daylong.formats.tables import write_csv
from daylong.runner import stage, write_text
from daylong.runner.records import check_current, history, read_record
from daylong.study.layout import SCORE_COLUMNS, SCORES, SUMMARY, SWEEP, Run, Trial, rttm_name
from daylong.turns import Turn

_PAGE = ".page"  # hidden, since its links work only in its copy one folder up, report.html
_FINDINGS = "findings.txt"


def make_report(data: Path, regime: Path, config: Config) -> str:
    """Write `regime/report.html`, with its files in `regime/report`. Return its findings."""
    if not config.roles.test:
        return "Not used: roles.test is empty.\n"
    trials = [_trial(data, regime, name, config) for name in config.roles.test]
    _write_report(trials, regime / "report", regime.resolve().name, config.report)
    write_text(regime / "report.html", (regime / "report" / _PAGE).read_text("utf-8"))
    return (regime / "report" / _FINDINGS).read_text("utf-8") + f"{regime / 'report.html'}\n"


def _trial(data: Path, regime: Path, name: str, config: Config) -> Trial:
    path, settings = regime / name, config.report
    if not (path / "der" / SCORES).exists():
        raise InputError("not found; run stage 11 first", path / "der" / SCORES)
    if _has_scores(path):
        choices = settings.thresholds, settings.sweep, _scoring(path)
        score_thresholds(data / name, path / "scores", path / "thresholds", *choices)
    runs, notes = [_run(regime.resolve().name, path)], []
    for other in dict.fromkeys(settings.compare):
        folder = regime.parent / other / name
        if folder.resolve() != path.resolve():
            try:
                runs.append(_run(other, folder))
            except InputError as error:
                notes.append(f"{other} is left out: {error}.")
    histogram = path / "scores" / HISTOGRAM
    has_histogram = runs[0].thresholds and histogram.exists()
    return Trial(name, data / name, runs, histogram if has_histogram else None, notes)


def _has_scores(folder: Path) -> bool:
    """Say whether the turns come from PLDA scores, and not merely lie beside some old ones."""
    scores = (folder / "scores").resolve()
    return (scores / FACTORS).exists() and scores in history((folder / "turns").resolve())


def _run(regime: str, folder: Path) -> Run:
    if not (folder / "der" / SCORES).exists() or not (folder / "turns").exists():
        raise InputError(
            f"it has no scores on {folder.name}; run that regime, then this stage again"
        )
    scoring, cuts = _scoring(folder), folder / "thresholds"
    record = read_record(cuts) if _has_scores(folder) else None
    # Thresholds left from before a change of [score] are not comparable with the turns.
    has_cuts = (
        record is not None and from_table(ScoreSettings, record.settings["settings"]) == scoring
    )
    check_current([(folder / "der").resolve(), *([cuts.resolve()] if has_cuts else [])])
    used = {
        record.stage: record.settings.get("settings", {})
        for record in history((folder / "turns").resolve()).values()
    }
    clustering = used.get(9, {}) if _has_scores(folder) else {}
    count = clustering.get("num_speakers")
    return Run(
        regime,
        folder / "turns",
        folder / "der",
        cuts if has_cuts else None,
        f"{count} speakers" if count else str(clustering.get("threshold", "")),
        scoring,
        used.get(2, {}).get("reference", False),
    )


def _scoring(folder: Path) -> ScoreSettings:
    """Return what stage 11 scored with, which the regime's file may no longer say."""
    summary = json.loads((folder / "der" / SUMMARY).read_bytes())
    return ScoreSettings(summary["collar"], summary["by_name"])


@stage(12, data=0, scores=8)
def score_thresholds(
    data: Path,
    scores: Path,
    out: Path,
    thresholds: Sequence[Threshold],
    points: int,
    settings: ScoreSettings,
) -> None:
    """Write each threshold's RTTM and clip scores, and the clip scores of a sweep."""
    from daylong.algorithms.scoring import score

    refs, uems = read_rttm(data / REF_RTTM), read_uem(data / REF_UEM)
    latest: dict[str, tuple[list[Turn], tuple[float, ...]]] = {}

    def rows(threshold: Threshold, turns: dict[str, list[Turn]]) -> Iterator[tuple[object, ...]]:
        for name in sorted(uems):
            found = turns.get(name, [])
            if name not in latest or latest[name][0] != found:  # neighbours often cut alike
                s = score(refs.get(name, ()), found, uems[name], settings.collar, settings.by_name)
                error = s.miss + s.false_alarm + s.confusion
                figures = s.der, s.jer, s.speech, error, s.ref_speakers, s.hyp_speakers
                latest[name] = found, tuple(round(figure, 4) for figure in figures)
            yield threshold, name, *latest[name][1]

    tables: dict[str, list[tuple[object, ...]]] = {SCORES: [], SWEEP: []}
    cuts = sweep(scores, [*thresholds, *_sweep_points(scores, points)])
    for number, (threshold, turns) in enumerate(cuts):
        is_compared = number < len(thresholds)
        tables[SCORES if is_compared else SWEEP] += rows(threshold, turns)
        if is_compared:
            write_rttm(out / rttm_name(threshold), turns)
    for name, table in tables.items():
        write_csv(out / name, ["threshold", "recording", *SCORE_COLUMNS], table)


def _sweep_points(scores: Path, points: int) -> list[float]:
    """Span the scores from where nearly everything merges to where speakers fall apart."""
    if not (scores / HISTOGRAM).exists():
        return []
    histogram = json.loads((scores / HISTOGRAM).read_bytes())
    below = np.cumsum([0, *histogram["counts"]])
    ends = np.interp(np.array([0.02, 0.75]) * below[-1], below, histogram["edges"])
    return np.unique(np.linspace(ends[0], ends[1], points).round(3)).tolist()


@stage(12, since="0.2.0")
def _write_report(trials: list[Trial], out: Path, regime: str, settings: ReportSettings) -> None:
    from daylong.formats.pages import render
    from daylong.study.regression import TERMS
    from daylong.study.report import make_part

    parts = [make_part(trial, settings) for trial in trials]
    for part in parts:
        for name, table in part.tables.items():
            rounded = table.map(
                lambda cell: float(f"{cell:.7g}") if isinstance(cell, float) else cell
            )
            write_csv(out / part.name / f"{name}.csv", table.columns, rounded.to_numpy(object))
        for name, drawing in part.figures.items():
            write_text(out / part.name / f"{name}.svg", drawing.wide)
    lines = (f"{part.name}: {line}\n" for part in parts for line in part.findings)
    write_text(out / _FINDINGS, "".join(lines))
    values = {"parts": parts, "terms": TERMS, "folder": out.name, "version": __version__}
    page = render("study/report.html", title=f"Diarization report: {regime}", **values)
    write_text(out / _PAGE, page)
