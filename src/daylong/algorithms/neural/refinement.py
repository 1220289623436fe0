"""From pieces and the people who may speak them to turns, two at once where voices overlap."""

from collections.abc import Sequence

import numpy as np

from daylong.algorithms.neural import pieces
from daylong.algorithms.neural.activity import VOICE_TYPES
from daylong.algorithms.neural.evidence import Links, Pieces
from daylong.algorithms.neural.people import People, unused_name
from daylong.algorithms.neural.speakers import Listener
from daylong.algorithms.neural.voice_types import softmax
from daylong.turns import Turn, VoiceType, aclew_name

_NEWCOMER_SECONDS = 1.0  # that show a relative to be in a recording where clustering found none
_ADJACENT_ODDS = 5.0  # Those who overlap are mostly those who speak just before and after.
_TYPE_ODDS = 1.0


def score_people(
    listener: Listener, people: People, labels: np.ndarray, exact: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return each piece's row among the people, and its log odds for all of them.

    `labels` are the rows that clustering gave. They stand if the speakers' number is `exact`.
    """
    size = len(people.names)
    scores = listener.scores(people.clusters, labels)
    present = np.bincount(labels, minlength=size) > 0
    if exact or not listener.settings.passes:
        return labels, np.where(present, scores, -np.inf)
    for _ in range(listener.settings.passes - 1):
        scores = listener.scores(people.clusters, scores.argmax(1))
    seconds = np.bincount(scores.argmax(1), listener.heard.solo_seconds, size)
    scores = np.where(present | (seconds >= listener.enough(_NEWCOMER_SECONDS)), scores, -np.inf)
    return scores.argmax(1), scores


def make_turns(heard: Pieces, people: People, labels: np.ndarray, scores: np.ndarray) -> list[Turn]:
    """Give each piece its speaker, and each overlapped piece a second one."""
    same_name = np.equal.outer(people.names, people.names)
    beliefs = softmax(scores) @ same_name * heard.cues[:, [pieces.SPEECH]]
    rivals = np.where(same_name[labels], -np.inf, scores + _company(heard, people, labels))
    two = np.flatnonzero((heard.overlap > 0.5) & np.isfinite(rivals.max(1)))
    doubt = heard.cues[two, pieces.SPEECH] * heard.overlap[two] * softmax(rivals[two]).max(1)
    every = np.arange(len(labels))
    rated = zip(
        np.r_[every, two],
        np.r_[labels, rivals[two].argmax(1)],
        np.r_[beliefs[every, labels], doubt],
        strict=True,
    )
    starts, ends = heard.spans.T.tolist()
    names, types = people.names, people.types
    return [Turn(starts[i], ends[i], names[k], types[k], float(p)) for i, k, p in rated]


def _company(heard: Pieces, people: People, labels: np.ndarray) -> np.ndarray:
    """Return log odds that each person joins in, from neighbouring pieces and the types heard."""
    band = np.zeros((2, len(labels)))
    for offset, diagonal in enumerate(band[: len(labels) - 1], 1):
        gaps = heard.spans[offset:, 0] - heard.spans[:-offset, 1]
        diagonal[:-offset] = np.exp(-2 * gaps) / offset
    solo = np.eye(len(people.names))[labels] * (1 - heard.overlap[:, None])
    types = heard.cues[:, [VOICE_TYPES.index(kind) for kind in people.types]]
    return _ADJACENT_ODDS * np.minimum(Links(band) @ solo, 1) + _TYPE_ODDS * np.log(types + 0.03)


def within_types(
    heard: Pieces, people: People, scores: np.ndarray, given: Sequence[Turn]
) -> list[Turn]:
    """Keep another system's turns and types, and give each part its type's likeliest person."""
    turns, beliefs, present = [], softmax(scores), np.isfinite(scores[0])
    for kind in VoiceType:
        rows = [row for row, own in enumerate(people.types) if own is kind and present[row]]
        best = scores[:, rows].argmax(1) if rows else np.zeros(len(scores), int)
        spare = (
            aclew_name(kind, 1) if kind is VoiceType.KEY_CHILD else unused_name(kind, people.names)
        )
        names = [people.names[row] for row in rows] or [spare]
        confidences = beliefs[:, rows].max(1, initial=0)
        for turn in (turn for turn in given if turn.voice_type is kind):
            for i in _touched(heard, turn):
                start, end = max(turn.start, heard.spans[i, 0]), min(turn.end, heard.spans[i, 1])
                turns.append(Turn(start, end, names[best[i]], kind, float(confidences[i])))
    return turns


def type_coverage(heard: Pieces, turns: Sequence[Turn]) -> np.ndarray:
    """Return the share, (n, 4), of each piece that turns of each type cover."""
    seconds = np.zeros((len(heard.spans), len(VOICE_TYPES)))
    for turn in turns:
        for i in _touched(heard, turn) if turn.voice_type else ():
            shared = min(turn.end, heard.spans[i, 1]) - max(turn.start, heard.spans[i, 0])
            seconds[i, VOICE_TYPES.index(turn.voice_type)] += shared
    return seconds / heard.seconds[:, None]


def _touched(heard: Pieces, turn: Turn) -> range:
    first = np.searchsorted(heard.spans[:, 1], turn.start + 5e-4)
    return range(first, np.searchsorted(heard.spans[:, 0], turn.end - 5e-4))
