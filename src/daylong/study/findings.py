"""From every system's clip scores to the study's tables, and to what they show in plain words.

`scores` has a row for each system and clip, as `runs.read_systems` gives it. A clip without speech
has no DER, and counts only in the pooled figure.
"""

from itertools import combinations

import pandas as pd

from daylong.study.comparison import mean_intervals, paired_tests
from daylong.study.runs import BASELINE, FINAL

_SUBJECTS = {
    "configured": "regimes, as configured,",
    "regimes": "regimes, averaged over thresholds,",
    "thresholds": "thresholds",
}


def by_clip(scores: pd.DataFrame, metric: str, by: str = "system") -> pd.DataFrame:
    """Return clips by systems, or by regimes or thresholds with the other averaged out."""
    return scores.dropna(subset="der").pivot_table(metric, "recording", by, sort=False)


def summarise(scores: pd.DataFrame, families: pd.Series) -> pd.DataFrame:
    """Return a row for each system: means over clips with intervals, and pooled rates."""
    systems = scores.groupby("system", sort=False)
    summary = systems[["regime", "threshold"]].first()
    for metric in ("der", "jer"):
        names = [metric, f"{metric}_low", f"{metric}_high"]
        intervals = mean_intervals(by_clip(scores, metric), families)
        summary[names] = intervals.clip(0, 100 if metric == "jer" else None)
    summary["pooled_der"] = 100 * systems.error_s.sum() / systems.speech_s.sum()
    jaccard = (scores.jer * scores.ref_speakers).groupby(scores.system).sum()
    summary["pooled_jer"] = jaccard / systems.ref_speakers.sum()
    for side in ("ref_speakers", "hyp_speakers"):
        summary[side] = by_clip(scores, side).mean()
    summary["one_speaker_clips"] = (by_clip(scores, "hyp_speakers") == 1).sum()
    # Its count of speakers is nearer to one than to the truth.
    is_low = summary.hyp_speakers - 1 < summary.ref_speakers - summary.hyp_speakers
    summary["collapses"] = is_low & (summary.ref_speakers > 1)
    summary["configured"] = systems.configured.first()
    return summary.reset_index()


def compare(scores: pd.DataFrame, families: pd.Series) -> dict[str, pd.DataFrame]:
    """Return paired tests of DER for each question that the systems at hand can answer."""
    der = by_clip(scores, "der")
    systems = der.columns.drop(BASELINE)
    tests = {"baseline": paired_tests(der, families, [(name, BASELINE) for name in systems])}
    crossed = _crossed(scores)
    questions = {
        "configured": by_clip(scores[scores.configured], "der"),
        "regimes": by_clip(crossed, "der", "regime"),
        "thresholds": by_clip(crossed, "der", "threshold"),
        "systems": der[systems],
    }
    for question, errors in questions.items():
        if errors.shape[1] > 1:
            pairs = [(later, earlier) for earlier, later in combinations(errors.columns, 2)]
            tests[question] = paired_tests(errors, families, pairs)
    return tests


def _crossed(scores: pd.DataFrame) -> pd.DataFrame:
    """Keep the thresholds that all regimes with thresholds share: only those average fairly."""
    cuts = scores[(scores.system != BASELINE) & (scores.threshold != FINAL)]
    return cuts[cuts.groupby("threshold").regime.transform("nunique") == cuts.regime.nunique()]


def best(summary: pd.DataFrame, metric: str = "der") -> pd.Series:
    """Return the row of the system with the lowest mean, the baseline apart."""
    return summary.loc[summary[metric].iloc[:-1].idxmin()]


def headlines(summary: pd.DataFrame, tests: dict[str, pd.DataFrame]) -> list[str]:
    winner, baseline = best(summary), summary.iloc[-1]
    gain = tests["baseline"].set_index("first").loc[winner.system]
    is_tested = not pd.isna(gain.p_families)
    lines = [
        f"Lowest DER: {winner.system}, {winner.der:.1f}% (JER {winner.jer:.1f}%). Calling everyone "
        f"one speaker gives {baseline.der:.1f}% (JER {baseline.jer:.1f}%)."
    ]
    if winner.der >= baseline.der - 1e-9:
        lines.append("No system beats calling everyone one speaker.")
    elif is_tested:
        lines[0] += (
            f" The gain is {'' if gain.significant else 'not '}significant: {-gain.difference:.1f}"
            f" points, with a 95% interval of {-gain.high:.1f} to {-gain.low:.1f}."
        )
    else:
        lines[0] += " One family is too few to test the gain."
    if (fairest := best(summary, "jer")).system != winner.system:
        lines.append(f"Lowest JER: {fairest.system}, {fairest.jer:.1f}% (DER {fairest.der:.1f}%).")
    for question, subject in _SUBJECTS.items():
        if question in tests and is_tested:
            differing, pairs = tests[question].significant.sum(), len(tests[question])
            lines.append(f"Pairs of {subject} that differ significantly: {differing} of {pairs}.")
    return lines


def collapse_warnings(summary: pd.DataFrame, clips: int) -> list[str]:
    winner = best(summary)
    if not winner.collapses:
        return []
    verb = "wins by collapsing" if len(summary) > 2 else "collapses"
    return [
        f"{winner.system} {verb} speakers. It finds {winner.hyp_speakers:.1f} a clip where there "
        f"are {winner.ref_speakers:.1f}, and just one in {winner.one_speaker_clips} of {clips} "
        "clips. DER rewards giving all speech to whoever talks most; judge such a system by JER."
    ]
