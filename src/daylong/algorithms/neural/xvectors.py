"""A speaker vector for a piece of speech, from any filterbank-to-vector network."""

from dataclasses import dataclass

import numpy as np

from daylong.algorithms.neural.segmentation import Network
from daylong.algorithms.signal.features import FbankSettings, log_mel

_FEWEST_SAMPLES = 6400  # Briefer speech is repeated, so that no neighbour is heard with it.

# The table [embedding] of `--model large`: WeSpeaker's CAM++, trained on VoxCeleb.
LARGE = {"source": "Wespeaker/wespeaker-voxceleb-campplus"}


@dataclass(frozen=True)
class EmbeddingSettings:
    """Another speaker network in place of the model's own. The rest applies only to that."""

    source: str = ""  # a hub name, a folder or an .onnx file
    file: str = ""  # the network within `source`, if that holds several
    sha256: str = ""  # of the network; not checked if empty
    num_mel_bins: int = 80  # filterbanks that the network reads
    window_type: str = "povey"  # as in 3D-Speaker; WeSpeaker uses "hamming"

    def __post_init__(self) -> None:
        self.filterbanks()

    def filterbanks(self) -> FbankSettings:
        if not self.source:
            return FbankSettings()
        return FbankSettings(
            num_mel_bins=self.num_mel_bins, window_type=self.window_type, snip_edges=True
        )


def embed(network: Network, samples: np.ndarray, settings: EmbeddingSettings) -> np.ndarray:
    samples = np.resize(samples, max(len(samples), _FEWEST_SAMPLES))
    filterbanks = log_mel(samples, settings.filterbanks())
    if not settings.source:  # Our network keeps the mean spectrum, which is much of a short turn.
        return network(filterbanks[None]).ravel()
    vector = network((filterbanks - filterbanks.mean(0))[None]).ravel()
    return vector - vector.mean()  # A network that ends in a ReLU makes all voices look alike.
