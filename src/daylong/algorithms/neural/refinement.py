"""From pieces and the people who may speak them to turns, two at once where voices overlap."""

from collections.abc import Sequence

import numpy as np

from daylong.algorithms.neural import pieces
from daylong.algorithms.neural.activity import VOICE_TYPES
from daylong.algorithms.neural.agglomeration import renumber
from daylong.algorithms.neural.clustering import Listener
from daylong.algorithms.neural.evidence import Links, Pieces
from daylong.algorithms.neural.people import People, unused_name
from daylong.algorithms.neural.recognition import classify
from daylong.algorithms.neural.speaker_settings import SpeakerSettings
from daylong.algorithms.neural.voice_types import softmax
from daylong.algorithms.signal.vad import runs
from daylong.turns import Turn, VoiceType, aclew_name


def sharpen(listener: Listener, speakers: np.ndarray) -> np.ndarray:
    """Move pieces between speakers by a classifier that learns what tells these speakers apart."""
    points, weights = listener.points.means, listener.weights
    settings = listener.settings
    for _ in range(settings.passes - 1):
        logits = settings.boldness * weights[:, None] * classify(points, speakers, weights, points)
        members = np.eye(speakers.max() + 1)[speakers]
        speakers = renumber((logits + listener.context(members)).argmax(1))
    return speakers


def with_interjector(speech: Pieces, speakers: np.ndarray, settings: SpeakerSettings) -> np.ndarray:
    """Give long overlaps to a new speaker, if they outlast the minor speakers' solo speech.

    In a short clip someone may speak only over the main speaker, and so have no cluster.
    """
    overlapped = speech.overlap > settings.overlap
    alone = np.bincount(speakers, speech.seconds * ~overlapped)
    least, marked = max(settings.interjection, alone.sum() - alone.max()), speakers.copy()
    for first, stop in runs(overlapped):
        if alone.any() and speech.seconds[first:stop].sum() >= least:
            marked[first:stop] = len(alone)
    return renumber(marked)


def score_people(
    listener: Listener, clusters: np.ndarray, rows: np.ndarray, size: int
) -> np.ndarray:
    """Return each piece's log odds, (n, size), for each person. `rows` holds each piece's person.

    A person is as likely as the likeliest of their clusters, and impossible if absent.
    """
    cells, labels = np.unique(clusters * size + rows, return_inverse=True)
    merged, scores = listener.points.merged(labels), np.full((len(rows), size), -np.inf)
    for row in np.unique(rows):
        is_own = cells % size == row
        own_labels = np.where(is_own, np.cumsum(is_own) - 1, -1)[labels]
        scores[:, row] = listener.scores(merged.select(is_own), own_labels).max(1)
    return scores


def make_turns(
    speech: Pieces,
    people: People,
    labels: np.ndarray,
    scores: np.ndarray,
    settings: SpeakerSettings,
) -> list[Turn]:
    """Return a turn for each piece, and another for the second speaker of each overlapped one."""
    same_name = np.equal.outer(people.names, people.names)
    beliefs = softmax(scores) @ same_name * speech.cues[:, [pieces.SPEECH]]
    rivals = np.where(
        same_name[labels], -np.inf, scores + _company(speech, people, labels, settings)
    )
    two = np.flatnonzero((speech.overlap > settings.overlap) & np.isfinite(rivals.max(1)))
    doubt = speech.cues[two, pieces.SPEECH] * speech.overlap[two] * softmax(rivals[two]).max(1)
    every = np.arange(len(labels))
    rated = zip(
        np.r_[every, two],
        np.r_[labels, rivals[two].argmax(1)],
        np.r_[beliefs[every, labels], doubt],
        strict=True,
    )
    starts, ends = speech.spans.T.tolist()
    names, types = people.names, people.types
    return [Turn(starts[i], ends[i], names[k], types[k], float(p)) for i, k, p in rated]


def _company(
    speech: Pieces, people: People, labels: np.ndarray, settings: SpeakerSettings
) -> np.ndarray:
    """Return log odds that each person joins in, from neighbouring pieces and the types heard."""
    band = np.zeros((2, len(labels)))
    for offset, diagonal in enumerate(band[: len(labels) - 1], 1):
        gaps = speech.spans[offset:, 0] - speech.spans[:-offset, 1]
        diagonal[:-offset] = np.exp(-2 * gaps) / offset
    solo = np.eye(len(people.names))[labels] * (1 - speech.overlap[:, None])
    types = speech.cues[:, [VOICE_TYPES.index(kind) for kind in people.types]]
    return settings.adjacent_odds * np.minimum(Links(band) @ solo, 1) + np.log(types + 0.03)


def within_types(
    speech: Pieces, people: People, scores: np.ndarray, given: Sequence[Turn]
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
            for i in _touched(speech, turn):
                start, end = max(turn.start, speech.spans[i, 0]), min(turn.end, speech.spans[i, 1])
                turns.append(Turn(start, end, names[best[i]], kind, float(confidences[i])))
    return turns


def type_coverage(speech: Pieces, turns: Sequence[Turn]) -> np.ndarray:
    """Return the share, (n, 4), of each piece that turns of each type cover."""
    seconds = np.zeros((len(speech.spans), len(VOICE_TYPES)))
    for turn in turns:
        for i in _touched(speech, turn) if turn.voice_type else ():
            shared = min(turn.end, speech.spans[i, 1]) - max(turn.start, speech.spans[i, 0])
            seconds[i, VOICE_TYPES.index(turn.voice_type)] += shared
    return seconds / speech.seconds[:, None]


def _touched(speech: Pieces, turn: Turn) -> range:
    first = np.searchsorted(speech.spans[:, 1], turn.start + 5e-4)
    return range(first, np.searchsorted(speech.spans[:, 0], turn.end - 5e-4))
