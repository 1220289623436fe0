"""A file of voices together with the recordings that its samples came from."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from daylong.errors import InputError
from daylong.formats.audio.finding import absolute, name_recordings
from daylong.formats.models.voices import Sample, read_voice_file, voices_text
from daylong.recordings.catalogue import Catalogue
from daylong.recordings.recording import WHOLE, Facts, Recording
from daylong.recordings.storing import from_row, to_row
from daylong.runner import write_text
from daylong.turns import Span, parts_inside


@dataclass
class Enrolled:
    path: Path
    network: str
    samples: list[Sample] = field(default_factory=list)
    catalogue: Catalogue = field(default_factory=Catalogue)

    @classmethod
    def read(cls, path: Path) -> Self:
        network, samples, origins = read_voice_file(path)
        if not origins:  # Format 1 has only each sample's path.
            named = name_recordings({Path(sample.audio) for sample in samples})
            ids = {audio: name for name, audio in named.items()}
            samples = [sample._replace(recording=ids[absolute(sample.audio)]) for sample in samples]
            origins = {"recordings": {name: {"audio": audio} for name, audio in named.items()}}
        try:
            then, now = origins.get("folder"), absolute(path).parent
            known = [from_row(name, row, then, now) for name, row in origins["recordings"].items()]
            if not {sample.recording for sample in samples} <= origins["recordings"].keys():
                raise ValueError("a sample's recording is not listed")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"not a file of voices ({error}); run daylong enrol", path) from None
        return cls(path, network, samples, Catalogue(known))

    def withdraw(self, others: Collection[Recording] = ()) -> int:
        """Drop the samples that are excluded, here or in `others`, and return their number."""
        self.catalogue.adopt_exclusions(others)
        gone = {
            rec.name: WHOLE if any(o.facts.discarded for o in (rec, *same)) else rec.excluded
            for rec, same in self.catalogue.counterparts(others).items()
        }
        before = len(self.samples)
        self.samples = [own for own in self.samples if not touches(own, gone[own.recording])]
        return before - len(self.samples)

    def write(self) -> None:
        recordings, used = self.catalogue.recordings, {sample.recording for sample in self.samples}
        rows = {
            name: to_row(replace(rec, facts=Facts(rec.facts.reference)))
            for name, rec in sorted(recordings.items())
            if name in used or rec.excluded
        }
        origins = {"folder": str(absolute(self.path).parent), "recordings": rows}
        samples = (own._replace(audio=str(recordings[own.recording].audio)) for own in self.samples)
        write_text(self.path, voices_text(samples, self.network, origins))


def touches(sample: Sample, spans: list[Span]) -> bool:
    """Say whether any of the sample lies in the spans, which are sorted and disjoint."""
    return any(parts_inside((sample.start, sample.end), spans))
