"""All that is known of one recording."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from daylong.formats.annotations import Annotation
from daylong.turns import Span, union

WHOLE = [(0.0, 1e9)]  # all of any recording


@dataclass(frozen=True)
class Facts:
    """What the lab's table says of a recording. Empty text and None mean that it does not say."""

    reference: str = ""  # its file or id, as the table spells it
    child: str = ""
    family: str = ""  # or else the child
    date: str = ""  # in ISO 8601, as is the time
    start_time: str = ""
    session: str = ""
    duration: float | None = None
    age_months: float | None = None
    # Who lives in the home.
    mother: bool | None = None
    father: bool | None = None
    siblings: int | None = None
    columns: dict[str, str] = field(default_factory=dict)  # the lab's own, as typed
    discarded: bool = False


@dataclass(eq=False)
class Recording:
    name: str
    audio: Path | None = None  # where it was last seen
    stamp: str = ""  # the file's size and date then
    content: str = ""  # see `identify`
    # Its earlier paths and contents, so that an old name or an old copy is still recognised.
    earlier_paths: list[Path] = field(default_factory=list)
    earlier_contents: list[str] = field(default_factory=list)
    duration: float | None = None
    excluded: list[Span] = field(default_factory=list)
    facts: Facts = field(default_factory=Facts)
    # Each pause of the recorder: its time in the audio, and its length. A LENA file gives them.
    pauses: list[tuple[float, float]] = field(default_factory=list)
    noted_start: dt.datetime | None = None  # by such a file, where the table does not say
    # `describe` adds these from an output folder.
    labels: str = ""  # recordings with the same one share their speakers' labels
    system: dict[str, Any] = field(default_factory=dict)  # the version, model and settings
    signs: dict[str, float] = field(default_factory=dict)  # of the audio's quality

    @property
    def start(self) -> dt.datetime | None:
        if self.facts.date and self.facts.start_time:
            return dt.datetime.fromisoformat(f"{self.facts.date}T{self.facts.start_time}")
        return self.noted_start

    @property
    def day(self) -> str:
        """Return its session, or else its date, or else its name."""
        noted = self.noted_start.date().isoformat() if self.noted_start else ""
        return self.facts.session or self.facts.date or noted or self.name

    @property
    def withdrawn(self) -> list[Span]:
        """Return what no output may hold."""
        return WHOLE if self.facts.discarded else self.excluded

    @property
    def has_audio(self) -> bool:
        return self.audio is not None and self.audio.is_file()

    def exclude(self, spans: Iterable[Span]) -> None:
        self.excluded = union([*self.excluded, *spans])

    def note(self, annotation: Annotation) -> None:
        """Keep what an annotation knows of the recording: exclusions, and the recorder's clock."""
        self.exclude(annotation.excluded)
        self.noted_start = annotation.start or self.noted_start
        self.pauses = annotation.pauses or self.pauses

    def time_at(self, moment: dt.datetime) -> float:
        """Return the time in the audio at a moment on the clock, which may lie outside it."""
        assert self.start is not None
        seconds = (moment - self.start).total_seconds()
        for stop, length in self.pauses:
            if seconds > stop:
                seconds = max(stop, seconds - length)
        return seconds
