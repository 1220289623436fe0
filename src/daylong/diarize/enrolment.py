"""Learn named people's voices from a few annotated turns."""

import logging
import tempfile
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from daylong.diarize.batch import prepare_sources
from daylong.diarize.inputs import Hints, describe_sources, list_audio, name_audio
from daylong.diarize.route import System, find_vectors
from daylong.errors import InputError
from daylong.formats.annotations import read_annotations
from daylong.formats.kaldi.datadir import DataDir, Segment
from daylong.formats.kaldi.pieces import NETWORK, load_pieces, read_pieces
from daylong.formats.models.voices import Sample, read_samples, voices_text
from daylong.formats.text import some
from daylong.runner import Jobs, write_text
from daylong.turns import Turn, parts_inside, solo_turns, union

_GAP = 0.002  # seconds cut from a turn's end, so that its region stays apart from the next
_SHORTEST_PIECE = 0.2

log = logging.getLogger(__name__)


def enrol_into(
    out: Path,
    inputs: Iterable[Path],
    annotations: Path,
    hints: Hints,
    system: System,
    jobs: Jobs,
) -> dict[str, float]:
    """Add the annotated people to the file of voices; return each one's seconds of speech in it."""
    system.require_networks("daylong enrol")
    families = list_audio(inputs)
    sources = describe_sources(name_audio(families, {}), families, hints)
    found = read_annotations(annotations, tiers=hints.tiers, recordings=sources)
    if unheard := sorted(found.keys() - sources.keys()):
        log.warning("%s: no audio was given for %s", annotations, some(unheard))
    solo = {name: solo_turns(found[name].turns) for name in sorted(found.keys() & sources.keys())}
    if not any(solo.values()):
        raise InputError("has no turn in these recordings; check their names", annotations)
    sources = {
        name: replace(
            sources[name],
            speech=[(t.start, t.end - _GAP) for t in turns if t.duration >= _SHORTEST_PIECE],
        )
        for name, turns in solo.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data")
        for fault in prepare_sources(sources, data, jobs).values():
            raise InputError(fault)
        vectors = find_vectors(data, system, Path(folder), jobs)
        network, pieces = (vectors / NETWORK).read_text(), read_pieces(vectors)
        samples = [
            sample
            for name, segments in pieces.by_recording().items()
            for sample in _samples(pieces, segments, solo[name], sources[name].audio)
        ]
    if not samples:
        raise InputError("nobody speaks alone within the audio; annotate more", annotations)
    people = {turn.speaker for name in solo for turn in found[name].turns}
    if silent := sorted(people - {sample.name for sample in samples}):
        log.warning("not enrolled, as they never speak alone for long enough: %s", some(silent))
    # A stretch that is enrolled again, as after a correction, or excluded loses its old samples.
    redone = {own.audio: union([*found[n].turns, *own.excluded]) for n, own in sources.items()}
    earlier = read_samples(out, network) if out.exists() else []
    kept = (s for s in earlier if not any(parts_inside((s.start, s.end), redone.get(s.audio, []))))
    samples = [*kept, *samples]
    write_text(out, voices_text(samples, network))
    seconds: dict[str, float] = defaultdict(float)
    for sample in samples:
        seconds[sample.name] += sample.end - sample.start
    return dict(sorted(seconds.items()))


def _samples(
    pieces: DataDir, segments: list[Segment], turns: list[Turn], audio: str
) -> Iterator[Sample]:
    segments = [segment for segment in segments if segment.duration >= _SHORTEST_PIECE]
    if not segments:
        return
    heard = load_pieces(pieces, segments)
    shares, vectors = (
        rows.astype(float).round(4).tolist() for rows in (heard.type_shares, heard.vectors)
    )
    for segment, *values in zip(segments, shares, vectors, strict=True):
        turn = turns[bisect_right(turns, segment.start + _GAP, key=lambda turn: turn.start) - 1]
        yield Sample(
            turn.speaker, turn.voice_type, segment.start, segment.end, *values, audio=audio
        )
