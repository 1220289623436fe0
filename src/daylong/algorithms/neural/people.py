"""Tell which of a family's recordings hold the same people, and give them types and names."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple, Self

import numpy as np

from daylong.algorithms.neural.activity import VOICE_TYPES
from daylong.algorithms.neural.agglomeration import (
    Clusters,
    SpeakerSettings,
    agglomerate_many,
    recognise,
    renumber,
    sum_by,
)
from daylong.algorithms.neural.evidence import Pieces, as_points
from daylong.turns import VoiceType, aclew_name


class Enrolled(NamedTuple):
    name: str
    voice_type: VoiceType | None
    cluster: Clusters  # one
    type_seconds: np.ndarray  # (1, 4)

    @classmethod
    def from_pieces(
        cls, name: str, voice_type: VoiceType | None, heard: Pieces, settings: SpeakerSettings
    ) -> Self:
        cluster = as_points(heard, settings).merged(np.zeros(len(heard.spans), int))
        return cls(name, voice_type, cluster, heard.seconds[None] @ heard.type_shares)


class Heard(NamedTuple):
    """One recording's speakers."""

    clusters: Clusters
    type_seconds: np.ndarray  # (k, 4) how long each sounds like each voice type
    exact: bool = False  # Their number was given, so no two of them are one person.


class People(NamedTuple):
    """Rows are voices. Several share a name if one person has several, as in talking and crying."""

    clusters: Clusters
    names: list[str]
    types: list[VoiceType]
    rows: list[np.ndarray]  # for each recording, the row of each of its speakers


def identify(
    recordings: Sequence[Heard], enrolled: Sequence[Enrolled], settings: SpeakerSettings
) -> People:
    """Match speakers to enrolled voices, which get the first rows, and the rest to each other."""
    speakers = Clusters.joined(recording.clusters for recording in recordings)
    known = [voice.cluster for voice in enrolled]
    rows = np.full(len(speakers.counts), -1)
    if known:
        rows = recognise(speakers, Clusters.joined(known), settings)
    sizes = [len(recording.type_seconds) for recording in recordings]
    source = np.repeat(np.arange(len(recordings)), sizes)
    exact = np.repeat([recording.exact for recording in recordings], sizes)
    while True:
        # Speakers who were counted apart cannot be one person, so the later ones try again.
        _, firsts = np.unique(np.column_stack([source, rows]), axis=0, return_index=True)
        strangers = (rows < 0) | (exact & ~np.isin(np.arange(len(rows)), firsts))
        if not strangers.any():
            break
        found = np.arange(strangers.sum())
        if len(recordings) > 1:
            found = agglomerate_many(speakers.select(strangers), settings)
        rows[strangers] = max(rows.max() + 1, len(known)) + found
    labels = renumber(np.r_[np.arange(len(known)), rows])
    type_seconds = [voice.type_seconds for voice in enrolled]
    type_seconds += [recording.type_seconds for recording in recordings]
    own_rows = np.split(labels[len(known) :], np.cumsum(sizes)[:-1])
    counted = [own for own, recording in zip(own_rows, recordings, strict=True) if recording.exact]
    names, types = _name(sum_by(labels, np.concatenate(type_seconds)), enrolled, counted)
    return People(Clusters.joined([*known, speakers]).merged(labels), names, types, own_rows)


def _name(
    type_seconds: np.ndarray, enrolled: Sequence[Enrolled], counted: Sequence[np.ndarray]
) -> tuple[list[str], list[VoiceType]]:
    """Number each type's strangers from the most talkative. Only one child wears the recorder.

    The rows within each of `counted` get different names.
    """
    types = [VOICE_TYPES[index] for index in type_seconds.argmax(1)]
    types[: len(enrolled)] = [voice.voice_type or types[row] for row, voice in enumerate(enrolled)]
    names = [voice.name for voice in enrolled] + [""] * (len(types) - len(enrolled))
    wearers = [voice.name for voice in enrolled if voice.voice_type is VoiceType.KEY_CHILD]
    key_child = wearers[0] if len(wearers) == 1 else VoiceType.KEY_CHILD.value
    for row in np.argsort(-type_seconds.sum(1), kind="stable"):
        if names[row]:
            continue
        others = (names[other] for own in counted if row in own for other in own)
        if types[row] is VoiceType.KEY_CHILD and key_child in others:
            types[row] = VoiceType.OTHER_CHILD
        is_wearer = types[row] is VoiceType.KEY_CHILD
        names[row] = key_child if is_wearer else unused_name(types[row], names)
    return names, types


def unused_name(voice_type: VoiceType, taken: Sequence[str]) -> str:
    """Return the first free name of a type other than the key child's."""
    return next(name for n in count(1) if (name := aclew_name(voice_type, n)) not in taken)
