"""Kaldi data directories: recordings, the utterances within them, and who speaks each."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple, Self

from daylong.algorithms.signal import RATE
from daylong.errors import InputError
from daylong.filenames import decode_path, encode_path
from daylong.formats.audio.reader import AudioReader, Pipe
from daylong.formats.kaldi.scp import read_pairs, write_pairs

_FIX = "correct the table, or run utils/fix_data_dir.py to drop what does not match"


class Recording(NamedTuple):
    audio: str | Pipe  # a string is always a file's name
    duration: float = math.inf  # until measured
    channel: int | None = None  # from 0; None takes the mean of all
    num_speakers: int | None = None

    def open(self, rate: int = RATE) -> AudioReader:
        return AudioReader(self.audio, rate, self.channel)

    def measured(self) -> Self:
        with self.open() as audio:
            return self._replace(duration=audio.duration)


class Segment(NamedTuple):
    utterance: str
    recording: str
    start: float
    end: float
    speaker: str

    @property
    def duration(self) -> float:
        return self.end - self.start


@dataclass
class DataDir:
    """Segments may overlap, and a recording may have none.

    `tables` holds further tables keyed by utterance, such as `feats.scp`, by file name.
    """

    recordings: dict[str, Recording] = field(default_factory=dict)
    segments: list[Segment] = field(default_factory=list)
    tables: dict[str, dict[str, str]] = field(default_factory=dict)

    @classmethod
    def read(cls, directory: Path, *tables: str, measure: bool = True) -> Self:
        """Read a directory and the named tables, which must cover its utterances.

        With `measure`, durations missing from `reco2dur` are taken from the audio.
        """
        recordings = _read_recordings(directory)
        for name, recording in recordings.items():
            if measure and recording.duration == math.inf:
                recordings[name] = recording.measured()
        data = cls(recordings, _read_segments(directory, recordings))
        for name in tables:
            table = data.tables[name] = read_pairs(directory / name)
            _require((segment.utterance for segment in data.segments), table, directory / name)
        return data

    def write(self, directory: Path) -> None:
        """Write every table in Kaldi's order, each atomically."""
        speakers = {segment.utterance: segment.speaker for segment in self.segments}
        if len(speakers) < len(self.segments):
            raise InputError("two utterances share one id; rename one of them", directory)
        directory.mkdir(parents=True, exist_ok=True)
        spans = {u: f"{r} {start:.3f} {end:.3f}" for u, r, start, end, _ in self.segments}
        write_pairs(directory / "segments", spans)
        write_pairs(directory / "utt2spk", speakers)
        write_pairs(directory / "spk2utt", invert(speakers))
        for name, table in self.tables.items():
            write_pairs(directory / name, {utterance: table[utterance] for utterance in speakers})
        _write_recordings(directory, self.recordings)

    def by_recording(self) -> dict[str, list[Segment]]:
        """Return every recording's segments in time order, with the recordings sorted by id."""
        groups: dict[str, list[Segment]] = {name: [] for name in sorted(self.recordings)}
        for segment in self.segments:
            groups[segment.recording].append(segment)
        for group in groups.values():
            group.sort(key=lambda segment: (segment.start, segment.end, segment.utterance))
        return groups

    def subset(self, segments: Iterable[Segment], recordings: Iterable[str] = ()) -> Self:
        """Return these segments with their recordings and table rows, and further recordings."""
        kept = list(segments)
        names = sorted({*recordings, *(segment.recording for segment in kept)})
        tables = {
            name: {segment.utterance: table[segment.utterance] for segment in kept}
            for name, table in self.tables.items()
        }
        return type(self)({name: self.recordings[name] for name in names}, kept, tables)


def new_segment(recording: str, start: float, end: float, speaker: str | None = None) -> Segment:
    """Return a segment whose id starts with its speaker (the recording, if none is known)."""
    prefix = recording if speaker in (None, recording) else f"{speaker}-{recording}"
    utterance = f"{prefix}-{round(start * 1000):09d}-{round(end * 1000):09d}"
    return Segment(utterance, recording, start, end, speaker or recording)


