"""Stage 1: augmented copies of a training corpus, with one audio file for each block."""

import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from daylong.algorithms.signal import RATE
from daylong.algorithms.simulation.augmentation import AugmentSettings, augment
from daylong.algorithms.simulation.bank import SoundBank, Voice
from daylong.errors import InputError
from daylong.formats.audio.wav import write_wav
from daylong.formats.kaldi.datadir import DataDir, Recording, Segment
from daylong.formats.kaldi.splitting import read_segments, utterance_blocks
from daylong.formats.kaldi.training_sounds import load_sounds
from daylong.runner import Jobs, stage

_BABBLERS = 100
_MILLISECOND = RATE // 1000  # Segments are written to this precision.


@stage(1, data=0, noises=0, rooms=0)
def augment_data(
    data: Path,
    noises: Sequence[Path],
    rooms: Sequence[Path],
    out: Path,
    settings: AugmentSettings,
    jobs: Jobs,
) -> None:
    """Write a data directory of the copies alone. Without `noises` or `rooms`, simulate them."""
    blocks, weights = utterance_blocks(DataDir.read(data))
    if not blocks:
        raise InputError("holds no utterance to augment; check the corpus", data)
    task = partial(_augmenter, data, noises, rooms, settings)
    copies = DataDir()
    for part in jobs.map(task, blocks, out, "copies", weights=weights, suffix=".json", keep=True):
        segments = [Segment(*row) for row in json.loads(part.read_bytes())]
        audio = str(part.with_suffix(".wav").resolve())
        copies.recordings[segments[0].recording] = Recording(audio, segments[-1].end)
        copies.segments += segments
    copies.write(out)


def _augmenter(
    data: Path, noises: Sequence[Path], rooms: Sequence[Path], settings: AugmentSettings
) -> Callable[[DataDir, Path], None]:
    babblers = [Voice("babble", sound) for sound in load_sounds([data], _BABBLERS)]
    bank = SoundBank(babblers, load_sounds(noises), load_sounds(rooms))

    def write(block: DataDir, path: Path) -> None:
        recording, segments = f"aug-{block.segments[0].utterance}", []

        def copies() -> Iterator[np.ndarray]:
            end = 0
            for segment, samples in read_segments(block):
                rng = np.random.default_rng(zlib.crc32(segment.utterance.encode()))
                for number, speed in enumerate(settings.speeds, 1):
                    copy = augment(rng, samples, speed, bank, settings)
                    copy = np.pad(copy, (0, _MILLISECOND - len(copy) % _MILLISECOND))
                    prefix = "" if speed == 1 else f"sp{speed:g}-"
                    name = f"{prefix}{segment.utterance}-aug{number}"
                    speaker = prefix + segment.speaker
                    start, end = end, end + len(copy)
                    segments.append(Segment(name, recording, start / RATE, end / RATE, speaker))
                    yield copy

        with path.with_suffix(".wav").open("wb") as stream:
            write_wav(stream, copies(), RATE)
        path.write_text(json.dumps(segments))

    return write
