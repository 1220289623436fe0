"""Find the speech in a few minutes of audio, with whichever networks the settings call for."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural import activity, pieces
from daylong.algorithms.neural.activity import OUTPUTS
from daylong.algorithms.neural.segmentation import (
    TICK,
    Network,
    Segmentation,
    activity_logits,
    segment,
)
from daylong.algorithms.neural.speech import SpeechSettings, energy_speech, steady_runs
from daylong.algorithms.neural.syllables import syllables_per_tick
from daylong.algorithms.signal import RATE
from daylong.algorithms.signal.features import FbankSettings, log_mel
from daylong.turns import Span, intersect

_SURELY_SILENT = -4.0  # log odds of speech below which the slower model is not asked
_ELECTRONIC_PAUSE, _SHORTEST_ELECTRONIC = 1.0, 1.0  # seconds


class Detected(NamedTuple):
    speech: list[Span]  # in pieces, if there is an activity network
    cues: list[np.ndarray]  # of each of those pieces
    electronic: list[Span]


class Detector(NamedTuple):
    segmentation: Network | None
    activity: Network | None
    settings: SpeechSettings
    outputs: Sequence[str] = OUTPUTS  # the activity network's
    syllables: Network | None = None

    def find(
        self, samples: np.ndarray, origin: float, span: Span, given: list[Span] | None
    ) -> Detected:
        """Find the speech within `span` of samples that start at `origin`, or cut up `given`."""
        samples = np.pad(samples, (0, -len(samples) % round(TICK * RATE)))
        is_speech, cues = self._listen(samples)
        return from_ticks(is_speech, cues, origin, span, given, self.settings)

    def _listen(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Return which ticks are speech and, given an activity network, their cues."""
        settings = self.settings
        if self.segmentation and not self.activity:
            speech = segment(self.segmentation, samples, settings.shift).speech
            return speech > settings.threshold, None
        filterbanks, cues = log_mel(samples, FbankSettings()), None
        if self.activity:
            logits = activity.by_name(activity_logits(self.activity, filterbanks), self.outputs)
            second = self.segmentation and second_opinion(
                self.segmentation, samples, logits, settings
            )
            cues = pieces.tick_cues(filterbanks, logits, second, settings)
            if self.syllables:
                cues[:, pieces.SYLLABLES] = syllables_per_tick(self.syllables, filterbanks)
        if cues is None or settings.detector == "energy":
            return energy_speech(filterbanks, settings.energy_margin), cues
        return cues[:, pieces.SPEECH] > settings.threshold, cues


def second_opinion(
    model: Network, samples: np.ndarray, logits: np.ndarray, settings: SpeechSettings
) -> Segmentation:
    """Run the segmentation model where the activity network's `logits` say that it will help.

    It is several times slower, and learnt from adults' conversation: it misses babble, and takes
    songs for speech. So a window is worth its time where adults talk or the network is in doubt,
    and less so where there are children or electronic sound.
    """
    if not settings.least_worth:
        return segment(model, samples, settings.shift, logits[:, activity.SPEECH] > _SURELY_SILENT)
    chances = pieces.probability(logits)
    key_child, other_child, woman, man = chances[:, activity.TYPES].T
    speech, electronic = chances[:, [activity.SPEECH, activity.ELECTRONIC]].T
    worth = woman + man - key_child - other_child
    worth += settings.doubt_worth * 4 * speech * (1 - speech) - settings.music_cost * electronic
    return segment(model, samples, settings.shift, worth, settings.least_worth)


def from_ticks(
    is_speech: np.ndarray,
    cues: np.ndarray | None,
    origin: float,
    span: Span,
    given: list[Span] | None,
    settings: SpeechSettings,
) -> Detected:
    """Turn what is known of each tick since `origin` into stretches of time within `span`."""

    def stretches(flags: np.ndarray, shortest_pause: float, shortest: float) -> list[Span]:
        times = origin + steady_runs(flags, shortest_pause, shortest) * TICK
        return intersect(times.round(3).tolist(), [span])

    if given is None:
        given = stretches(is_speech, settings.shortest_pause, settings.shortest_speech)
    if cues is None:
        return Detected(given, [], [])
    is_electronic = cues[:, pieces.ELECTRONIC] > settings.electronic_threshold
    found = Detected([], [], stretches(is_electronic, _ELECTRONIC_PAUSE, _SHORTEST_ELECTRONIC))
    for region in given:
        for piece, summary in _pieces(cues, origin, region, settings):
            # Offset, so that window numbers differ between stretches.
            summary[pieces.WINDOW] += 10 * round(origin)
            found.speech.append(piece)
            found.cues.append(summary)
    return found


def _pieces(
    cues: np.ndarray, origin: float, region: Span, settings: SpeechSettings
) -> Iterator[tuple[Span, np.ndarray]]:
    start, end = region
    first = min(math.floor((start - origin) / TICK + 1e-6), len(cues) - 1)
    own = cues[first : max(math.ceil((end - origin) / TICK - 1e-6), first + 1)]
    ticks = pieces.cut(own, settings)
    times = [start, *(round(origin + (first + tick) * TICK, 3) for tick in ticks[1:-1]), end]
    for piece, (a, b) in zip(pairwise(times), pairwise(ticks), strict=True):
        yield piece, pieces.summarise(own[a:b])
