"""Which enrolled people to listen for in each recording: those of its own family."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from daylong.diarize.inputs import Source
from daylong.diarize.route import System
from daylong.diarize.voice_samples import with_current_vectors
from daylong.errors import InputError
from daylong.formats.models.voices import Sample
from daylong.formats.settings import digest
from daylong.formats.text import some
from daylong.recordings import Catalogue, Recording
from daylong.recordings.enrolled import Enrolled
from daylong.runner import Jobs
from daylong.turns import subtract

log = logging.getLogger(__name__)


class Households:
    """A file of voices, shared out among a command's recordings."""

    def __init__(self, path: Path | None, sources: Mapping[str, Source], known: Catalogue) -> None:
        self._voices = voices = Enrolled.read(path) if path else Enrolled(Path(), "")
        self._sources, self._known, others = sources, known, known.recordings.values()
        voices.withdraw(others)
        enrolled_in = {sample.recording: sample.family for sample in voices.samples}
        self._enrolled_in: dict[str, str] = {}
        for recording, same in voices.catalogue.counterparts(others).items():
            if same:
                other = same[0]
                recording.facts = other.facts
                recording.audio = other.audio if other.has_audio else recording.audio
                self._enrolled_in[other.name] = enrolled_in.get(recording.name, "")
        self._samples: dict[str, list[Sample]] = defaultdict(list)
        for sample in assign_families(voices.samples, voices.catalogue.recordings):
            self._samples[sample.family].append(sample)
        # Vectors are left out of the digest, so that converting them to another network, which
        # changes nobody's identity, redoes no recording.
        self._digests = {
            family: digest([sample[:4] for sample in own]) for family, own in self._samples.items()
        }
        self._families = {name: self._family(known.recordings[name]) for name in sources}
        self._check()

    def pass_on_exclusions(self, names: Collection[str]) -> None:
        """Exclude from these recordings what the file of voices knows to be withdrawn from them."""
        enrolled = self._voices.catalogue.recordings.values()
        for recording, same in self._known.counterparts(enrolled).items():
            spans = [span for other in same for span in other.excluded]
            if recording.name in names and subtract(spans, recording.excluded):
                log.info("%s: takes the exclusions in %s", recording.name, self._voices.path)
                recording.exclude(spans)
                self._sources[recording.name].excluded = recording.excluded

    def key(self, name: str) -> str:
        """Return a digest of the people that a recording is searched for; empty if none."""
        return "".join(self._digests.get(family, "") for family in self._families_for(name))

    def prepare(self, names: Iterable[str], system: System, jobs: Jobs) -> None:
        """Convert the needed samples to the system's network, so that a fault shows at once."""
        families = {
            family for name in names for family in self._families_for(name)
        } & self._samples.keys()
        samples = [sample for family in families for sample in self._samples.pop(family)]
        for sample in with_current_vectors(self._voices, samples, system, jobs):
            self._samples[sample.family].append(sample)

    def samples(self, names: Iterable[str]) -> list[Sample]:
        """Return a batch's samples, each with the family name that stage 10 will see.

        To that stage, a recording without a family is a family of its own name.
        """
        groups = {(self._sources[n].family or n, self._families[n]) for n in names}
        return self._samples.get("", []) + [
            sample._replace(family=group)
            for group, family in sorted(groups)
            for sample in (self._samples.get(family, []) if family else [])
        ]

    def _families_for(self, name: str) -> list[str]:
        """Return the recording's family, and "", under which people of no family are kept."""
        return sorted({"", self._families[name]})

    def _family(self, recording: Recording) -> str:
        if family := recording.facts.family or self._enrolled_in.get(recording.name):
            return family
        if not (families := sorted(self._samples.keys() - {""})):
            return ""
        if len(families) > 1:
            raise InputError(
                f"holds the families {some(families)}, and nothing says whose {recording.name} is; "
                "give the lab's table with --recordings",
                self._voices.path,
            )
        return families[0]

    def _check(self) -> None:
        families = set(self._families.values()) - {""}
        if "" in self._samples and len(families) > 1:
            people = some(sorted({sample.name for sample in self._samples[""]}))
            raise InputError(
                f"does not say of which family {people} are, and they would be found in all; "
                "enrol them again with --recordings",
                self._voices.path,
            )
        if self._samples and "" not in self._samples and (bare := families - self._samples.keys()):
            log.warning("%s: nobody is enrolled for %s", self._voices.path, some(sorted(bare)))


def assign_families(samples: Iterable[Sample], recordings: Mapping[str, Recording]) -> list[Sample]:
    """Give each sample the family that the table now gives its recording, if it gives one."""
    return [
        sample._replace(family=recordings[sample.recording].facts.family or sample.family)
        for sample in samples
    ]
