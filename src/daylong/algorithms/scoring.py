"""Diarization scores, by the rules of NIST's md-eval and DIHARD's dscore.

Time is cut at every boundary into pieces in which nobody starts or stops. Each side is then a
sparse table of speakers by pieces, and every score is a sum over pieces weighted by duration.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from daylong.turns import Span, Turn, VoiceType, by_speaker, crop, intersect, total_duration, union

# Times are rounded to microseconds, so that 0.1 + 0.2 meets 0.3 and leaves no sliver.
_DECIMALS = 6


class Score(NamedTuple):
    """The errors in one clip, or in several pooled. Times are seconds and rates percentages."""

    speech: float  # scored reference speech, counting each of two overlapping speakers
    miss: float
    false_alarm: float
    confusion: float
    jaccard_error: float  # summed over reference speakers, each from 0 to 1
    ref_speakers: int
    hyp_speakers: int

    def percent(self, seconds: float) -> float:
        """Return a time as a share of the reference speech, or NaN if there is none."""
        return 100 * seconds / self.speech if self.speech else math.nan

    @property
    def der(self) -> float:
        return self.percent(self.miss + self.false_alarm + self.confusion)

    @property
    def jer(self) -> float:
        return 100 * self.jaccard_error / self.ref_speakers if self.ref_speakers else math.nan

    @property
    def count_error(self) -> int:
        """Speakers found minus speakers present."""
        return self.hyp_speakers - self.ref_speakers


def score(
    ref: Sequence[Turn],
    hyp: Sequence[Turn],
    uem: Sequence[Span] | None = None,
    collar: float = 0.0,
    by_name: bool = False,
) -> Score:
    """Score one clip inside `uem`, or everywhere if that is None. Overlap is scored.

    `collar` seconds on each side of a reference boundary count for the mapping of speakers and
    for JER, but not for DER. With `by_name`, a speaker matches only the one of the same name.
    """
    ref_spans, hyp_spans = (dict(sorted(by_speaker(side).items())) for side in (ref, hyp))
    regions = [(-math.inf, math.inf)] if uem is None else uem
    collars = [(t - collar, t + collar) for turn in ref if collar for t in turn[:2]]
    sides = [_Timeline(rows) for rows in (ref_spans.values(), hyp_spans.values())]
    sides += [_Timeline([regions]), _Timeline([collars])]
    edges = np.unique(np.concatenate([side.spans.ravel() for side in sides]))
    edges = edges[np.isfinite(edges)]
    if len(edges) < 2:
        return pool([])
    ref_active, hyp_active, inside, in_collar = (side.activity(edges) for side in sides)
    seconds = np.diff(edges) * inside.toarray()[0]
    scored = seconds * (1 - in_collar.toarray()[0])

    ref_time, hyp_time = ref_active @ seconds, hyp_active @ seconds
    shared = _shared_time(ref_active, hyp_active, seconds)
    if by_name:
        shared *= np.array([[r == h for h in hyp_spans] for r in ref_spans]).reshape(shared.shape)
    pairs = linear_sum_assignment(shared, maximize=True)
    kept = _shared_time(ref_active, hyp_active, scored) * (shared > 0) if collar else shared
    jaccard = shared / np.maximum(ref_time[:, None] + hyp_time - shared, 1e-12)

    n_ref, n_hyp = ref_active.sum(axis=0), hyp_active.sum(axis=0)
    ref_speakers = int(np.count_nonzero(ref_time))
    best_jaccard = jaccard[linear_sum_assignment(jaccard, maximize=True)].sum()
    return Score(
        speech=float(n_ref @ scored),
        miss=float(np.maximum(n_ref - n_hyp, 0) @ scored),
        false_alarm=float(np.maximum(n_hyp - n_ref, 0) @ scored),
        confusion=max(0.0, float(np.minimum(n_ref, n_hyp) @ scored - kept[pairs].sum())),
        jaccard_error=max(0.0, float(ref_speakers - best_jaccard)),
        ref_speakers=ref_speakers,
        hyp_speakers=int(np.count_nonzero(hyp_time)),
    )


def score_clips(
    refs: Mapping[str, Sequence[Turn]],
    hyps: Mapping[str, Sequence[Turn]],
    uems: Mapping[str, Sequence[Span] | None] | None = None,
    collar: float = 0.0,
    by_name: bool = False,
) -> dict[str, Score]:
    """Score each recording of `uems`, or else of `refs`. An absent side has no speech."""
    regions = dict.fromkeys(refs) if uems is None else uems
    return {
        name: score(refs.get(name, ()), hyps.get(name, ()), regions[name], collar, by_name)
        for name in sorted(regions)
    }


def one_speaker(refs: Mapping[str, Sequence[Turn]]) -> dict[str, list[Turn]]:
    """Return the baseline output: all reference speech, given to one speaker."""
    return {name: [Turn(*span, "one") for span in union(turns)] for name, turns in refs.items()}


def pool(scores: Iterable[Score]) -> Score:
    """Add clips up, so that DER weighs every second alike and JER every speaker."""
    return Score(*map(sum, zip(Score(0.0, 0.0, 0.0, 0.0, 0.0, 0, 0), *scores, strict=True)))


def mean_over_clips(rates: Iterable[float]) -> float:
    """Return the mean of the rates that are defined: a clip without speech has none."""
    defined = [rate for rate in rates if not math.isnan(rate)]
    return fmean(defined) if defined else math.nan


def voice_type_f_scores(
    refs: Mapping[str, Sequence[Turn]],
    hyps: Mapping[str, Sequence[Turn]],
    uems: Mapping[str, Sequence[Span] | None] | None = None,
) -> dict[VoiceType, float]:
    """Return each type's frame F-score, pooled over clips; NaN for a type on neither side."""
    both, either = dict.fromkeys(VoiceType, 0.0), dict.fromkeys(VoiceType, 0.0)
    for name, uem in (dict.fromkeys(refs) if uems is None else uems).items():
        sides = [side.get(name, ()) for side in (refs, hyps)]
        if uem is not None:
            sides = [crop(turns, uem) for turns in sides]
        for kind in VoiceType:
            ref, hyp = ([turn for turn in turns if turn.voice_type == kind] for turns in sides)
            both[kind] += total_duration(intersect(ref, hyp))
            either[kind] += total_duration(ref) + total_duration(hyp)
    return {kind: 200 * both[kind] / either[kind] if either[kind] else math.nan for kind in both}


class _Timeline:
    """Rows of spans, such as one row a speaker. A row's overlaps with itself count once."""

    def __init__(self, rows: Iterable[Iterable[Span | Turn]]) -> None:
        merged = [union(row) for row in rows]
        self.row_starts = np.cumsum([0, *map(len, merged)])
        self.spans = np.array([s for row in merged for s in row]).reshape(-1, 2).round(_DECIMALS)

    def activity(self, edges: np.ndarray) -> csr_array:
        """Return (rows, pieces) with 1 where a row covers the piece between two edges."""
        first, last = np.minimum(np.searchsorted(edges, self.spans), len(edges) - 1).T
        offsets = np.concatenate([[0], np.cumsum(last - first)])
        pieces = np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], last - first)
        shape = (len(self.row_starts) - 1, len(edges) - 1)
        return csr_array((np.ones(len(pieces)), pieces, offsets[self.row_starts]), shape=shape)


def _shared_time(ref: csr_array, hyp: csr_array, seconds: np.ndarray) -> np.ndarray:
    """Return (reference speakers, output speakers): the time for which each pair speaks at once."""
    weighted = csr_array((seconds[ref.indices], ref.indices, ref.indptr), shape=ref.shape)
    return (weighted @ hyp.T).toarray()
