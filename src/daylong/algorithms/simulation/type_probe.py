"""Learn from simulated voices what an x-vector says of its speaker's kind: child, woman or man.

The x-vector network learnt to tell thousands of people apart, and so knows the vocal tract better
than the activity network does. That matters where a mother and her child have the same pitch.
"""

from collections.abc import Iterator

import numpy as np

from daylong.algorithms.neural.context import KINDS
from daylong.algorithms.neural.evidence import unit_length
from daylong.algorithms.neural.segmentation import Network
from daylong.algorithms.signal.features import FbankSettings, log_mel
from daylong.algorithms.simulation import acoustics, recorders, scenes
from daylong.algorithms.simulation.bank import SoundBank
from daylong.turns import VoiceType

_TYPES = (VoiceType.KEY_CHILD, *[VoiceType.OTHER_CHILD] * 2, *[VoiceType.WOMAN] * 3, VoiceType.MAN)
_SAMPLES = (6400, 9600, 16000, 24000)
_PENALTY = 1 / 3  # of the regression
_TRUST = 0.5  # of its log odds, beside the activity network's
_CHILD_ODDS = 0.4  # Simulated children are younger than many real ones, who would lose by it.


def learn_correction(network: Network, bank: SoundBank, count: int) -> np.ndarray:
    """Return a correction for `voice_types.type_probabilities`, from `count` excerpts."""
    rng, vectors, types = np.random.default_rng(0), [], []
    for samples, voice_type in _single_voices(bank, count):
        energies = recorders.record(rng, np.exp(log_mel(samples, FbankSettings())))
        vectors.append(network(np.log(energies)[None]).ravel())
        types.append(list(VoiceType).index(voice_type))
    return fit_correction(np.array(vectors), np.array(types))


def fit_correction(vectors: np.ndarray, types: np.ndarray) -> np.ndarray:
    """Return weights, (6 + dim, 4), that add a logistic regression's log odds to the network's.

    The rows are those of `voice_types.type_features`. Both kinds of child get the same odds.
    """
    from sklearn.linear_model import LogisticRegression

    regression = LogisticRegression(alpha=_PENALTY, class_weight="balanced", max_iter=1000)
    regression.fit(3 * unit_length(vectors), KINDS[types].argmax(1))
    weights = np.zeros((6 + vectors.shape[1], KINDS.shape[1]))
    weights[4], weights[6:] = regression.intercept_, regression.coef_.T
    weights *= _TRUST
    weights[4, 0] += _CHILD_ODDS
    return weights @ KINDS.T


def _single_voices(bank: SoundBank, count: int) -> Iterator[tuple[np.ndarray, VoiceType]]:
    """Yield excerpts as long as pieces are, each in its own room and noise."""
    for number in range(count):
        rng, voice_type = np.random.default_rng([number, 4]), _TYPES[number % len(_TYPES)]
        (person,) = scenes.cast(rng, bank, [voice_type])
        voice = person.voices[str(rng.choice(list(person.voices)))]
        if person.cries and rng.random() < 0.5:
            voice = person.cries
        n_samples = int(rng.choice(_SAMPLES))
        speed = 1 if voice.is_infant else person.speed
        # A round number of samples is quicker to transform.
        excerpt = acoustics.excerpt(rng, voice.samples, 160 * round(n_samples * speed / 160))
        yield 0.03 * bank.disturb(rng, bank.in_rooms(rng, excerpt[None], n_samples))[0], voice_type
