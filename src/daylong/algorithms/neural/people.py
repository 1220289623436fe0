"""Tell which of a family's recordings hold the same people, and give them types and names."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural.agglomeration import renumber, sum_by
from daylong.algorithms.neural.clustering import Listener
from daylong.algorithms.neural.context import voice_type
from daylong.algorithms.neural.evidence import Pieces, pick_samples, unit_length
from daylong.algorithms.neural.linking import Evidence, link
from daylong.algorithms.neural.recognition import Known
from daylong.algorithms.neural.scales import Variation
from daylong.algorithms.neural.speaker_settings import SpeakerSettings
from daylong.turns import VoiceType, aclew_name

_BATCH = 150  # speakers who are linked at once to those found so far
_FAMILY_SAMPLES = 100  # of each person
_PARTED = 3.0  # log odds against two speakers whom their own recording kept apart


class Strangers(NamedTuple):
    """The speakers of a recording, or of several, who are not enrolled."""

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
    variation = Variation.pooled(strangers.variation for strangers in recordings)
    family, labels = recordings[0], np.arange(len(recordings[0].type_seconds))
    for batch in _batches(recordings[1:]):
        parts = [family, *batch]
        linked = _link_relatives(parts, variation, residents, settings)
        labels = np.r_[linked[labels], linked[len(family.type_seconds) :]]
        family = _merged(parts, linked, variation)
    rows, before = np.arange(len(family.type_seconds)), People([], [])
    if remembered:
        before = People(remembered.names, remembered.types)
        parts = [_as_strangers(remembered, family), family]
        linked = _link_relatives(parts, variation, residents, settings)
        # The remembered come first and never merge with each other, so each keeps its row.
        rows = renumber(np.unique(linked, return_index=True)[1][linked])[len(before.names) :]
    named = People(enrolled.names + before.names, enrolled.types + before.types)
    rows += len(enrolled.names)
    seconds = np.zeros((max(int(rows.max(initial=-1)) + 1, len(named.names)), 4))
    np.add.at(seconds, rows, family.type_seconds)
    sizes = [len(strangers.type_seconds) for strangers in recordings]
    own_rows = np.split(rows[labels], np.cumsum(sizes)[:-1])
    counted = [own for own, recording in zip(own_rows, recordings, strict=True) if recording.exact]
    return _name(named, seconds, counted), own_rows


def _batches(recordings: Sequence[Strangers]) -> list[list[Strangers]]:
    """Group the recordings, so that time and memory grow linearly with their number."""
    sizes = np.cumsum([len(strangers.type_seconds) for strangers in recordings], dtype=int)
    batches = defaultdict(list)
    for number, strangers in zip(sizes // _BATCH, recordings, strict=True):
        batches[number].append(strangers)
    return list(batches.values())


def _as_strangers(remembered: Known, family: Strangers) -> Strangers:
    """Return remembered people in the form in which speakers are linked.

    Their amounts of speech are not stored. Each gets that of the most talkative speaker, since a
    minor speaker is easily merged into another.
    """
    types = sum_by(remembered.owners, remembered.samples.type_shares)
    types *= family.type_seconds.sum(1).max(initial=1) / types.sum(1, keepdims=True)
    second = np.zeros((len(types), family.second.shape[1]))
    return Strangers(remembered.samples, remembered.owners, types, second, family.variation, True)


def _side_by_side(parts: Sequence[Strangers], variation: Variation) -> Strangers:
    firsts = np.cumsum([0, *(len(strangers.type_seconds) for strangers in parts)])
    return Strangers(
        Pieces.joined(strangers.samples for strangers in parts),
        np.concatenate([own.owners + first for own, first in zip(parts, firsts, strict=False)]),
        np.concatenate([strangers.type_seconds for strangers in parts]),
        np.concatenate([strangers.second for strangers in parts]),
        variation,
        any(strangers.exact for strangers in parts),
    )


def _merged(parts: Sequence[Strangers], labels: np.ndarray, variation: Variation) -> Strangers:
    samples, owners, types, second, _, exact = _side_by_side(parts, variation)
    rows = pick_samples(labels[owners], samples.solo_seconds, _FAMILY_SAMPLES)
    second = unit_length(sum_by(labels, second * types.sum(1, keepdims=True)))
    own = samples.select(rows), labels[owners[rows]]
    return Strangers(*own, sum_by(labels, types), second, variation, exact)


def _link_relatives(
    parts: Sequence[Strangers],
    variation: Variation,
    residents: np.ndarray,
    settings: SpeakerSettings,
) -> np.ndarray:
    """Link speakers by their samples, as clusters are linked within a recording."""
    sizes = [len(strangers.type_seconds) for strangers in parts]
    if np.count_nonzero(sizes) < 2:
        return np.arange(sum(sizes))
    samples, owners, types, second, *_ = _side_by_side(parts, variation)
    listener = Listener(samples, settings, variation)
    source, seconds = np.repeat(np.arange(len(parts)), sizes), types.sum(1)
    together = 1.0 * (source[:, None] == source)
    evidence = Evidence.of(listener, owners, samples.type_shares, second)._replace(
        seconds=seconds,
        types=types,
        local=-_PARTED * together,
        company=np.outer(seconds, seconds) * together,
        barred=together * np.repeat([strangers.exact for strangers in parts], sizes),
    )
    return link(evidence, listener.noise, settings, residents)


def _name(named: People, type_seconds: np.ndarray, counted: Sequence[np.ndarray]) -> People:
    """Number each type's newcomers from the most talkative. Only one child wears the recorder.

    Each of `counted` holds the rows of a recording whose number of speakers was given. They get
    different names, so that the number holds.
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
