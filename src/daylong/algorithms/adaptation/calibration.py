"""Find on held-out frames how far to trust tuned layers, and the segmentation model beside them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from daylong.algorithms.adaptation.grafting import Blend
from daylong.algorithms.adaptation.parts import COLUMNS, Amounts, Part, offsets
from daylong.algorithms.neural import activity
from daylong.algorithms.neural.speech import SpeechSettings

_TRUSTS = (0.0, 0.25, 0.5, 0.75, 1.0)
_LEANS = np.linspace(0, 1, 11).tolist()  # log odds
_SPARED = 0.25  # share of the best gain that may be given up for more trust
_SPEECH_FOR_TYPES = 360.0  # seconds
_VOTED = [activity.SPEECH, activity.OVERLAP]


class Calibration(NamedTuple):
    blend: Blend
    settings: SpeechSettings  # with the segmentation model's vote weighed anew
    errors: dict[Part, float]  # in percent, frame by frame


class HeldOut(NamedTuple):
    """Annotated frames, with the fields of `Hearing.frames`, and what could be learnt from them."""

    logits: np.ndarray
    votes: np.ndarray
    targets: np.ndarray
    amounts: Amounts  # in all the annotations
    settings: SpeechSettings

    @property
    def parts(self) -> list[Part]:
        return [part for part in COLUMNS if self.amounts.teachable[COLUMNS[part]].any()]

    def calibrate(self, tuned: np.ndarray) -> Calibration:
        """Return the best use of the logits, (n, N_OUTPUTS), of layers that never heard these."""
        # Voice types gain only from each other, so that one that nobody annotated loses nothing.
        rivals = np.isin(activity.OUTPUTS, activity.VOICE_TYPES) & self.amounts.teachable
        tried = [
            Blend(share * self.amounts.teachable, rivals).apply(self.logits, tuned)
            for share in _TRUSTS
        ]
        trust, settings, errors = np.zeros(activity.N_OUTPUTS), self.settings, {}
        for part in self.parts:
            blends = tried[: _TRUSTS.index(self._most_trust(part)) + 1]
            voted = [self._reweigh(one) if part is Part.SPEECH else settings for one in blends]
            found = [self.error(part, *pair) for pair in zip(blends, voted, strict=True)]
            # The final layers know every fold, and so deserve a little more trust than these.
            limit = min(found) + _SPARED * (found[0] - min(found))
            best = np.flatnonzero(np.less(found, limit)).max(initial=0)
            trust[COLUMNS[part]], settings, errors[part] = _TRUSTS[best], voted[best], found[best]
        return Calibration(Blend(trust * self.amounts.teachable, rivals), settings, errors)

    def error(self, part: Part, logits: np.ndarray, settings: SpeechSettings) -> float:
        """Return the part's error in percent, frame by frame."""
        columns = _VOTED if part is Part.SPEECH else COLUMNS[part]
        known = np.isfinite(self.targets[:, columns[0]])
        truth = self.targets[:, columns][known] > 0.5
        scores = (logits + offsets(settings))[:, columns][known]
        if part is Part.SPEECH:
            found = _vote(scores, self.votes, settings) > 0
            return 100 * np.sum(found != truth) / truth.sum()
        found = scores == scores.max(1, keepdims=True) if part is Part.TYPES else scores > 0
        truth, found = truth[:, truth.any(0)], found[:, truth.any(0)]
        return float(100 - np.mean(200 * (truth & found).sum(0) / (truth.sum(0) + found.sum(0))))

    def _most_trust(self, part: Part) -> float:
        """A few minutes hold too few people for held-out folds to vouch for the voice types."""
        seconds = self.amounts.present[activity.SPEECH] * activity.FRAME_SECONDS
        return 0.5 if part is Part.TYPES and seconds < _SPEECH_FOR_TYPES else 1.0

    def _reweigh(self, logits: np.ndarray) -> SpeechSettings:
        """Return the settings under which the two networks' joint vote fits the frames best."""
        speech, overlap = (
            _fit_vote(logits[:, column], votes, self.targets[:, column])
            for column, votes in zip(_VOTED, self.votes.T, strict=True)
        )
        # Tuned layers are less sure of new people's speech. So lean toward speech until misses are
        # at most half of the mistakes, and no larger a share of them than the original's.
        most = min(self._share_missed(self.logits, self.settings), 0.5)
        for lean in _LEANS:
            bias = round(float(logit(self.settings.threshold)) + lean, 2)
            settings = replace(self.settings, speech_share=speech[0], speech_bias=bias)
            if self._share_missed(logits, settings) <= most:
                break
        if not self.amounts.teachable[activity.OVERLAP]:
            return settings
        return replace(settings, overlap_share=overlap[0], overlap_bias=overlap[1])

    def _share_missed(self, logits: np.ndarray, settings: SpeechSettings) -> float:
        """Return the share of the frames that are wrong about speech that are misses."""
        is_speech = self.targets[:, activity.SPEECH] > 0.5
        is_wrong = is_speech != (_vote(logits[:, _VOTED], self.votes, settings)[:, 0] > 0)
        return float(np.mean(is_speech[is_wrong])) if is_wrong.any() else 0.0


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
