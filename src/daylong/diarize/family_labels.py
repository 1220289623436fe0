"""Keep a family's labels from run to run, so that its FA1 stays the same woman."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from daylong.diarize.batch import Diarized
from daylong.diarize.inputs import Source
from daylong.diarize.relabelling import Turns, earlier_labels, successors
from daylong.diarize.results import Results
from daylong.diarize.route import System
from daylong.diarize.voice_samples import sample_turns
from daylong.errors import InputError
from daylong.formats.models.voices import Sample
from daylong.formats.text import some
from daylong.recordings.record import Outcome
from daylong.runner import Jobs
from daylong.turns import Turn, by_speaker, solo_turns

_TURNS_A_LABEL = 20  # heard again in a recording that has no stored samples

log = logging.getLogger(__name__)


class FamilyLabels:
    """The labels of a batch's recordings, given those of the output folder's others."""

    def __init__(self, planned: Mapping[str, Outcome], results: Results) -> None:
        self._planned, self._results = planned, results
        self._anchored: set[str | None] = set()  # families whose other recordings fix the labels

    def remembered(self, sources: Mapping[str, Source], system: System, jobs: Jobs) -> list[Sample]:
        """Return samples of the labels in the families' recordings that are not being redone."""
        if not system.is_neural:
            return []
        wanted = {outcome.family: name for name, outcome in self._planned.items() if outcome.family}
        samples, apart = [], []
        for name, outcome in self._results.outcomes.items():
            if outcome.family not in wanted or not self._results.has_turns(name):
                continue
            if name in self._planned and self._results.catalogue.recordings[name].has_audio:
                continue
            relative = wanted[outcome.family]
            is_comparable = outcome.voices == self._planned[relative].voices
            own = self._recall(name, sources[relative], system, jobs) if is_comparable else None
            if own is None:
                apart.append(name)
            elif own:
                samples += own
                self._anchored.add(outcome.family)
        if apart:
            log.warning("Labels may differ from those of %s, until they are redone", some(apart))
        return samples

    def kept(self, found: Mapping[str, Diarized], enrolled: Collection[str]) -> dict[str, Diarized]:
        """Give a family that is wholly redone its earlier labels, and say who is renamed."""
        groups, relabelled = defaultdict(list), dict(found)
        for name in found:
            family = self._planned[name].family
            groups[family, "" if family else name].append(name)
        for (family, _), names in groups.items():
            if not (old := self._earlier_turns(names)):
                continue
            if family and family not in self._anchored:
                renamed = earlier_labels(old, _turns_of(found, names), enrolled)
                relabelled |= {name: _renamed(found[name], renamed) for name in names}
            changes = successors(old, _turns_of(relabelled, names))
            if moves := [f"{a} is now {b}" for a, b in sorted(changes.items()) if a != b]:
                log.warning("%s: %s", family or names[0], some(moves, 20))
        return relabelled

    def _earlier_turns(self, names: list[str]) -> Turns:
        """Return the turns that the same audio had before."""
        results = self._results
        done = [n for n in names if results.has_turns(n) and n not in results.catalogue.changed]
        return {name: results.read(name).turns for name in done}

    def _recall(self, name: str, like: Source, system: System, jobs: Jobs) -> list[Sample] | None:
        """Return a recording's stored samples. If it has none, take them from its audio now."""
        results, network = self._results, system.speaker_network
        if (samples := results.memory.recall(name, network)) is not None:
            return samples
        recording = results.catalogue.recordings[name]
        source = replace(
            like, audio=str(recording.audio), stamp=recording.stamp, excluded=recording.excluded
        )
        try:
            turns = _clearest(results.read(name).turns)
            samples = sample_turns({name: source}, {name: turns}, system, jobs) if turns else []
        except InputError:
            return None
        results.memory.keep(name, samples, network)
        return samples


def _clearest(turns: list[Turn]) -> list[Turn]:
    by_label = by_speaker(sorted(solo_turns(turns), key=lambda turn: -turn.duration))
    return [turn for turns in by_label.values() for turn in turns[:_TURNS_A_LABEL]]


def _turns_of(found: Mapping[str, Diarized], names: list[str]) -> Turns:
    return {name: found[name].annotation.turns for name in names}


def _renamed(found: Diarized, labels: Mapping[str, str]) -> Diarized:
    turns = [t._replace(speaker=labels.get(t.speaker, t.speaker)) for t in found.annotation.turns]
    samples = [own._replace(name=labels.get(own.name, own.name)) for own in found.samples]
    return Diarized(replace(found.annotation, turns=turns), found.signs, samples)
