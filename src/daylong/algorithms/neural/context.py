"""What one frame cannot know of a voice's type: the sentence around it, and the home."""

from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural import pieces
from daylong.algorithms.neural.activity import VOICE_TYPES
from daylong.algorithms.neural.evidence import Pieces
from daylong.algorithms.neural.speaker_settings import SpeakerSettings
from daylong.turns import VoiceType

KEY_CHILD, OTHER_CHILD, WOMAN, MAN = map(VOICE_TYPES.index, VoiceType)
# From the four voice types to three kinds: child, woman and man. Only nearness tells the two
# kinds of child apart, and a mother who holds her baby is as near as it is.
KINDS = np.eye(3)[[0, 0, 1, 2]]

_LONGEST_HIGH_STRETCH = 1.5  # seconds
_FLUENT_SYLLABLES = 6  # in one breath
_FIRST_SENTENCES, _FLUENT = 18, 30  # months


class Home(NamedTuple):
    """What the table of recordings says. None is not known."""

    age_months: float | None = None
    mother: float | None = None  # 1 if she lives there, 0 if not
    father: float | None = None
    siblings: float | None = None

    @property
    def residents(self) -> np.ndarray:
        """The number of children, women and men who live there; NaN if not known."""
        return np.array([self.siblings, self.mother, self.father], float) + np.array([1, 0, 0])


def voice_type(seconds: np.ndarray) -> VoiceType:
    """Return the type of someone who sounds like each type, (4,), for so long."""
    kind = (seconds @ KINDS).argmax()
    return VOICE_TYPES[np.where(KINDS[:, kind] > 0, seconds, -1).argmax()]


def within_sentences(speech: Pieces) -> Pieces:
    """Give a woman the short child-like stretches inside her own sentences.

    She must speak on both sides without a pause, and be the local speaker throughout. Where the
    segmentation model did not listen, there must be no sign of a change of speaker.
    """
    kinds, local = (speech.type_shares @ KINDS).argmax(1), speech.cues[:, pieces.LOCAL_SPEAKERS]
    same_local = speech.touches & (np.vecdot(local[:-1], local[1:]) > 0.5)
    runs_on = np.where(local[1:].any(1), same_local, np.diff(speech.breaths) == 0)
    edges = np.diff(kinds == KINDS[KEY_CHILD].argmax(), prepend=False, append=False)
    cues = speech.cues.copy()
    for first, stop in np.flatnonzero(edges).reshape(-1, 2):
        if (
            0 < first < stop < len(kinds)
            and kinds[first - 1] == kinds[stop] == KINDS[WOMAN].argmax()
            and runs_on[first - 1 : stop].all()
            and speech.spans[stop, 0] - speech.spans[first, 0] <= _LONGEST_HIGH_STRETCH
            and cues[first:stop, [pieces.OVERLAP, pieces.CRY]].max() < 0.5
        ):
            cues[first:stop, pieces.TYPES] = cues[[first - 1, stop], pieces.TYPES].mean(0)
    return speech._replace(cues=cues)


def at_home(speech: Pieces, types: np.ndarray, home: Home, settings: SpeakerSettings) -> np.ndarray:
    """Return pieces' type probabilities, (n, 4), given the key child's age and who lives there."""
    # Crying says little of who cries, and most of it is the key child's.
    moved = settings.own_cries * speech.cues[:, pieces.CRY] * types[:, OTHER_CHILD]
    types = types + moved[:, None] * (np.eye(4)[KEY_CHILD] - np.eye(4)[OTHER_CHILD])
    absent = np.array([False, home.siblings == 0, home.mother == 0, home.father == 0])
    types = (types + 1e-3) * np.where(absent, settings.absent_type, 1)
    if home.age_months is not None:
        breath = speech.breaths
        syllables = speech.cues[:, pieces.SYLLABLES] * (1 - speech.cues[:, pieces.CRY])
        fluent = np.bincount(breath, np.nan_to_num(syllables))[breath] >= _FLUENT_SYLLABLES
        able = np.interp(home.age_months, (_FIRST_SENTENCES, _FLUENT), (0, 1))
        types[fluent, KEY_CHILD] *= able
    return types / types.sum(1, keepdims=True)
