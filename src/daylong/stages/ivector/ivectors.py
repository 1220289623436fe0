"""Stage 6 of the paper's system: an i-vector for each window of speech."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from daylong.algorithms.ivector.gmm import Aligner, Gmm
from daylong.algorithms.ivector.ivectors import Extractor, extract
from daylong.algorithms.ivector.tmatrix import IvectorSettings
from daylong.algorithms.ivector.windows import WindowSettings, sliding_windows, training_windows
from daylong.algorithms.signal.frames import FrameSettings
from daylong.formats.kaldi.archive import write_archive
from daylong.formats.kaldi.datadir import DataDir, Segment
from daylong.formats.kaldi.features import (
    check_same_mfcc,
    read_features,
    utterance_frames,
    utterance_voicing,
)
from daylong.formats.kaldi.scores import PARENTS
from daylong.formats.kaldi.splitting import utterance_blocks
from daylong.formats.models.parts import EXTRACTOR, UBM, load_part, require_part, trained_with
from daylong.runner import Jobs, final_path, stage
from daylong.turns import Span, to_frame

_BLOCK_SECONDS = 900.0  # Each block reads the whole extractor from memory once.


@stage(6, data=3, extractor=5)
def extract_ivectors(
    data: Path,
    extractor: Path,
    out: Path,
    windows: WindowSettings,
    frame_shift: float,
    jobs: Jobs,
    training: bool = False,
) -> None:
    """Write a data directory of windows, with vectors.scp. `frame_shift` is in seconds.

    Windows cover all the speech; for `training` they are PLDA examples from its voiced parts.
    """
    require_part(extractor, EXTRACTOR, 5)
    check_same_mfcc(data, extractor)
    features = read_features(data, *(["vad.scp"] if training else []))
    blocks, seconds = utterance_blocks(features, _BLOCK_SECONDS)
    task = partial(_extractor, extractor, windows, frame_shift, training)
    parts = jobs.map(task, blocks, out, "ivectors", weights=seconds, suffix=".json", keep=True)
    result = DataDir(features.recordings, [], {"vectors.scp": {}, PARENTS: {}})
    for part in parts:
        for fields, parent, location in json.loads(part.read_bytes()):
            result.segments.append(window := Segment(*fields))
            result.tables["vectors.scp"][window.utterance] = location
            result.tables[PARENTS][window.utterance] = parent
    result.write(out)


def _extractor(
    model: Path, settings: WindowSettings, frame_shift: float, training: bool
) -> Callable[[DataDir, Path], None]:
    frame_settings = trained_with(model, "frames", FrameSettings)
    min_posterior = trained_with(model, "ivector", IvectorSettings).min_posterior
    aligner = Aligner(load_part(model / UBM, Gmm), min_posterior)
    extractor = load_part(model / EXTRACTOR, Extractor, mapped=True)

    def offsets(block: DataDir) -> Iterable[list[Span]]:
        if training:
            return (training_windows(v, frame_shift, settings) for v in utterance_voicing(block))
        length, shift = settings.length, settings.shift
        return (sliding_windows(0, segment.duration, length, shift) for segment in block.segments)

    def write(block: DataDir, path: Path) -> None:
        utterances = utterance_frames(block, frame_settings, extractor.centres.shape[1])
        windows: list[Segment] = []
        parents, frames, spans, first = [], [], [], 0
        for segment, own, times in zip(block.segments, utterances, offsets(block), strict=True):
            # Frames past the last window are not worth aligning.
            frames.append(own[: to_frame(times[-1][1], frame_shift) if times else 0])
            windows += _name_windows(segment, times)
            parents += [segment.utterance] * len(times)
            spans += [[first + min(to_frame(t, frame_shift), len(own)) for t in s] for s in times]
            first += len(frames[-1])
        stacked = np.concatenate(frames)
        vectors = extract(extractor, stacked, aligner.align(stacked)[0], np.array(spans))
        ark, names = path.with_suffix(".ark"), (window.utterance for window in windows)
        locations = write_archive(ark, zip(names, vectors, strict=True), final_path(ark))
        rows = list(zip(windows, parents, locations.values(), strict=True))
        path.write_text(json.dumps(rows), "utf-8")

    return write


def _name_windows(segment: Segment, offsets: list[Span]) -> Iterator[Segment]:
    for index, (first, last) in enumerate(offsets):
        start, end = segment.start + first, min(segment.start + last, segment.end)
        yield segment._replace(utterance=f"{segment.utterance}-{index:06d}", start=start, end=end)
