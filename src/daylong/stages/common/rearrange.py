"""Subsets and combinations of data directories. Archives and audio stay where they are."""

import logging
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

from daylong.errors import InputError
from daylong.formats.kaldi.datadir import DataDir, Segment
from daylong.formats.kaldi.side_files import SIDE_FILES, UTTERANCE_TABLES
from daylong.formats.text import read_lines, some
from daylong.runner import stage

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Selection:
    unit: Literal["utterance", "speaker", "recording"]
    listed: Path | None = None  # a file whose lines start with the ids to keep
    count: int = 0  # or how many to draw
    seed: int = 0


@stage(0)
def subset_data(source: Path, out: Path, selection: Selection) -> None:
    data = _read(source, [name for name in UTTERANCE_TABLES if (source / name).exists()])
    key: Callable[[Segment], str] = attrgetter(selection.unit)
    is_by_recording = selection.unit == "recording"
    ids = set(data.recordings if is_by_recording else map(key, data.segments))
    chosen = _choose(ids, selection, source)
    segments = (segment for segment in data.segments if key(segment) in chosen)
    _write(data.subset(segments, chosen if is_by_recording else ()), [source], out)


@stage(3)
def combine_data(sources: Sequence[Path], out: Path) -> None:
    """Speakers of one id become one speaker. A table is kept only if every source has it."""
    names = [name for name in UTTERANCE_TABLES if _is_in_all(name, sources)]
    combined, seen = DataDir(tables={name: {} for name in names}), set[str]()
    for source in sources:
        data = _read(source, names)
        for name, recording in data.recordings.items():
            if combined.recordings.setdefault(name, recording) != recording:
                raise InputError(f"another directory has another {name}; rename one", source)
        utterances = {segment.utterance for segment in data.segments}
        if repeated := sorted(seen & utterances):
            raise InputError(f"another directory also has {some(repeated)}; rename them", source)
        seen |= utterances
        combined.segments += data.segments
        for name in names:
            combined.tables[name] |= {key: data.tables[name][key] for key in utterances}
    _write(combined, sources, out)


def _read(source: Path, tables: Sequence[str]) -> DataDir:
    """Open the audio only if an utterance runs to an unknown end."""
    data = DataDir.read(source, *tables, measure=False)
    is_open_ended = any(segment.end == math.inf for segment in data.segments)
    return DataDir.read(source, *tables) if is_open_ended else data


def _choose(ids: set[str], selection: Selection, source: Path) -> set[str]:
    if selection.listed is None:
        if selection.count > len(ids):
            raise InputError(f"has only {len(ids)} {selection.unit}s; ask for fewer", source)
        return set(random.Random(selection.seed).sample(sorted(ids), selection.count))
    chosen = {line.split()[0] for _, line in read_lines(selection.listed)}
    if chosen - ids or not chosen:
        unknown = some(sorted(chosen - ids)) or "nothing"
        message = f"names {unknown}; list only {selection.unit}s of {source}"
        raise InputError(message, selection.listed)
    return chosen


def _is_in_all(name: str, sources: Sequence[Path]) -> bool:
    lacking = [source for source in sources if not (source / name).exists()]
    if 0 < len(lacking) < len(sources):
        log.info("%s is left out, as %s has none", name, lacking[0])
    return not lacking


def _write(data: DataDir, sources: Sequence[Path], out: Path) -> None:
    keys = {"recording": set(data.recordings), "speaker": {s.speaker for s in data.segments}}
    for name, file in SIDE_FILES.items():
        rows: dict[str, Any] = {}
        if file.may_be_partial or _is_in_all(name, sources):
            for path in (source / name for source in sources if (source / name).exists()):
                rows |= {key: row for key, row in file.read(path).items() if key in keys[file.key]}
            if rows or not file.may_be_partial:
                file.write(out / name, rows)
    data.write(out)
