"""What is kept of each 40 ms of sound, so that tuning never runs the lower layers again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural.activity import N_OUTPUTS, by_name
from daylong.algorithms.neural.segmentation import Network, activity_frames


class Hearing(NamedTuple):
    """The original activity network, whole and up to its spectrum."""

    network: Network
    lower: Network  # from `grafting.split`
    outputs: Sequence[str]

    def frames(self, filterbanks: np.ndarray) -> np.ndarray:
        """Return a record for each frame. Its `votes` and `targets` are NaN, for "not known"."""
        spectrum = activity_frames(lambda window: self.lower(window)[:, :, 0].mT, filterbanks)
        fields = [
            ("spectrum", np.float16, spectrum.shape[1]),
            ("logits", np.float32, N_OUTPUTS),  # the original's
            ("votes", np.float32, 2),  # the segmentation model's log odds of speech and overlap
            ("targets", np.float32, N_OUTPUTS),  # what the annotations say
        ]
        frames = np.empty(len(spectrum), fields)
        frames["spectrum"], frames["votes"], frames["targets"] = spectrum, np.nan, np.nan
        frames["logits"] = by_name(activity_frames(self.network, filterbanks), self.outputs)
        return frames
