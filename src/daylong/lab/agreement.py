"""How the automatic counts agree with those from people's annotations of the same clips.

Kinds of clip are never pooled: the busiest minutes say nothing of the day's silences.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from daylong.algorithms.estimation.reliability import agreement
from daylong.lab.annotated_clips import REPRESENTATIVE, Clip
from daylong.lab.counts import MEASURES
from daylong.lab.result_tables import Table, rounded
from daylong.lab.totals import ALL_ADULTS, ELECTRONIC, Totals, unknown
from daylong.turns import VoiceType

LEARNT = " (learnt from)"
FIGURES = ("human", "automatic", "error_percent", "mean_abs_error", "r", "clips")
BOUNDS = ("error_percent_low", "error_percent_high", "r_low", "r_high")


def agreement_tables(clips: Sequence[Clip]) -> dict[str, Table]:
    """Return both sides' counts in each clip, and how each measure agrees in each kind of clip."""
    rows: list[tuple[object, ...]] = []
    summary: list[tuple[object, ...]] = []
    for kind, own in by_kind(clips).items():
        families = np.array([clip.recording.family or clip.recording.name for clip in own])
        for group, measure, human, automatic in _compared(own):
            known = ~np.isnan(human + automatic)
            figures, bounds = compare(human[known], automatic[known], families[known])
            summary.append((group, measure, *figures, kind, *bounds))
            rows += [
                (clip.recording.name, *clip.span, group, measure, rounded(h), rounded(a), kind)
                for clip, h, a in zip(own, human.tolist(), automatic.tolist(), strict=True)
            ]
    rows.sort(key=lambda row: row[:2])
    clip_columns = ("recording", "start_s", "end_s", "voice_type", "measure", *FIGURES[:2])
    return {
        "agreement": Table(("voice_type", "measure", *FIGURES, "sampling", *BOUNDS), summary),
        "agreement_clips": Table((*clip_columns, "sampling"), rows),
    }


def by_kind(clips: Sequence[Clip]) -> dict[str, list[Clip]]:
    """Group the clips, with those that stand for the day first."""
    kinds = defaultdict(list)
    for clip in sorted(clips, key=lambda c: (c.learnt, c.kind not in REPRESENTATIVE, c.kind)):
        kinds[clip.kind + LEARNT * clip.learnt].append(clip)
    return kinds


def compare(
    human: np.ndarray, automatic: np.ndarray, families: np.ndarray
) -> tuple[list[float], list[float]]:
    """Return the FIGURES and the BOUNDS for two counts of some clips."""
    ratio, r = agreement(human, automatic, families)
    error, *error_bounds = (rounded(100 * (value - 1), 1) for value in ratio)
    totals = map(rounded, (human.sum(), automatic.sum()))
    absolute = rounded(np.abs(automatic - human).mean(), 2)
    figures = [*totals, error, absolute, rounded(r.value), len(human)]
    return figures, [*error_bounds, rounded(r.low), rounded(r.high)]


def amounts(totals: Sequence[Totals], group: str) -> np.ndarray:
    """Return (n, n_measures): a group's amounts in each of the totals, NaN where not known."""
    details = frozenset().union(*(own.details for own in totals))
    return np.array([own.of(group) for own in totals]) + unknown(group, details)


def _compared(clips: Sequence[Clip]) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
    """Yield each group and measure that both sides know."""
    sides = [clip.human.totals for clip in clips], [clip.automatic.totals for clip in clips]
    has_electronic = any(totals.electronic.any() for totals in sides[0])
    for group in (*map(str, VoiceType), ALL_ADULTS, *[ELECTRONIC] * has_electronic):
        human, automatic = (amounts(side, group).T for side in sides)
        for measure, *both in zip(MEASURES, human, automatic, strict=True):
            if is_reported(group, measure) and not np.isnan(both[0] + both[1]).all():
                yield group, measure, both[0], both[1]


def is_reported(group: str, measure: str) -> bool:
    """The key child's conversational turns are the total, which the partners' only repeat."""
    if measure.endswith("_ctc") or measure == "cry_s":
        return group == VoiceType.KEY_CHILD
    return group != ELECTRONIC or measure == "speech_s"
