"""The mean of a recording's channels. One of reversed polarity is inverted, or it would cancel."""

import numpy as np

# Microphones that merely lie apart correlate weakly, or positively.
_OPPOSED = -0.3


def mean_of_channels(frames: np.ndarray) -> np.ndarray:
    """Mix (frames, channels), inverting each channel that opposes the first loud one.

    Only these frames are judged, so that no excluded stretch of the file has a say.
    """
    channels = np.ascontiguousarray(frames.T)
    centred = channels - channels.mean(axis=1, keepdims=True)
    products = (centred @ centred.T).astype(float)
    energies = products.diagonal()
    lead = np.argmax(energies >= energies.max() / 4)
    is_opposed = products[lead] < _OPPOSED * np.sqrt(energies[lead] * energies)
    turned = [-own if opposes else own for own, opposes in zip(channels, is_opposed, strict=True)]
    return sum(turned[1:], turned[0]) / np.float32(len(turned))
