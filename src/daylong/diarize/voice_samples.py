"""Take samples of known people's voices from the audio."""

import tempfile
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from daylong.diarize.batch import prepare_sources
from daylong.diarize.inputs import Source
from daylong.diarize.route import System, find_vectors
from daylong.errors import InputError
from daylong.formats.kaldi.datadir import DataDir, Segment
from daylong.formats.kaldi.pieces import VECTORS, load_pieces, read_pieces
from daylong.formats.kaldi.scores import load_vectors
from daylong.formats.models.voices import Sample
from daylong.formats.text import some
from daylong.recordings.enrolled import Enrolled
from daylong.recordings.identity import file_is_gone
from daylong.runner import Jobs, throwaway
from daylong.stages.neural.xvectors import extract_xvectors
from daylong.turns import Turn, solo_turns

_GAP = 0.002  # seconds cut from a turn's end, so that its region stays apart from the next
_SHORTEST_PIECE = 0.2


def sample_turns(
    sources: Mapping[str, Source], turns: Mapping[str, list[Turn]], system: System, jobs: Jobs
) -> list[Sample]:
    """Return a sample for each piece of the turns in which one person speaks alone."""
    solo = {name: solo_turns(own) for name, own in turns.items()}
    regions = {
        name: [(turn.start, turn.end - _GAP) for turn in turns if turn.duration >= _SHORTEST_PIECE]
        for name, turns in solo.items()
    }
    given = {name: replace(sources[name], speech=regions[name], types=None) for name in solo}
    with _prepared(given, jobs) as data:
        pieces = read_pieces(find_vectors(data, system, data.parent, jobs))
        return [
            sample
            for name, segments in pieces.by_recording().items()
            for sample in _samples(pieces, segments, solo[name], sources[name])
        ]


def with_current_vectors(
    voices: Enrolled, samples: Sequence[Sample], system: System, jobs: Jobs
) -> list[Sample]:
    """Return some of the file's samples, heard again if the system has another speaker network."""
    if voices.network == system.speaker_network or not samples:
        return list(samples)
    recordings = voices.catalogue.recordings
    keys = [f"{sample.recording}-{sample.channel}" for sample in samples]
    sources = {}
    for key, sample in zip(keys, samples, strict=True):
        origin = recordings[sample.recording]
        sources[key] = Source(
            str(origin.audio), origin.stamp, channel=sample.channel, excluded=origin.excluded
        )
    needed = {recordings[sample.recording] for sample in samples}
    if gone := sorted(str(rec.audio) for rec in needed if file_is_gone(rec)):
        raise InputError(
            f"was enrolled with another model, and cannot be converted without {some(gone, 20)}; "
            "put that audio back or give it as an input, or use the model that enrolled it",
            voices.path,
        )
    segments = [
        Segment(f"{key}-{index:07d}", key, sample.start, sample.end, key)
        for index, (key, sample) in enumerate(zip(keys, samples, strict=True))
    ]
    with _prepared(sources, jobs) as data:
        speech, out = data.with_name("speech"), data.with_name("vectors")
        DataDir(DataDir.read(data).recordings, segments).write(speech)
        extract_xvectors(speech, system.model, out, jobs)
        vectors = load_vectors(DataDir.read(out, VECTORS), segments).astype(float).round(4).tolist()
    return [sample._replace(vector=row) for sample, row in zip(samples, vectors, strict=True)]


@contextmanager
def _prepared(sources: Mapping[str, Source], jobs: Jobs) -> Iterator[Path]:
    """Yield a data directory of the recordings, beside which further stages may write."""
    with tempfile.TemporaryDirectory() as folder, throwaway(Path(folder, "work")):
        data = Path(folder, "work", "data")
        for fault in prepare_sources(sources, data, jobs, thorough=False).values():
            raise fault
        yield data


def _samples(
    pieces: DataDir, segments: list[Segment], turns: list[Turn], source: Source
) -> Iterator[Sample]:
    segments = [segment for segment in segments if segment.duration >= _SHORTEST_PIECE]
    if not segments:
        return
    loaded = load_pieces(pieces, segments)
    shares, vectors = (
        rows.astype(float).round(4).tolist() for rows in (loaded.type_shares, loaded.vectors)
    )
    place = source.family or "", segments[0].recording, source.audio, source.channel
    for segment, share, vector in zip(segments, shares, vectors, strict=True):
        turn = turns[bisect_right(turns, segment.start + _GAP, key=lambda turn: turn.start) - 1]
        yield Sample(
            turn.speaker, turn.voice_type, segment.start, segment.end, share, vector, *place
        )
