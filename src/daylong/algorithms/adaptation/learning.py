"""Learn heads from annotated frames, and find on held-out frames how far to trust them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from daylong.algorithms.adaptation.descent import fit_head
from daylong.algorithms.adaptation.parts import COLUMNS, Part, balance, offsets, teachable
from daylong.algorithms.neural import activity
from daylong.algorithms.neural.heads import ABSENT, Head, add_among
from daylong.algorithms.neural.speech import SpeechSettings

CURVE = (0.125, 0.25, 0.5, 1.0)  # shares of the annotation that the learning curve tries

_TRUSTS = (0.0, 0.25, 0.5, 0.75, 1.0)
_MOST_LEAN = 1.0  # log odds
_VOTED = [activity.SPEECH, activity.OVERLAP]
_IS_TYPE = np.isin(activity.OUTPUTS, activity.VOICE_TYPES)
_CHUNK = 8192  # frames that are corrected at once


class Frames(NamedTuple):
    """Annotated frames, in the order of their clips. Outputs are in the order of `OUTPUTS`."""

    inputs: np.ndarray  # (n, n_inputs) what a head sees
    logits: np.ndarray  # (n, N_OUTPUTS) the model's, and ABSENT for outputs that it lacks
    votes: np.ndarray  # (n, 2) the segmentation model's log odds of speech and overlap, or NaN
    targets: np.ndarray  # (n, N_OUTPUTS) NaN where the annotations do not say
    folds: np.ndarray  # (n,)


class Lessons(NamedTuple):
    """The heads correct every output, by zero where their frames could not teach it."""

    head: Head  # from all frames
    fold_heads: list[Head]  # from all frames but one fold's
    settings: SpeechSettings  # with the segmentation model's vote weighed anew
    taught: list[Part]  # those of which enough is annotated
    curves: dict[Part, list[float]]  # held-out errors: unadapted, then for each share of CURVE


def learn(
    frames: Frames,
    frame_seconds: float,
    settings: SpeechSettings,
    advance: Callable[[float], object] = lambda share: None,
) -> Lessons:
    """Fit the heads. Each frame stands for `frame_seconds` of annotation."""
    learner = _Learner(frames, frame_seconds, settings)
    everything = np.arange(len(frames.folds))
    taught = [part for part in COLUMNS if learner.taught[COLUMNS[part]].any()]
    corrections = []
    for share in CURVE:
        fold_heads, correction = learner.cross_validate(share)
        corrections.append(correction)
        advance(1 / len(CURVE))
    trust, adapted = learner.choose_trust(corrections[-1], taught)
    curves = {part: [learner.error(part, frames.logits, settings)] for part in taught}
    for correction in corrections:
        own_trust, own = learner.choose_trust(correction, taught)
        for part in taught:
            curves[part].append(learner.error(part, learner.corrected(own_trust * correction), own))
    head, *fold_heads = (head.scaled(trust) for head in (learner.fit(everything), *fold_heads))
    return Lessons(head, fold_heads, adapted, taught, curves)


class _Learner:
    def __init__(self, frames: Frames, frame_seconds: float, settings: SpeechSettings) -> None:
        self.frames, self.frame_seconds, self.settings = frames, frame_seconds, settings
        self.offsets, self.taught = offsets(settings), teachable(frames.targets, frame_seconds)

    def fit(self, rows: np.ndarray) -> Head:
        targets = self.frames.targets[rows]
        known = np.isfinite(targets) & teachable(targets, self.frame_seconds)
        targets = np.where(known, targets, 0)
        weights = known.astype(np.float32)
        weights[:, activity.TYPES] *= balance(targets[:, activity.TYPES])[:, None]
        # An output that the network lacks starts from how often it is annotated.
        is_new = known.any(0) & (self.frames.logits[0] == ABSENT)
        start = np.zeros_like(self.offsets)
        start[is_new] = logit(targets.sum(0)[is_new] / known.sum(0)[is_new]) - ABSENT
        logits = self.frames.logits[rows] + self.offsets + start
        head = fit_head(self.frames.inputs, rows, logits, targets, weights)
        return head._replace(bias=head.bias + start, rivals=known.any(0) & _IS_TYPE)

    def cross_validate(self, share: float) -> tuple[list[Head], np.ndarray]:
        """Return each fold's head, from a share of the others, and its correction of that fold."""
        folds, heads, correction = self.frames.folds, [], np.zeros_like(self.frames.logits)
        for fold in range(folds.max() + 1):
            own, others = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
            # Consecutive frames, since less annotation would also be of fewer people.
            others = np.roll(others, fold * len(others) // (folds.max() + 1))
            heads.append(self.fit(others[: round(share * len(others))]))
            for rows in np.array_split(own, len(own) // _CHUNK + 1):
                correction[rows] = heads[-1].correction(self.frames.inputs[rows])
        return heads, correction

    def corrected(self, correction: np.ndarray) -> np.ndarray:
        return add_among(self.frames.logits, correction, self.taught & _IS_TYPE)

    def choose_trust(
        self, correction: np.ndarray, parts: Iterable[Part]
    ) -> tuple[np.ndarray, SpeechSettings]:
        """Return the best share of each output's held-out correction, and the vote to match."""
        trust, settings = np.zeros(activity.N_OUTPUTS, np.float32), self.settings
        tried = [self.corrected(own * correction) for own in _TRUSTS]
        for part in parts:
            voted = [self._reweigh(own) if part is Part.SPEECH else settings for own in tried]
            best = np.argmin([self.error(part, *pair) for pair in zip(tried, voted, strict=True)])
            trust[COLUMNS[part]], settings = _TRUSTS[best], voted[best]
        return trust, settings

    def error(self, part: Part, logits: np.ndarray, settings: SpeechSettings) -> float:
        """Return the part's error in percent, frame by frame."""
        columns = _VOTED if part is Part.SPEECH else COLUMNS[part]
        known = np.isfinite(self.frames.targets[:, columns[0]])
        truth = self.frames.targets[:, columns][known] > 0.5
        scores = (logits[:, columns] + self.offsets[columns])[known]
        if part is Part.SPEECH:
            found = _vote(scores, self.frames.votes, settings) > 0
            return 100 * np.sum(found != truth) / truth.sum()
        found = scores == scores.max(1, keepdims=True) if part is Part.TYPES else scores > 0
        truth, found = truth[:, truth.any(0)], found[:, truth.any(0)]
        return float(100 - np.mean(200 * (truth & found).sum(0) / (truth.sum(0) + found.sum(0))))

    def _reweigh(self, logits: np.ndarray) -> SpeechSettings:
        """Return the settings under which the two networks' joint vote fits the frames best."""
        frames, settings = self.frames, self.settings
        speech, overlap = (
            _fit_vote(logits[:, column], votes, frames.targets[:, column])
            for column, votes in zip(_VOTED, frames.votes.T, strict=True)
        )
        # Lean toward speech until as much is found as is annotated, but never away from it: on
        # new people, it is speech that a head is less sure of.
        even = float(logit(settings.threshold))
        settings = replace(settings, speech_share=speech[0], speech_bias=even)
        odds = _vote(logits[:, _VOTED], frames.votes, settings)[:, 0]
        lean = -float(np.quantile(odds, 1 - frames.targets[:, activity.SPEECH].mean()))
        settings = replace(settings, speech_bias=round(even + min(max(lean, 0), _MOST_LEAN), 2))
        if not self.taught[activity.OVERLAP]:
            return settings
        return replace(settings, overlap_share=overlap[0], overlap_bias=overlap[1])


def _vote(scores: np.ndarray, votes: np.ndarray, settings: SpeechSettings) -> np.ndarray:
    """Return the log odds of speech and overlap, (n, 2), less their thresholds."""
    shares = [settings.speech_share, settings.overlap_share]
    scores = scores + shares * np.nan_to_num(votes - scores)
    return np.add(scores, [settings.speech_bias - logit(settings.threshold), settings.overlap_bias])


def _fit_vote(own: np.ndarray, other: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """Return the other's share and the bias, from a logistic regression on both log odds."""
    step, other = len(own) // 20_000 + 1, np.where(np.isnan(other), own, other)
    design, targets = np.column_stack([own, other, np.ones(len(own))])[::step], targets[::step]

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = design @ weights
        slope = design.T @ (expit(odds) - targets)
        return np.mean(np.logaddexp(0, odds) - odds * targets), slope / len(odds)

    bounds = [(0.1, None), (0, None), (None, None)]
    first, second, bias = minimize(cost, [0.5, 0.5, 0], jac=True, bounds=bounds).x.tolist()
    return round(second / (first + second), 2), round(bias / (first + second), 2)
