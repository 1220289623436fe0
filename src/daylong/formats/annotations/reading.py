"""Any annotation file or folder, as people's turns by recording."""

import filecmp
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.annotations import childproject, vtc
from daylong.formats.annotations.annotation import (
    Annotation,
    Annotations,
    cut_out,
    placed,
    recording_id,
    without_excluded,
)
from daylong.formats.annotations.companions import add_companions, exported_format
from daylong.formats.annotations.registry import (
    annotation_files,
    detect_format,
    format_name,
    read_file,
)
from daylong.formats.annotations.tier_map import TierMap, find_people, tier_key
from daylong.formats.text import some, to_id
from daylong.turns import Span, in_order, intersect, union

log = logging.getLogger(__name__)

# Gives the id of the recording that a file's annotation is for, from the id that the file implies.
Resolve = Callable[[str, Annotation], str]


def read_annotations(
    path: Path,
    format: str | None = None,
    tiers: TierMap | None = None,
    recordings: Collection[str] = (),
    resolve: Resolve | None = None,
    offset: float | None = None,
) -> Annotations:
    """Return people's turns by recording from a file, a folder or a ChildProject set.

    A file without recording ids is matched to `recordings` by its own name or its linked audio,
    or else, if there is just one of each, to that one; `resolve` is tried first.
    `offset` is where the annotated clip starts in its recording. Whatever is left out is logged.
    """
    parts = defaultdict(list)
    left_out, labels = Counter[str](), set()
    for name, raw in read_labels(path, format, recordings, resolve=resolve):
        annotation, others = find_people(raw, tiers or {})
        annotation = _without_drafts(annotation)
        parts[name].append(annotation if offset is None else placed(annotation, offset))
        left_out += others
        labels |= {turn.speaker for turn in raw.turns} | (raw.people or set())
    report_left_out(path, left_out)
    known = set(map(tier_key, labels))
    if unused := [tier for tier in tiers or () if tier_key(tier) not in known]:
        log.warning("%s: nothing is on the mapped tiers %s", path, some(unused))
    return {name: without_excluded(_joined(name, parts[name])) for name in sorted(parts)}


def read_labels(
    path: Path,
    format: str | None,
    recordings: Collection[str],
    resolve: Resolve | None = None,
) -> Iterator[tuple[str, Annotation]]:
    """Return each file's recordings with all their labels, be they people or not."""
    format = format_name(format) if format else None
    if not path.exists():
        raise InputError("no such file or folder; check the path", path)
    if found := childproject.find_set(path):
        contents = list(childproject.read_set(*found, only=path if path.is_file() else None))
    else:
        files = annotation_files(path, format) if path.is_dir() else [path]
        contents = _read_files(files, format)
    if not contents:
        raise InputError("holds no annotation files; check the path", path)
    entries = [entry for annotations in contents for entry in annotations.items()]
    return matched(entries, recordings, path, resolve)


def _read_files(paths: list[Path], format: str | None) -> list[Annotations]:
    formats = {path: format or exported_format(path) or detect_format(path) for path in paths}
    contents = {path: _read_file(path, formats[path]) for path in paths}
    if format is None:
        vtc.recognise({path: contents[path] for path in paths if formats[path] == "rttm"})
    add_companions(contents)
    return list(contents.values())


def _read_file(path: Path, format: str | None) -> Annotations:
    annotations = read_file(path, format)
    is_vtc = vtc.has_vtc_labels(annotations)
    for annotation in annotations.values():
        if is_vtc:
            vtc.as_vtc(annotation)
        timed = [turn for turn in annotation.turns if turn.end > turn.start]
        if points := len(annotation.turns) - len(timed):
            log.warning("%s: left out %d labels that have no duration", path, points)
        annotation.turns = timed
    return annotations


def matched(
    entries: Collection[tuple[str, Annotation]],
    recordings: Collection[str],
    path: Path,
    resolve: Resolve | None = None,
) -> Iterator[tuple[str, Annotation]]:
    """Yield each annotation under the id by which the caller knows its recording."""
    known = {to_id(name): name for name in recordings}
    shared = _shared_base_names(entries)
    for name, annotation in entries:
        if name in shared and annotation.source:
            name = to_id(annotation.source.stem)
        if resolve:
            name = resolve(name, annotation)
            if annotation.named or name in recordings or not recordings:
                yield name, annotation
                continue
        names = [name, recording_id(name)]
        if not annotation.named and annotation.source:
            stem = annotation.source.stem
            names = [to_id(stem), recording_id(stem), *names, annotation.reference]
            if len(known) == 1 and path.is_file() and known.keys().isdisjoint(names):
                names += known
                log.warning(
                    "%s: is for %s by its name or link, but taken to be for %s; "
                    "if it is of a clip, give the clip's start as --offset",
                    *(path, name, *known),
                )
        yield next((known[other] for other in names if other in known), name), annotation


def _shared_base_names(entries: Collection[tuple[str, Annotation]]) -> set[str]:
    """Return the ids that links give to different audio, as anna/day.wav and ben/day.wav do."""
    linked = defaultdict(list)
    for name, annotation in entries:
        if annotation.audio and not annotation.named and annotation.audio.is_file():
            linked[name].append(annotation.audio)
    return {
        name
        for name, (first, *others) in linked.items()
        if not all(first.samefile(other) or filecmp.cmp(first, other, False) for other in others)
    }


def _without_drafts(annotation: Annotation) -> Annotation:
    """Drop the turns of clips that nobody has corrected, which are only our own guesses."""
    if not annotation.drafts:
        return annotation
    log.warning(
        "%s: the clips at %s s are untouched drafts, and count as not annotated; "
        "if one is right as it is, change its text on the code tier to done",
        annotation.source,
        some([f"{start:g}" for start, _ in annotation.drafts]),
    )
    return cut_out(annotation, annotation.drafts)


def _joined(name: str, parts: list[Annotation]) -> Annotation:
    """Join the files of one recording, unless two of them annotate the same time."""
    if len(parts) == 1:
        return parts[0]
    covered: list[Span] = []
    for part in parts:
        extent = part.stretches or union(part.turns)
        if intersect(extent, covered):
            raise InputError(
                f"annotates a stretch of {name} that another file annotates too "
                f"({some([str(other.source) for other in parts if other is not part])}); keep one",
                part.source,
            )
        covered += extent
    marked = [part for part in parts if part.stretches is not None]
    if marked and any(part.stretches is None and part.turns for part in parts):
        raise InputError(
            f"only some files of {name} mark their stretches; mark all", marked[0].source
        )
    return replace(
        parts[0],
        turns=in_order(turn for part in parts for turn in part.turns),
        stretches=sorted(s for part in marked for s in part.stretches or ()) if marked else None,
        sampling={span: kind for part in parts for span, kind in part.sampling.items()},
        weights={span: weight for part in parts for span, weight in part.weights.items()},
        drafts=sorted(span for part in parts for span in part.drafts),
        electronic=in_order(turn for part in parts for turn in part.electronic),
        excluded=[span for part in parts for span in part.excluded],
    )


def report_left_out(path: Path, left_out: Counter[str]) -> None:
    if labels := [f"{label} ({count})" for label, count in sorted(left_out.items())]:
        log.warning("%s: left out as no known speaker: %s", path, some(labels, limit=20))
