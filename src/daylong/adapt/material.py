"""What a data directory offers to learn from: annotated clips, in folds."""

import logging
import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from daylong.algorithms.adaptation.folds import Clip, cut_clips, divide
from daylong.errors import InputError
from daylong.filenames import EXCLUDE_UEM, REF_RTTM, REF_UEM
from daylong.formats.annotations import read_rttm, read_uem
from daylong.formats.annotations.details import details_path, read_details, split_electronic
from daylong.formats.annotations.speaker_names import LENA_SPEAKERS, TYPES
from daylong.formats.kaldi.datadir import DataDir, Recording
from daylong.formats.kaldi.homes import read_families
from daylong.formats.kaldi.scp import read_pairs
from daylong.formats.kaldi.side_files import CONTENTS
from daylong.recordings import identify
from daylong.turns import Span, Turn, crop, intersect, parts_inside, subtract, total_duration, union

_LEAST_SPEECH = 60.0  # seconds
_SHORTEST_STRETCH = 0.2  # seconds
_LONGEST_PAUSE = 60.0  # seconds without a turn that are silence even if no file says so
_CLASSES = {*TYPES, *LENA_SPEAKERS, "CHI"}  # VTC's and LENA's speakers, who are no individuals

log = logging.getLogger(__name__)


class Material(NamedTuple):
    directory: Path
    recordings: dict[str, Recording]
    turns: dict[str, list[Turn]]  # within the clips, with those of electronic sound
    clips: list[Clip]
    folds: list[int]  # of each clip
    held_out: str  # what a fold is made of: families, recordings or stretches of time

    @property
    def n_folds(self) -> int:
        return max(self.folds) + 1

    @property
    def seconds(self) -> float:
        return sum(clip.seconds for clip in self.clips)

    def speakers(self, recording: str) -> set[str]:
        return {turn.speaker for turn in split_electronic(self.turns[recording])[0]}

    def has_individuals(self, recording: str) -> bool:
        return not self.speakers(recording) <= _CLASSES

    def contents(self) -> dict[str, str]:
        """Return the digest of each annotated recording that is a file."""
        table = self.directory / CONTENTS  # wav.scp may name decoded copies
        known = read_pairs(table) if table.exists() else {}
        audio = {name: self.recordings[name].audio for name in self.spans()}
        files = {name: Path(own) for name, own in audio.items() if isinstance(own, str)}
        return {name: known.get(name) or identify(file) for name, file in files.items()}

    def spans(self, fold: int | None = None) -> dict[str, list[Span]]:
        """Return the clips of one fold, or of all, by recording."""
        spans = defaultdict(list)
        for (name, start, end), own in zip(self.clips, self.folds, strict=True):
            if fold in (None, own):
                spans[name].append((start, end))
        return dict(spans)


def read_material(data: Path) -> Material:
    """Raise if there is too little to learn from."""
    recordings, reference = DataDir.read(data).recordings, data / REF_RTTM
    if details_path(reference).exists():
        turns = read_details(details_path(reference))
    else:
        turns = read_rttm(reference) if reference.exists() else {}
    stretches, doubtful = _annotated(data, recordings, turns)
    turns = {name: crop(turns.get(name, ()), own) for name, own in stretches.items()}
    people = {name: split_electronic(own)[0] for name, own in turns.items()}
    _require_enough(people)
    if doubtful >= _LONGEST_PAUSE:
        log.warning(
            "%.1f minutes in long gaps between turns are left out, as nothing says that they were"
            " annotated; to teach them as silence, list the annotated stretches in a UEM",
            doubtful / 60,
        )
    clips, speech = list(cut_clips(stretches)), {name: union(own) for name, own in people.items()}
    seconds = [total_duration(parts_inside(clip[1:], speech[clip.recording])) for clip in clips]
    held_out, folds = divide(clips, seconds, read_families(data))
    return Material(data, recordings, turns, clips, folds, held_out)


def _annotated(
    data: Path, recordings: dict[str, Recording], turns: dict[str, list[Turn]]
) -> tuple[dict[str, list[Span]], float]:
    """Return the stretches to learn from, and the seconds that may or may not be annotated."""
    stated, excluded = (
        read_uem(data / name) if (data / name).exists() else {} for name in (REF_UEM, EXCLUDE_UEM)
    )
    stretches, doubtful = {}, 0.0
    for name in sorted(recordings.keys() & {*stated, *turns}):
        end = math.floor(1000 * recordings[name].duration + 1e-6) / 1000
        allowed = subtract([(0.0, end)], excluded.get(name, ()))
        if name in stated:
            own = intersect(allowed, stated[name])
        else:  # Speech that nobody annotated must not be learnt as silence.
            pauses = subtract([(0.0, end)], turns[name])
            own = subtract(allowed, [(a, b) for a, b in pauses if b - a > _LONGEST_PAUSE])
            doubtful += total_duration(allowed) - total_duration(own)
        stretches[name] = [(a, b) for a, b in own if b - a >= _SHORTEST_STRETCH]
    return stretches, doubtful


def _require_enough(people: dict[str, list[Turn]]) -> None:
    if (seconds := sum(map(total_duration, people.values()))) < _LEAST_SPEECH:
        raise InputError(
            f"only {math.floor(seconds)} s of speech are annotated in these recordings, and"
            f" adapting needs {_LEAST_SPEECH:.0f} s; annotate more: half an hour is a good start"
        )
    types = {turn.voice_type for own in people.values() for turn in own if turn.voice_type}
    if not types:
        raise InputError(
            "no annotated speaker is known as a child, a woman or a man; name them CHI, UC1, FA1"
            " and MA1, or map their tiers, as in --tier Anna=FA1"
        )
    if len(types) == 1:
        log.warning(
            "only %s is annotated, so any other voice in those stretches is learnt as silence",
            types.pop(),
        )
