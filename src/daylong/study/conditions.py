"""What a reader must know of how a test set's figures were made, and of what is missing."""

from collections.abc import Sequence

import pandas as pd

from daylong.study.layout import Run


def scoring_conditions(runs: Sequence[Run], scores: pd.DataFrame) -> list[str]:
    """`runs` were scored alike, and `scores` has a row for each system and clip."""
    scoring = runs[0].scoring
    collar = f"a collar of {scoring.collar:g} s on each side of every reference boundary"
    lines = [f"Scored with {collar if scoring.collar else 'no collar'}; overlapped speech counts."]
    if scoring.by_name:
        lines.append(
            "A system's speaker matches only the person of the same name. The baseline has no"
            " names, and is matched to whoever suits it best."
        )
    lines.append(
        "The one-speaker baseline is given the reference speech, so it adds none, and misses only"
        " what is overlapped."
    )
    for has_reference, label in ((True, "Also given it"), (False, "Not given it")):
        if names := [run.regime for run in runs if run.has_reference_speech == has_reference]:
            lines.append(f"{label}: {', '.join(names)}.")
    if silent := scores.recording[scores.der.isna()].nunique():
        lines.append(
            f"Clips without reference speech: {silent}. They have no DER and are in no mean or"
            " test, but any speech found in them counts as a false alarm in the pooled DER."
        )
    return lines


def family_note(families: pd.Series, unknown: str) -> str:
    """Say what limits the tests by family, if anything. `unknown` names the clips without one."""
    if families.nunique() == 1:
        return (
            "All clips are of one family, so there are no intervals, and nothing is called"
            " significant: a p by clip speaks of this family alone."
        )
    if unknown:
        return (
            f"No family is given for {unknown}, so each counts as a family of its own. If some"
            " share one, the intervals are too narrow and the p values too small."
        )
    return ""


def missing_parts(runs: Sequence[Run], made: Sequence[str]) -> list[str]:
    """Say why the tables and figures on thresholds are not among those `made`."""
    if runs[0].thresholds is None:
        return [
            f"{runs[0].regime} has no histogram of scores, curves against the threshold or"
            " comparison of thresholds: those need the PLDA scores of the paper's system."
        ]
    reasons = {
        "histogram": "There is no histogram of scores, as no clip has three windows of speech.",
        "sweep": "There are no curves against the threshold, as report.sweep is 0 or there are"
        " too few scores.",
        "compare_thresholds": "Thresholds are not compared, as the regimes share fewer than two.",
    }
    return [reason for name, reason in reasons.items() if name not in made]