def invert(speakers: Mapping[str, str]) -> dict[str, str]:
    """Return the rows of `spk2utt` for those of `utt2spk`."""
    utterances = defaultdict(list)
    for utterance in sorted(speakers):
        utterances[speakers[utterance]].append(utterance)
    return {speaker: " ".join(own) for speaker, own in utterances.items()}


def _read_recordings(directory: Path) -> dict[str, Recording]:
    if not (directory / "wav.scp").is_file():
        raise InputError(
            "no wav.scp is there; name a data directory, or run the stage that makes this one",
            directory,
        )
    sources = read_pairs(directory / "wav.scp", _parse_source)

    def optional[T](name: str, parse: Callable[[str], T]) -> dict[str, T]:
        table = read_pairs(directory / name, parse) if (directory / name).exists() else {}
        _require(table, sources, directory / "wav.scp", name)
        return table

    durations = optional("reco2dur", _parse_duration)
    channels = optional("reco2channel", partial(_parse_count, least=0))
    counts = optional("reco2num_spk", partial(_parse_count, least=1))
    return {
        name: Recording(source, durations.get(name, math.inf), channels.get(name), counts.get(name))
        for name, source in sources.items()
    }


def _read_segments(directory: Path, recordings: Mapping[str, Recording]) -> list[Segment]:
    if (directory / "segments").exists():
        listed_in, spans = "segments", read_pairs(directory / "segments", _parse_span)
        _require((span[0] for span in spans.values()), recordings, directory / "wav.scp", listed_in)
    else:
        listed_in, spans = "wav.scp", {name: (name, 0.0, -1.0) for name in recordings}
    if (directory / "utt2spk").exists():
        speakers = read_pairs(directory / "utt2spk", _parse_speaker)
        _require(spans, speakers, directory / "utt2spk", listed_in)
        _require(speakers, spans, directory / listed_in, "utt2spk")
    else:
        speakers = {utterance: span[0] for utterance, span in spans.items()}
    return [
        Segment(key, name, start, recordings[name].duration if end < 0 else end, speakers[key])
        for key, (name, start, end) in spans.items()
    ]


def _write_recordings(directory: Path, recordings: Mapping[str, Recording]) -> None:
    rows = recordings.items()
    optional = {
        "reco2dur": {name: str(row.duration) for name, row in rows if row.duration < math.inf},
        "reco2channel": {name: str(row.channel) for name, row in rows if row.channel is not None},
        "reco2num_spk": {name: str(row.num_speakers) for name, row in rows if row.num_speakers},
    }
    for name, table in optional.items():
        if table:
            write_pairs(directory / name, table)
        else:
            (directory / name).unlink(missing_ok=True)
    write_pairs(directory / "wav.scp", {name: _format_source(row.audio) for name, row in rows})


def _require(
    keys: Iterable[str], table: Mapping[str, object], path: Path, origin: str = "utt2spk"
) -> None:
    for key in filterfalse(table.__contains__, keys):
        raise InputError(f"'{key}' is in {origin} but not here; {_FIX}", path)


def _parse_source(text: str) -> str | Pipe:
    return Pipe(text[:-1].strip()) if text.endswith("|") else decode_path(text)


def _format_source(source: str | Pipe) -> str:
    return str(source) if isinstance(source, Pipe) else encode_path(source)


def _parse_span(text: str) -> tuple[str, float, float]:
    fields = text.split()
    if len(fields) != 3:
        raise ValueError("a segment has four fields: utterance, recording, start and end")
    start, end = float(fields[1]), float(fields[2])
    if not (0 <= start < end or (end == -1 and start >= 0)):  # -1: to the end, as in Kaldi
        raise ValueError("a segment starts at 0 or later and ends after its start")
    return sys.intern(fields[0]), start, end


def _parse_speaker(text: str) -> str:
    if len(text.split()) != 1:
        raise ValueError("a speaker's id holds no space")
    return sys.intern(text)


def _parse_duration(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError("a duration is a positive number of seconds")
    return float(text)


def _parse_count(text: str, least: int) -> int:
    if not text.isdecimal() or int(text) < least:
        raise ValueError(f"'{text}' is not a whole number from {least}")
    return int(text)
