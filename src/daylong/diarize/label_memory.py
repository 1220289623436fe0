"""Samples of each label in a family's recordings, by which a later one gets the same labels."""

from pathlib import Path

from daylong.formats.annotations.writing import file_name
from daylong.formats.models.voices import Sample, read_voice_file, voices_text
from daylong.recordings.enrolled import touches
from daylong.runner import write_text
from daylong.turns import Span

MEMORY_FOLDER = ".daylong-people"


class LabelMemory:
    """A hidden folder of the output folder, with a file of voices for each recording."""

    def __init__(self, out: Path) -> None:
        self._folder = out / MEMORY_FOLDER

    def keep(self, name: str, samples: list[Sample], network: str) -> None:
        if samples:
            write_text(self._path(name), voices_text(samples, network))
        else:
            self.forget(name)

    def recall(self, name: str, network: str) -> list[Sample] | None:
        """Return a recording's samples, or None if it has none from this speaker network."""
        stored = read_voice_file(self._path(name)) if self._path(name).exists() else None
        return stored.samples if stored and stored.network == network else None

    def withdraw(self, name: str, spans: list[Span]) -> None:
        if self._path(name).exists():
            network, samples, _ = read_voice_file(self._path(name))
            self.keep(name, [sample for sample in samples if not touches(sample, spans)], network)

    def forget(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return (self._folder / file_name(name, "rttm")).with_suffix(".json")
