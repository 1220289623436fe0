"""The target corpus: daylong audio, ELAN files in ACLEW's scheme, and a table of children."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Literal

import numpy as np

from daylong.config import Corpus
from daylong.corpora.contents import Contents, save_audio
from daylong.corpora.families import Day, read_children, training_families
from daylong.corpora.utterances import check_inside
from daylong.errors import InputError
from daylong.formats.annotations import (
    Annotation,
    Annotations,
    read_annotations,
    read_coverage,
    read_tier_map,
)
from daylong.formats.audio.finding import find_audio, name_recordings
from daylong.formats.audio.reader import AudioReader, silenced
from daylong.formats.kaldi.datadir import Recording
from daylong.formats.tables import write_csv
from daylong.formats.text import some
from daylong.recordings.exclusions import excluded_in
from daylong.runner import scratch
from daylong.turns import Span, crop, intersect, shift, subtract, union

log = logging.getLogger(__name__)

_CHUNK_SECONDS = 60


@dataclass(frozen=True)
class Options:
    part: Literal["train", "test", "all"] = "all"
    seed: int = 0  # of the split: give both halves the same
    children: str = "children.csv"  # the table, within the source folder

    def __post_init__(self) -> None:
        if PurePath(self.children).is_absolute() or ".." in PurePath(self.children).parts:
            raise ValueError("children is a path within the source folder; move the table there")


def prepare(corpus: Corpus, out: Path, options: Options) -> Contents:
    """Cut each annotated stretch out as a clip. Those without speech go in `set_aside.csv`."""
    assert corpus.source is not None
    audio = name_recordings(find_audio(corpus.source))
    annotations = _read_annotations(corpus, corpus.source, audio)
    table = corpus.source / options.children
    excluded = excluded_in(corpus.exclude, audio, table) if corpus.exclude else {}
    contents, silent = Contents(), []
    for name, day in _days(table, annotations, options).items():
        annotation = annotations[name]
        holes = union([*annotation.excluded, *excluded.get(name, ())])
        channel = corpus.channel if day.channel is None else day.channel
        copy = scratch(out) / "day.wav"
        with AudioReader(audio[name], channel=channel, copy=copy, excluded=holes) as reader:
            for span in annotation.stretches or ():
                check_inside(name, Recording(str(audio[name]), reader.duration), *span)
                clip = f"{name}_{round(span[0] * 1000):08d}_{round(span[1] * 1000):08d}"
                if crop(annotation.turns, subtract([span], holes)):
                    contents.add_recording(clip, save_audio(out, clip, _audio(reader, span, holes)))
                    _describe(contents, clip, span, annotation, holes, name, day)
                else:
                    silent.append((clip, day.family, name, *span))
    write_csv(out / "set_aside.csv", ["recording", "family", "day", "onset_s", "offset_s"], silent)
    total = len(silent) + len(contents.turns)
    log.info("%s: %d of %d clips have no speech, and are set aside", out, len(silent), total)
    return contents


def _read_annotations(corpus: Corpus, source: Path, audio: dict[str, Path]) -> Annotations:
    tiers = read_tier_map(corpus.tiers) if corpus.tiers else None
    format = corpus.annotation_format or (None if corpus.annotations else "eaf")
    annotations = read_annotations(corpus.annotations or source, format, tiers, audio)
    coverage = read_coverage(corpus.uem, audio) if corpus.uem else {}
    for name, annotation in annotations.items():
        annotation.stretches = coverage.get(name, annotation.stretches)
        if name not in audio:
            message = f"is for {name}, which is not in {source}; name it as its audio file is named"
            raise InputError(message, annotation.source)
        if not annotation.stretches and not annotation.drafts:
            message = "does not mark its annotated stretches; add a code or on_off tier, or a uem"
            raise InputError(message, annotation.source)
    if unannotated := sorted(audio.keys() - annotations.keys()):
        log.warning("%s: left out, as not annotated: %s", source, some(unannotated))
    return annotations


def _days(table: Path, annotations: Annotations, options: Options) -> dict[str, Day]:
    listed = read_children(table)
    if missing := sorted(annotations.keys() - listed.keys()):
        raise InputError(f"has no row for {some(missing)}; add one for each recording", table)
    days = {name: listed[name] for name in annotations}
    if options.part == "all":
        return days
    training, is_training = training_families(days, options.seed, table), options.part == "train"
    return {name: day for name, day in days.items() if (day.family in training) == is_training}


def _audio(reader: AudioReader, span: Span, holes: list[Span]) -> Iterator[np.ndarray]:
    """Yield the clip, with silence in place of whatever is excluded."""
    onset, offset = span
    starts = np.arange(onset, offset, _CHUNK_SECONDS)
    chunks = (reader.read(start, min(start + _CHUNK_SECONDS, offset)) for start in starts)
    return silenced(chunks, ((start - onset, end - onset) for start, end in holes), reader.rate)


def _describe(
    contents: Contents,
    clip: str,
    span: Span,
    annotation: Annotation,
    holes: list[Span],
    name: str,
    day: Day,
) -> None:
    onset = span[0]
    contents.turns[clip] = shift(crop(annotation.turns, [span]), -onset)
    if inside := intersect(holes, [span]):
        contents.excluded[clip] = [(start - onset, end - onset) for start, end in inside]
    contents.clips[clip] = {
        "family": day.family,
        "age_months": f"{day.age_months:g}",
        "sampling": annotation.sampling.get(span, day.sampling),
        "day": name,
        "onset_s": f"{onset:.3f}",
    }
