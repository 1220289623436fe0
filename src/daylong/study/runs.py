"""The saved score tables of regimes that ran on one test set, as one table of systems."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from daylong.errors import InputError
from daylong.formats.annotations import read_rttm
from daylong.formats.kaldi.side_files import sampling_kind
from daylong.formats.tables import read_table
from daylong.formats.text import some
from daylong.study.layout import SCORE_COLUMNS, SCORES, SWEEP, Run, rttm_name
from daylong.turns import Turn

BASELINE = "one speaker"
FINAL = "as configured"  # in place of the threshold, for a system that has none

_BY_CHANCE = ("random", "periodic")
# The paper's kinds, those of `daylong sample`, and those of ChildProject's samplers.
_BY_CHOICE = (
    *("selected", "turn-taking", "vocal-activity", "talk", "high-talk", "uncertain"),
    *("high-volubility", "energy-detection", "conversations"),
)


class Systems(NamedTuple):
    runs: list[Run]
    """Those that were scored as the first was."""
    scores: pd.DataFrame
    """A row for each system and clip; the baseline is last. A regime's own is `configured`."""
    curves: pd.DataFrame
    """Means over clips for each regime and swept threshold (`llr`)."""
    notes: list[str]


def read_systems(runs: Sequence[Run]) -> Systems:
    finals = [_read_scores(run.der / SCORES) for run in runs]
    kept, tables, curves, notes = [], [], [], []
    for run, final in zip(runs, finals, strict=True):
        if reason := _unlike(run, final, runs[0], finals[0]):
            notes.append(f"{run.regime} is left out: {reason}.")
            continue
        kept.append(run)
        own = run.threshold or FINAL
        cuts = _read_cuts(run.thresholds / SCORES) if run.thresholds else {}
        for name, table in (cuts | {own: final}).items():
            system = run.regime if name == FINAL else f"{run.regime} at {name}"
            names = {"system": system, "regime": run.regime, "threshold": name}
            tables.append(table.assign(**names, configured=name == own))
        for llr, cut in (_read_cuts(run.thresholds / SWEEP) if run.thresholds else {}).items():
            means = cut.dropna(subset="der")[["der", "jer", "hyp_speakers"]].mean()
            curves.append({"regime": run.regime, "llr": float(llr), **means})
    scores = pd.concat([*tables, _baseline(finals[0])], ignore_index=True)
    columns = ["system", "regime", "threshold", "recording", *SCORE_COLUMNS, "configured"]
    return Systems(kept, scores[columns], pd.DataFrame(curves), notes)


def system_turns(runs: Sequence[Run], system: pd.Series, recording: str) -> list[Turn]:
    run = next(run for run in runs if run.regime == system.regime)
    if system.configured or run.thresholds is None:
        return read_rttm(run.turns / "rttm").get(recording, [])
    return read_rttm(run.thresholds / rttm_name(system.threshold)).get(recording, [])


def read_metadata(path: Path, recordings: pd.Index) -> tuple[pd.DataFrame, list[str]]:
    """Return each clip's `family`, `age_months` and whether it was `selected`, and any notes.

    A kind of sampling that is not known could be either, so then no clip gets `selected`.
    """
    rows = {
        row["recording"]: (
            row["family"] or None,
            row.number("age_months") if row.has("age_months") else None,
            re.sub("[ _]", "-", sampling_kind(row)) or None,
        )
        for row in (read_table(path, ["recording"]) if path.exists() else ())
    }
    table = pd.DataFrame(rows.values(), [*rows], ["family", "age_months", "sampling"])
    table = table.astype({"age_months": float}).reindex(recordings)
    kinds = table.pop("sampling").dropna()
    if unknown := sorted({*kinds} - {*_BY_CHANCE, *_BY_CHOICE}):
        note = (
            "The regression leaves out how clips were sampled, as it does not know"
            f" {some(unknown)}; in the table of clips, write random, periodic or selected."
        )
        return table.assign(selected=np.nan), [note]
    return table.assign(selected=kinds.isin(_BY_CHOICE).astype(float)), []


def _unlike(run: Run, scores: pd.DataFrame, first: Run, first_scores: pd.DataFrame) -> str:
    """Say why two runs' errors cannot be compared, if so."""
    if run.scoring.collar != first.scoring.collar:
        return f"its collar is {run.scoring.collar:g} s, not {first.scoring.collar:g} s"
    if run.scoring.by_name != first.scoring.by_name:
        by_name, other = (run, first) if run.scoring.by_name else (first, run)
        return f"{by_name.regime} was scored by the speakers' names, and {other.regime} was not"
    references = [table[["speech_s", "baseline_der"]] for table in (scores, first_scores)]
    is_same = [*scores.recording] == [*first_scores.recording] and np.allclose(
        references[0], references[1], atol=1e-3, equal_nan=True
    )
    return "" if is_same else "it was scored on other clips or annotations"


def _read_scores(path: Path) -> pd.DataFrame:
    names = {"recording": str, "threshold": str}
    try:
        table = pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])
    except ValueError as error:
        raise InputError(f"is damaged ({error}); remove its folder and rerun", path) from None
    if "error_s" not in table:
        table["error_s"] = table.miss_s + table.false_alarm_s + table.confusion_s
    return table.assign(recording=table.recording.str.replace(r"^'(?='*[=+\-@])", "", regex=True))


def _read_cuts(path: Path) -> dict[str, pd.DataFrame]:
    return dict(iter(_read_scores(path).groupby("threshold", sort=False)))


def _baseline(final: pd.DataFrame) -> pd.DataFrame:
    return final.assign(
        system=BASELINE,
        regime=BASELINE,
        threshold="",
        configured=False,
        der=final.baseline_der,
        jer=final.baseline_jer,
        error_s=final.baseline_der * final.speech_s / 100,
        hyp_speakers=final.ref_speakers.clip(upper=1),
    )
