"""Stage 2: a data directory whose segments are the speech of each recording."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural.detection import Detector
from daylong.algorithms.neural.speech import SpeechSettings
from daylong.errors import InputError
from daylong.filenames import EXCLUDE_UEM, REF_RTTM, REF_UEM, SPEECH_RTTM, TYPES_RTTM
from daylong.formats.annotations import read_rttm, read_uem
from daylong.formats.kaldi.archive import write_archive
from daylong.formats.kaldi.datadir import DataDir, Recording, Segment, new_segment
from daylong.formats.kaldi.electronic import write_electronic
from daylong.formats.kaldi.pieces import CUES
from daylong.formats.kaldi.splitting import BLOCK_SECONDS
from daylong.formats.models.directory import read_model
from daylong.formats.models.networks import ACTIVITY, find_network, open_network
from daylong.formats.models.syllable_network import find_syllable_network
from daylong.runner import Jobs, final_path, group_blocks, stage
from daylong.turns import Span, intersect, parts_inside, subtract

_CONTEXT = 2.0  # seconds read on either side of a stretch


class _Stretch(NamedTuple):
    name: str
    recording: Recording
    span: Span
    context: Span  # the span and its margins, but nothing that is excluded
    given: list[Span] | None  # None: to be detected


def find_speech(
    data: Path, out: Path, settings: SpeechSettings, jobs: Jobs, model: Path | None = None
) -> None:
    """Write the speech as segments. If `model` has an activity network, they are pieces with cues.

    Regions come from speech.rttm, types.rttm or (if the settings say so) ref.rttm, or are detected.
    """
    activity = model if model and read_model(model).outputs else None
    is_given = _given_regions(data, settings) is not None
    if settings.detector == "activity" and not (activity or is_given):
        raise InputError("the model has no activity network; choose another speech.detector")
    segmentation = None
    if settings.detector == "segmentation" and (activity or not is_given):
        segmentation = find_network(
            settings.source, settings.file, settings.sha256, settings.revision
        )
    syllables = activity and find_syllable_network(activity)
    # `source` is kept out of the record: it does not change the result, and may be a private path.
    _find_speech(data, segmentation, activity, syllables, out, replace(settings, source=""), jobs)


@stage(2, data=0, activity=1)
def _find_speech(
    data: Path,
    segmentation: Path | None,
    activity: Path | None,
    syllables: Path | None,
    out: Path,
    settings: SpeechSettings,
    jobs: Jobs,
) -> None:
    recordings = DataDir.read(data).recordings
    allowed, given = _allowed(data, recordings), None
    if file := _given_regions(data, settings):
        turns = read_rttm(file)
        given = {name: intersect(allowed[name], turns.get(name, ())) for name in recordings}
    result = DataDir(recordings, [], {CUES: {}} if activity else {})
    electronic: dict[str, list[Span]] = defaultdict(list)
    if given is not None and not activity:
        result.segments = [new_segment(name, *span) for name in given for span in given[name]]
    else:
        stretches = _stretches(recordings, allowed, given)
        blocks, seconds = group_blocks(stretches, lambda stretch: stretch.span[1] - stretch.span[0])
        task = partial(_finder, segmentation, activity, syllables, settings)
        for part in jobs.map(task, blocks, out, "cues", weights=seconds, suffix=".json", keep=True):
            segments, cues, sounds = json.loads(part.read_bytes())
            result.segments += (Segment(*fields) for fields in segments)
            result.tables.get(CUES, {}).update(cues)
            for name, start, end in sounds:
                electronic[name].append((start, end))
    write_electronic(out, electronic)
    result.write(out)


def _given_regions(data: Path, settings: SpeechSettings) -> Path | None:
    for name in (SPEECH_RTTM, TYPES_RTTM):
        if (data / name).exists():
            return data / name
    if settings.reference and (data / "wav.scp").exists() and not (data / REF_RTTM).exists():
        raise InputError("has no ref.rttm; add annotations, or set speech.reference = false", data)
    return data / REF_RTTM if settings.reference else None


def _allowed(data: Path, recordings: Mapping[str, Recording]) -> dict[str, list[Span]]:
    """Return the stretches that may be read, in whole milliseconds, as segments are written."""
    annotated = read_uem(data / REF_UEM) if (data / REF_UEM).exists() else {}
    excluded = read_uem(data / EXCLUDE_UEM) if (data / EXCLUDE_UEM).exists() else {}
    allowed = {}
    for name, recording in recordings.items():
        whole = [(0.0, math.floor(1000 * recording.duration + 1e-6) / 1000)]
        allowed[name] = subtract(
            intersect(whole, annotated.get(name, whole)), excluded.get(name, ())
        )
    return allowed


def _stretches(
    recordings: Mapping[str, Recording],
    allowed: Mapping[str, list[Span]],
    given: Mapping[str, list[Span]] | None,
) -> Iterator[_Stretch]:
    for name in sorted(recordings):
        for first, last in allowed[name]:
            edges = np.linspace(first, last, math.ceil((last - first) / BLOCK_SECONDS) + 1)
            for start, end in pairwise(edges.round(3).tolist()):
                regions = None if given is None else [*parts_inside((start, end), given[name])]
                if regions:
                    start, end = regions[0][0], regions[-1][1]
                if regions != []:
                    context = max(first, start - _CONTEXT), min(last, end + _CONTEXT)
                    yield _Stretch(name, recordings[name], (start, end), context, regions)


def _finder(
    segmentation: Path | None,
    activity: Path | None,
    syllables: Path | None,
    settings: SpeechSettings,
) -> Callable[[list[_Stretch], Path], None]:
    detector = Detector(open_network(segmentation) if segmentation else None, None, settings)
    if activity and syllables:
        detector = detector._replace(
            activity=open_network(activity / ACTIVITY),
            outputs=read_model(activity).outputs,
            syllables=open_network(syllables),
        )

    def write(block: list[_Stretch], path: Path) -> None:
        segments: list[Segment] = []
        cues: list[tuple[str, np.ndarray]] = []
        electronic = []
        for stretch in block:
            with stretch.recording.open() as audio:
                samples = audio.read(*stretch.context)
            found = detector.find(samples, stretch.context[0], stretch.span, stretch.given)
            own = [new_segment(stretch.name, *span) for span in found.speech]
            segments += own
            cues += zip((segment.utterance for segment in own), found.cues, strict=False)
            electronic += [(stretch.name, *span) for span in found.electronic]
        ark = path.with_suffix(".ark")
        locations = write_archive(ark, cues, final_path(ark)) if cues else {}
        path.write_text(json.dumps([segments, locations, electronic]), "utf-8")

    return write
