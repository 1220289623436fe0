"""The tutorial's made-up lab: synthetic recordings, their table, and two rounds of annotation."""

import datetime as dt
from itertools import islice
from pathlib import Path

import numpy as np

from daylong.algorithms.signal import RATE
from daylong.algorithms.simulation.synthesis import converse, random_voice
from daylong.errors import InputError
from daylong.formats.annotations import Annotation, write_annotations
from daylong.formats.audio.wav import write_wav
from daylong.formats.tables import write_csv
from daylong.runner import atomic
from daylong.turns import Span, Turn, VoiceType, crop

_FAMILIES = 8
_HOUSEHOLD = {
    "CHI": VoiceType.KEY_CHILD,
    "MOT": VoiceType.WOMAN,
    "FAT": VoiceType.MAN,
    "SIS": VoiceType.OTHER_CHILD,
}
_CLIP_SECONDS, _CLIPS = 15, 10  # that a recording lasts
_ROUNDS = {"annotated": 4, "validation": 3}  # clips of each recording
_DATE = dt.date(2026, 3, 2)


def make_example(out: Path) -> None:
    if out.exists() and any(out.iterdir()):
        raise InputError("is not empty; choose a new folder", out)
    rng, rows = np.random.default_rng(0), []
    for number in range(1, _FAMILIES + 1):
        child, siblings = f"child{number}", number % 2
        audio = out / "recordings" / f"{child}.wav"
        _annotate(rng, _record(rng, siblings, audio), audio, out)
        born = _DATE - dt.timedelta(days=300 + 70 * number)
        rows.append([audio.relative_to(out).as_posix(), child, _DATE, "9:00", born, siblings])
    columns = ["recording", "child", "date", "start_time", "birth_date", "siblings"]
    write_csv(out / "lab.csv", columns, rows)
    last_clip = (_CLIPS - 1) * _CLIP_SECONDS, _CLIPS * _CLIP_SECONDS
    write_csv(out / "naps.csv", ["recording", "start", "end"], [["child1", *last_clip]])


def _record(rng: np.random.Generator, siblings: int, audio: Path) -> list[Turn]:
    household = list(_HOUSEHOLD.items())[: 3 + siblings]
    voices = {name: random_voice(rng, voice_type) for name, voice_type in household}
    samples, turns = converse(
        rng, voices, _CLIPS * _CLIP_SECONDS, pause_seconds=rng.uniform(0.5, 1)
    )
    with atomic(audio, "wb") as stream:
        write_wav(stream, [samples], RATE)
    return turns


def _annotate(rng: np.random.Generator, turns: list[Turn], audio: Path, out: Path) -> None:
    """Write each round's random clips, as `daylong sample` and an annotator would leave them."""
    starts = iter((_CLIP_SECONDS * rng.permutation(_CLIPS - 1)).tolist())  # The last may be a nap.
    for folder, count in _ROUNDS.items():
        clips: list[Span] = sorted(
            (start, start + _CLIP_SECONDS) for start in islice(starts, count)
        )
        annotation = Annotation(
            crop(turns, clips), clips, sampling=dict.fromkeys(clips, "random"), audio=audio
        )
        write_annotations(out / folder / f"{audio.stem}.eaf", {audio.stem: annotation})
