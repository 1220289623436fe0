"""Cut a data directory into blocks for `Jobs.map`, each a small `DataDir` with its weight."""

import math
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from daylong.algorithms.signal import RATE
from daylong.formats.kaldi.datadir import DataDir, Segment
from daylong.runner import group_blocks

BLOCK_SECONDS = 300.0


def utterance_blocks(
    data: DataDir, seconds: float = BLOCK_SECONDS, at_most: float = math.inf
) -> tuple[list[DataDir], list[float]]:
    """Group whole segments, by recording and then by time."""
    segments = (segment for segments in data.by_recording().values() for segment in segments)
    groups, weights = group_blocks(segments, lambda segment: segment.duration, seconds, at_most)
    return [data.subset(group) for group in groups], weights


def recording_blocks(
    data: DataDir, seconds: float = BLOCK_SECONDS
) -> tuple[list[DataDir], list[float]]:
    """Group whole recordings, including those without segments, by their amount of speech."""
    own = data.by_recording()
    groups, weights = group_blocks(own, lambda name: sum(s.duration for s in own[name]), seconds)
    blocks = [data.subset((s for name in names for s in own[name]), names) for names in groups]
    return blocks, weights


def read_segments(data: DataDir, rate: int = RATE) -> Iterator[tuple[Segment, np.ndarray]]:
    """Yield each segment with its samples, opening a recording once for each run of segments."""
    for name, segments in groupby(data.segments, key=lambda segment: segment.recording):
        with data.recordings[name].open(rate) as audio:
            for segment in segments:
                yield segment, audio.read(segment.start, segment.end)
