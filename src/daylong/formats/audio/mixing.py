"""The mean of a recording's channels, in which one that is wired the other way round is turned."""

from collections.abc import Iterable, Iterator

import numpy as np

# Microphones that merely lie apart correlate weakly, or positively.
_OPPOSED = -0.3


def covariance(frames: np.ndarray) -> np.ndarray:
    """Return the summed products of (frames, channels), without any constant offset."""
    centred = np.nan_to_num(frames.T.astype(np.float64, order="C"), posinf=0, neginf=0)
    centred -= centred.mean(axis=1, keepdims=True)
    return centred @ centred.T


def polarities(products: np.ndarray) -> np.ndarray:
    """Return -1 for each channel that opposes the first loud one, and 1 for the others."""
    energies = products.diagonal()
    lead = np.argmax(energies >= energies.max() / 4)
    return np.where(products[lead] < _OPPOSED * np.sqrt(energies[lead] * energies), -1, 1)


def mean_of(frames: np.ndarray, signs: np.ndarray) -> np.ndarray:
    turned = [own if sign > 0 else -own for own, sign in zip(frames.T, signs, strict=True)]
    return sum(turned[1:], turned[0]) / np.float32(len(turned))


def mix_stream(chunks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Mix a file that can only be read in order, judging its channels by all that has come."""
    products: np.ndarray | float = 0.0
    for chunk in filter(len, chunks):
        if chunk.shape[1] == 1:
            yield chunk[:, 0]
        else:
            products = covariance(chunk) + products
            yield mean_of(chunk, polarities(products))
