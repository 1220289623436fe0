"""Share clips out over a lab's recordings, and make the drafts that annotators fill in."""

import logging
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from daylong.errors import InputError
from daylong.formats.annotations import Annotation, Annotations
from daylong.formats.annotations.registry import read_file
from daylong.formats.annotations.writing import file_name
from daylong.formats.outputs import check_outputs
from daylong.formats.text import some
from daylong.lab.days import Labelled
from daylong.lab.sampling import BY_CHANCE, Request, pick_clips
from daylong.turns import Span, crop, subtract, total_duration

log = logging.getLogger(__name__)


def make_drafts(
    recordings: Sequence[Labelled],
    requests: Sequence[Request],
    *,
    for_whole_lab: bool,
    taken: Mapping[str, Sequence[Span]],
    blank: bool,
    seed: int,
) -> Annotations:
    """Return a draft for each recording that gets a clip.

    A request's number of clips is each recording's or, if `for_whole_lab`, that of all together.
    """
    free = [subtract(rec.covered, taken.get(rec.name, [])) for rec in recordings]
    children = [rec.child or rec.family or rec.name for rec in recordings]
    # The mean number of clips over all seeds, for each recording and request.
    quotas = np.array([[request.clips for request in requests]] * len(recordings), float)
    counts = quotas.astype(int)
    if for_whole_lab:
        for column, request in enumerate(requests):
            quotas[:, column] = share_out(request, free, children)
            counts[:, column] = round_by_chance(quotas[:, column], _rng(seed, request.method))
    drafts = {}
    for recording, spans, own_quotas, own_counts in zip(
        recordings, free, quotas, counts, strict=True
    ):
        asked = [r._replace(clips=int(n)) for r, n in zip(requests, own_counts, strict=True)]
        # Seeded by name, so that adding a recording does not move the others' clips.
        picked = pick_clips(recording.turns, spans, asked, _rng(seed, recording.name))
        expected = 0.0
        for (method, clips, length, every), quota in zip(asked, own_quotas, strict=True):
            if len(picked[method]) < (1 if every else clips):
                log.warning(
                    "%s has room for only %d %s clips", recording.name, len(picked[method]), method
                )
            if method in BY_CHANCE:
                expected += length * float(len(picked[method]) + quota - clips)
        if any(picked.values()):
            drafts[recording.name] = _draft(
                recording, picked, total_duration(spans) / (expected or 1), blank
            )
    if not drafts:
        raise InputError("no clip fits in any recording; give a shorter --length")
    drawn = {child for child, rec in zip(children, recordings, strict=True) if rec.name in drafts}
    if for_whole_lab and (left := sorted(set(children) - drawn)):
        log.warning("No clip of %s; give more --minutes, or a shorter --length", some(left))
    return drafts


def check_replaceable(out: Path, drafts: Annotations) -> None:
    """Refuse to write drafts over annotations, even those that `daylong convert` wrote."""
    paths = {name: out / file_name(name, "eaf") for name in drafts}
    check_outputs(paths.values())
    redrawn = []
    for name, path in paths.items():
        if path.exists() and path.stat().st_size:
            [earlier] = read_file(path, "eaf").values()
            if earlier.stretches != []:
                raise InputError("holds annotations, so it is kept; choose another --out", path)
            if np.round(earlier.drafts, 3).tolist() != np.round(drafts[name].drafts, 3).tolist():
                redrawn.append(path.name)
    if redrawn:
        log.warning("%s: untouched drafts get other clips than they had: %s", out, some(redrawn))


def share_out(
    request: Request, free: Sequence[Sequence[Span]], children: Sequence[str]
) -> np.ndarray:
    """Return each recording's clips: as many for each child, and within a child by free time.

    What a recording has no room for goes to the others. The numbers need not be whole.
    """
    room = np.array([sum((end - start) // request.length for start, end in own) for own in free])
    child_room = Counter[str]()
    for child, slots in zip(children, room, strict=True):
        child_room[child] += int(slots)
    if room.sum() < request.clips:
        log.warning("The lab has room for only %d %s clips", room.sum(), request.method)
    left, portions = float(request.clips), {}
    for done, child in enumerate(sorted(child_room, key=child_room.__getitem__)):
        portions[child] = min(child_room[child], left / (len(child_room) - done))
        left -= portions[child]
    return room * np.array([portions[child] / (child_room[child] or 1) for child in children])


def round_by_chance(quotas: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Round each quota up or down, so that it holds on average and the sum holds always."""
    return np.diff(np.floor(np.r_[0, quotas.cumsum()].round(9) + rng.random())).astype(int)


def _draft(
    recording: Labelled, picked: dict[str, list[Span]], weight: float, blank: bool
) -> Annotation:
    sampling = {span: method for method, spans in picked.items() for span in spans}
    clips = sorted(sampling)
    return Annotation(
        turns=[] if blank else crop(recording.turns, clips),
        electronic=[] if blank else crop(recording.electronic, clips),
        stretches=clips,
        drafts=clips,
        sampling=sampling,
        weights={span: weight for span in clips if sampling[span] in BY_CHANCE},
        excluded=list(recording.excluded),
        audio=recording.audio,
    )


def _rng(seed: int, name: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(f"{seed} {name}".encode()))
