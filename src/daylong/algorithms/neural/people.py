"""Tell which of a family's recordings hold the same people, and give them types and names."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural.agglomeration import renumber, sum_by
from daylong.algorithms.neural.context import voice_type
from daylong.algorithms.neural.evidence import Pieces
from daylong.algorithms.neural.linking import Evidence, link
from daylong.algorithms.neural.recognition import Known
from daylong.algorithms.neural.scales import Variation
from daylong.algorithms.neural.speaker_settings import SpeakerSettings
from daylong.algorithms.neural.speakers import Listener
from daylong.turns import VoiceType, aclew_name


class Strangers(NamedTuple):
    """The speakers of one recording who are not enrolled."""

    samples: Pieces
    owners: np.ndarray  # (n,) the speaker of each sample
    type_seconds: np.ndarray  # (k, 4) how long each sounds like each voice type
    second: np.ndarray  # (k, dim) their directions in a second network; dim may be 0
    variation: Variation
    exact: bool = False  # Their number was given, so no two of them are one person.


class People(NamedTuple):
    """Several rows share the key child's name if it has several voices, as in talk and crying."""

    names: list[str]
    types: list[VoiceType]


def identify(
    recordings: Sequence[Strangers],
    enrolled: People,
    remembered: Known | None,
    residents: np.ndarray,
    settings: SpeakerSettings,
) -> tuple[People, list[np.ndarray]]:
    """Return everyone, with the enrolled first, and the rows of each recording's strangers.

    Those who are `remembered` keep their labels, and no newcomer gets one of them.
    """
    before = People(remembered.names, remembered.types) if remembered else People([], [])
    sizes = [len(before.names), *(len(own.type_seconds) for own in recordings)]
    labels = np.arange(sum(sizes))
    if np.count_nonzero(sizes) > 1:
        labels = _link_relatives(recordings, remembered, residents, settings)
    # The remembered come first and never merge with each other, so each keeps its row.
    firsts = np.unique(labels, return_index=True)[1]
    rows = len(enrolled.names) + renumber(firsts[labels])
    names, types = enrolled.names + before.names, enrolled.types + before.types
    seconds = np.zeros((max(rows.max(initial=-1) + 1, len(names)), 4))
    own_rows = np.split(rows, np.cumsum(sizes)[:-1])[1:]
    for own, recording in zip(own_rows, recordings, strict=True):
        np.add.at(seconds, own, recording.type_seconds)
    counted = [own for own, recording in zip(own_rows, recordings, strict=True) if recording.exact]
    return _name(People(names, types), seconds, counted), own_rows


def _link_relatives(
    recordings: Sequence[Strangers],
    remembered: Known | None,
    residents: np.ndarray,
    settings: SpeakerSettings,
) -> np.ndarray:
    """Link speakers by their samples, as clusters are linked within a recording."""
    variation = Variation.pooled(own.variation for own in recordings)
    parts = [own for own in recordings if len(own.owners)]
    if remembered:
        # How much they said is not kept. They count as main speakers, so that none is swallowed.
        most = max(own.type_seconds.sum(1).max() for own in parts)
        types = sum_by(remembered.owners, remembered.samples.type_shares)
        types *= most / types.sum(1, keepdims=True)
        second = np.zeros((len(types), parts[0].second.shape[1]))
        parts.insert(0, Strangers(*remembered[:2], types, second, variation, exact=True))
    sizes = [len(own.type_seconds) for own in parts]
    firsts, source = np.cumsum([0, *sizes]), np.repeat(np.arange(len(parts)), sizes)
    owners = np.concatenate([own.owners + first for own, first in zip(parts, firsts, strict=False)])
    samples = Pieces.joined(own.samples for own in parts)
    listener = Listener(samples, replace(settings, link_weight=0), variation)
    types = np.concatenate([own.type_seconds for own in parts])
    second = np.concatenate([own.second for own in parts])
    together, seconds = source[:, None] == source, types.sum(1)
    evidence = Evidence.of(listener, owners, samples.type_shares, second)._replace(
        seconds=seconds,
        types=types,
        company=np.outer(seconds, seconds) * together,
        barred=1.0 * together * np.repeat([own.exact for own in parts], sizes),
    )
    lenient = replace(settings, threshold=settings.threshold - settings.relative_odds)
    return link(evidence, listener.noise, lenient, residents)


def _name(named: People, type_seconds: np.ndarray, counted: Sequence[np.ndarray]) -> People:
    """Number each type's newcomers from the most talkative. Only one child wears the recorder.

    The rows within each of `counted` get different names.
    """
    newcomers = type_seconds[len(named.names) :]
    names, types = named.names + [""] * len(newcomers), [*named.types, *map(voice_type, newcomers)]
    wearers = {name for name, kind in zip(*named, strict=True) if kind is VoiceType.KEY_CHILD}
    key_child = wearers.pop() if len(wearers) == 1 else VoiceType.KEY_CHILD.value
    for row in len(named.names) + np.argsort(-newcomers.sum(1), kind="stable"):
        others = (names[other] for own in counted if row in own for other in own)
        if types[row] is VoiceType.KEY_CHILD and key_child in others:
            types[row] = VoiceType.OTHER_CHILD
        is_wearer = types[row] is VoiceType.KEY_CHILD
        names[row] = key_child if is_wearer else unused_name(types[row], names)
    return People(names, types)


def unused_name(kind: VoiceType, taken: Sequence[str]) -> str:
    """Return the first free name of a type other than the key child's."""
    return next(name for n in count(1) if (name := aclew_name(kind, n)) not in taken)
