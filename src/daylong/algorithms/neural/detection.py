"""Find the speech in a few minutes of audio, with whichever networks the settings call for."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural import activity, pieces
from daylong.algorithms.neural.segmentation import TICK, Network, activity_logits, segment
from daylong.algorithms.neural.speech import SpeechSettings, energy_speech, tidy
from daylong.algorithms.signal import RATE
from daylong.algorithms.signal.features import FbankSettings, log_mel
from daylong.algorithms.signal.vad import runs
from daylong.turns import Span, intersect

_SURELY_SILENT = -4.0  # log odds of speech below which the slower model is not asked


class Detector(NamedTuple):
    segmentation: Network | None
    activity: Network | None
    settings: SpeechSettings

    def find(
        self, samples: np.ndarray, origin: float, span: Span, given: list[Span] | None
    ) -> Iterator[tuple[Span, np.ndarray | None]]:
        """Yield the speech within `span` of samples that start at `origin`, or cut up `given`.

        With an activity network the speech comes in pieces, each with its cues.
        """
        samples = np.pad(samples, (0, -len(samples) % round(TICK * RATE)))
        is_speech, cues = self._listen(samples, everywhere=given is not None)
        if given is None:
            found = (origin + runs(tidy(is_speech)) * TICK).round(3)
            given = intersect(found.tolist(), [span])
        if cues is None:
            yield from ((region, None) for region in given)
            return
        cues[:, pieces.WINDOW] += 10 * round(origin)  # unlike those of the stretch before
        for start, end in given:
            first = min(math.floor((start - origin) / TICK + 1e-6), len(cues) - 1)
            own = cues[first : max(math.ceil((end - origin) / TICK - 1e-6), first + 1)]
            ticks = pieces.cut(own)
            times = [
                start,
                *(round(origin + (first + tick) * TICK, 3) for tick in ticks[1:-1]),
                end,
            ]
            for piece, (a, b) in zip(pairwise(times), pairwise(ticks), strict=True):
                yield piece, pieces.summarise(own[a:b])

    def _listen(
        self, samples: np.ndarray, everywhere: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Return which ticks are speech and, given an activity network, their cues."""
        settings = self.settings
        if self.segmentation and not self.activity:
            heard = segment(self.segmentation, samples, settings.shift)
            return heard.speech > settings.threshold, None
        filterbanks, cues = log_mel(samples, FbankSettings()), None
        if self.activity:
            logits = activity_logits(self.activity, filterbanks)
            wanted = None if everywhere else logits[:, activity.SPEECH] > _SURELY_SILENT
            second = self.segmentation and segment(
                self.segmentation, samples, settings.shift, wanted
            )
            cues = pieces.tick_cues(filterbanks, logits, second)
        if cues is None or settings.detector == "energy":
            return energy_speech(filterbanks, settings.energy_margin), cues
        return cues[:, pieces.SPEECH] > settings.threshold, cues
