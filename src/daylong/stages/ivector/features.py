"""Stage 3: MFCCs and energy-based voice activity for every segment."""

import json
import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise, tee
from pathlib import Path

import numpy as np

from daylong.algorithms.signal.features import MfccSettings, log_energy, mfcc_of_each
from daylong.algorithms.signal.vad import VadSettings, energy_vad
from daylong.errors import InputError
from daylong.formats.kaldi.archive import write_archive
from daylong.formats.kaldi.datadir import DataDir, Segment
from daylong.formats.kaldi.splitting import read_segments, utterance_blocks
from daylong.runner import Jobs, final_path, stage

_LONGEST_UTTERANCE = 600.0  # seconds; later stages hold one utterance's frames at a time
_MAX_OVERSHOOT = 0.5  # seconds past the end of the audio that are rounding, as in Kaldi
_TABLES = ("feats.scp", "vad.scp", "utt2num_frames")


@stage(3, data=2)
def make_mfcc(data: Path, out: Path, mfcc: MfccSettings, vad: VadSettings, jobs: Jobs) -> None:
    """Copy the data directory, with feats.scp and vad.scp. Very long segments are divided."""
    source = DataDir.read(data)
    segments = [part for segment in source.segments for part in _divide(segment, source, data)]
    result = DataDir(source.recordings, segments)
    blocks, seconds = utterance_blocks(result)
    task = partial(_analyser, mfcc, vad)
    parts = jobs.map(task, blocks, out, "mfcc", weights=seconds, suffix=".json", keep=True)
    result.tables = {name: {} for name in _TABLES}
    for part in parts:
        for name, rows in json.loads(part.read_bytes()).items():
            result.tables[name] |= rows
    result.write(out)


def _divide(segment: Segment, data: DataDir, directory: Path) -> list[Segment]:
    duration = data.recordings[segment.recording].duration
    if segment.start >= duration or segment.end > duration + _MAX_OVERSHOOT:
        raise InputError(
            f"{segment.utterance} ends at {segment.end:g} s, but {segment.recording} lasts"
            f" {duration:g} s; correct the segment, or check that the audio is whole",
            directory / "segments",
        )
    end = min(segment.end, math.ceil(duration * 1000) / 1000)
    if end - segment.start <= _LONGEST_UTTERANCE:
        return [segment._replace(end=end)]
    count = math.ceil((end - segment.start) / _LONGEST_UTTERANCE)
    edges = np.linspace(segment.start, end, count + 1).round(3).tolist()
    return [
        segment._replace(utterance=f"{segment.utterance}-{index:04d}", start=first, end=last)
        for index, (first, last) in enumerate(pairwise(edges))
    ]


def _analyser(settings: MfccSettings, vad: VadSettings) -> Callable[[DataDir, Path], None]:
    def analyse(block: DataDir, path: Path) -> None:
        names = [segment.utterance for segment in block.segments]
        audio = read_segments(block, settings.sample_frequency)
        signals, again = tee(_at_least_one_frame(samples, settings) for _, samples in audio)
        features, voicing = {}, {}
        for name, cepstra, samples in zip(
            names, mfcc_of_each(signals, settings), again, strict=True
        ):
            features[name] = cepstra
            energies = cepstra[:, 0] if settings.use_energy else log_energy(samples, settings)
            voicing[name] = energy_vad(energies, vad)
        feats_ark, vad_ark = path.with_suffix(".ark"), path.with_suffix(".vad")
        tables = (
            write_archive(feats_ark, features.items(), final_path(feats_ark)),
            write_archive(vad_ark, voicing.items(), final_path(vad_ark)),
            {utterance: str(len(voiced)) for utterance, voiced in voicing.items()},
        )
        path.write_text(json.dumps(dict(zip(_TABLES, tables, strict=True))), "utf-8")

    return analyse


def _at_least_one_frame(samples: np.ndarray, settings: MfccSettings) -> np.ndarray:
    """Repeat the samples of a segment so short that Kaldi would drop it."""
    needed = settings.length_samples if settings.snip_edges else settings.shift_samples
    return samples if len(samples) >= needed else np.resize(samples, needed)
