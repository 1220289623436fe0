"""Speaker vectors: the model's own for every piece, and a larger network's for every cluster."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daylong.algorithms.neural.segmentation import Network
from daylong.algorithms.signal.features import FbankSettings, log_mel

# The table [embedding] of `--model large`: WeSpeaker's CAM++, trained on VoxCeleb.
LARGE = {"source": "Wespeaker/wespeaker-voxceleb-campplus"}

# Briefer speech is repeated to this length, since the audio around it may be someone else's.
_FEWEST_SAMPLES = 6400
_LEVEL = 0.05


@dataclass(frozen=True)
class EmbeddingSettings:
    """A pretrained speaker network that hears a sample of each cluster, beside the model's own."""

    source: str = ""  # a hub name, a folder or an .onnx file
    file: str = ""  # the network within `source`, if that holds several
    sha256: str = ""  # of the network; not checked if empty
    num_mel_bins: int = 80  # filterbanks that the network reads
    window_type: str = ""  # if empty, "hamming" for WeSpeaker's networks and "povey" for others
    sample: int = 12  # pieces of each cluster that it hears

    def __post_init__(self) -> None:
        self.filterbanks()
        if self.sample < 1:
            raise ValueError("sample must be at least 1")

    def filterbanks(self, is_wespeaker: bool = False) -> FbankSettings:
        window = self.window_type or ("hamming" if is_wespeaker else "povey")
        return FbankSettings(num_mel_bins=self.num_mel_bins, window_type=window, snip_edges=True)


def embed(network: Network, samples: np.ndarray) -> np.ndarray:
    """Return a piece's vector. The mean spectrum is kept: in a short piece it tells a lot."""
    return network(log_mel(_long_enough(samples), FbankSettings())[None]).ravel()


def embed_together(
    network: Network, signals: Sequence[np.ndarray], settings: FbankSettings
) -> np.ndarray:
    """Return a pretrained network's vector for several pieces, heard end to end at one level."""
    joined = np.concatenate([_LEVEL * signal / (signal.std() + 1e-6) for signal in signals])
    filterbanks = log_mel(_long_enough(joined), settings)
    vector = network((filterbanks - filterbanks.mean(0))[None]).ravel()
    return vector - vector.mean()  # A network that ends in a ReLU makes all voices look alike.


def _long_enough(samples: np.ndarray) -> np.ndarray:
    return samples if len(samples) >= _FEWEST_SAMPLES else np.resize(samples, _FEWEST_SAMPLES)
