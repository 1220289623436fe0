"""From the clustered pieces of a family's recordings to who speaks each of them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural.agglomeration import renumber
from daylong.algorithms.neural.clustering import Clustered, Listener
from daylong.algorithms.neural.context import Home, at_home
from daylong.algorithms.neural.evidence import Pieces, pick_samples, unit_length
from daylong.algorithms.neural.linking import Evidence, link
from daylong.algorithms.neural.people import People, Strangers, identify
from daylong.algorithms.neural.recognition import Known, recognise
from daylong.algorithms.neural.refinement import (
    make_turns,
    score_people,
    sharpen,
    type_coverage,
    with_interjector,
    within_types,
)
from daylong.algorithms.neural.speaker_settings import SpeakerSettings
from daylong.algorithms.neural.voice_types import type_features, type_probabilities
from daylong.turns import Turn

_SAMPLES = 40  # pieces that stand for a speaker in the family's other recordings


class Told(NamedTuple):
    """What is known of a recording beside its sound."""

    home: Home = Home()
    n_speakers: int | None = None
    typed: list[Turn] | None = None  # another system's turns, whose types are kept


class Spoken(NamedTuple):
    speech: Pieces
    parts: list[Turn]  # each within one piece
    samples: list[tuple[int, Turn]]  # some pieces of each person who is not enrolled


class Family(NamedTuple):
    settings: SpeakerSettings
    correction: np.ndarray | None = None  # of the voice types
    enrolled: Known | None = None
    remembered: Known | None = None

    def diarize(self, load: Callable[[int], Clustered], told: Sequence[Told]) -> Iterator[Spoken]:
        """Load each recording twice, so that only one's vectors are held at a time."""
        found = [self._speakers(load(number), own) for number, own in enumerate(told)]
        named = People(*self.enrolled[2:]) if self.enrolled else People([], [])
        residents = np.fmax.reduce([own.home.residents for own in told])
        strangers = [strangers for strangers, _ in found]
        people, rows = identify(strangers, named, self.remembered, residents, self.settings)
        for number, (own, (_, labels)) in enumerate(zip(told, found, strict=True)):
            labels = np.r_[np.arange(len(named.names)), rows[number]][labels]
            yield self._spoken(load(number), own, people, labels, len(named.names))

    def _speakers(self, recording: Clustered, told: Told) -> tuple[Strangers, np.ndarray]:
        """Return the speakers who are not enrolled, and each piece's label.

        Labels number the enrolled people first, and these strangers after them.
        """
        first, copies = np.unique(recording.originals, return_inverse=True)
        speech, clusters = recording.speech.select(first), recording.clusters[first]
        listener, types = Listener(speech, self.settings), self._types(speech, told)
        evidence = Evidence.of(listener, clusters, types, recording.second)
        linked = link(evidence, listener.noise, self.settings, told.home.residents, told.n_speakers)
        speakers, known, n_known = linked[clusters], np.full(len(first), -1), 0
        if not told.n_speakers:
            speakers = sharpen(listener, speakers)
        if self.enrolled:
            known = recognise(listener, clusters, speakers, types, self.enrolled)
            n_known = len(self.enrolled.names)
            if told.n_speakers:
                known = _one_name_each(known, speakers, listener.weights)
        if not told.n_speakers and not self.enrolled:
            speakers = with_interjector(speech, speakers, self.settings)
        owners = renumber(np.r_[-1, np.where(known < 0, speakers, -1)])[1:] - 1
        members = owners == np.arange(owners.max() + 1)[:, None]
        weights = (members * listener.weights) @ np.eye(len(linked))[clusters]
        rows = pick_samples(owners, listener.weights, _SAMPLES)
        strangers = Strangers(
            samples=speech.select(rows),
            owners=owners[rows],
            type_seconds=(members * speech.solo_seconds) @ types,
            second=unit_length(weights @ recording.second),
            variation=listener.variation,
            exact=bool(told.n_speakers),
        )
        return strangers, np.where(known < 0, n_known + owners, known)[copies]

    def _types(self, speech: Pieces, told: Told) -> np.ndarray:
        if told.typed is not None:
            return type_coverage(speech, told.typed) + 1e-6
        types = type_probabilities(type_features(speech), self.correction)
        return at_home(speech, types, told.home, self.settings)

    def _spoken(
        self, recording: Clustered, told: Told, people: People, labels: np.ndarray, n_known: int
    ) -> Spoken:
        speech, listener = recording.speech, Listener(recording.speech, self.settings)
        scores = score_people(listener, recording.clusters, labels, len(people.names))
        if told.typed is None:
            parts = make_turns(speech, people, labels, scores, self.settings)
        else:
            parts = within_types(speech, people, scores, told.typed)
        rows = pick_samples(labels - n_known, listener.weights, _SAMPLES).tolist()
        voices = list(zip(*people, strict=True))
        samples = [(row, Turn(*speech.spans[row].tolist(), *voices[labels[row]])) for row in rows]
        return Spoken(speech, parts, samples)


def _one_name_each(known: np.ndarray, speakers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give each enrolled name to one whole speaker at most, so that a given count still holds."""
    table = np.zeros((speakers.max() + 1, known.max() + 2))
    np.add.at(table, (speakers, known), weights)
    best = table.argmax(1)
    holders = np.where(best[:, None] == np.arange(table.shape[1]), table, 0).argmax(0)
    wins = (best <= known.max()) & (holders[best] == np.arange(len(table)))
    return np.where(wins, best, -1)[speakers]
