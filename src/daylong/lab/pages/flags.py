"""What makes a recording worth a look, judged from its turns and a few seconds of its audio."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from daylong.algorithms.signal.quality import sound_signs
from daylong.formats.audio.reader import AudioReader
from daylong.lab.days import Labelled
from daylong.lab.exchanges import Timeline
from daylong.turns import VoiceType

_LEAST_SPEECH = 0.01  # of the analysed time
_LEAST_KEY_CHILD = 0.01  # of the speech
_MOST_SPEAKERS = 12
_EXCERPTS, _EXCERPT_SECONDS = 64, 0.5
_MOST_CLIPPED = 0.001  # of the samples
_DEEPEST_DROP = 25  # decibels; full-band speech drops by 0 to 15


class Flag(NamedTuple):
    word: str
    reason: str


def turn_flags(recording: Labelled) -> Iterator[Flag]:
    name, turns = recording.name, Timeline.of(recording.turns)
    seconds = np.bincount(turns.voice, turns.end - turns.start, len(turns.voices))
    types = [voice_type for _, voice_type in turns.voices]
    analysed = sum(end - start for start, end in recording.covered)
    speech = seconds.sum()
    if not analysed and recording.measured:
        yield Flag("not analysed", f"all of {name} is excluded or left out")
    elif speech <= _LEAST_SPEECH * analysed:
        yield Flag("silent", f"{name} has speech in {speech / max(analysed, 1):.1%} of its time")
    elif any(types):
        share = seconds[[kind is VoiceType.KEY_CHILD for kind in types]].sum() / speech
        if share < _LEAST_KEY_CHILD:
            yield Flag("no key child", f"the key child has {share:.1%} of the speech in {name}")
    if (speakers := len({speaker for speaker, _ in turns.voices})) > _MOST_SPEAKERS:
        yield Flag("many speakers", f"{name} has {speakers} speakers")


def sound_flags(name: str, signs: Mapping[str, float]) -> Iterator[Flag]:
    if (share := signs.get("clipped_share", 0)) > _MOST_CLIPPED:
        yield Flag("clipped", f"{share:.1%} of the samples checked in {name} are clipped")
    if signs.get("drop_at_4khz_db", 0) > _DEEPEST_DROP:
        yield Flag("narrow-band", f"{name} has little or no sound above 4 kHz")


def probe(recording: Labelled, audio: Path) -> dict[str, float]:
    """Return the signs of faults in excerpts of the turns, which never lie in excluded time.

    `audio` must allow random access. It is read at its own rate, as resampling hides clipping.
    """
    with audio.open("rb") as stream:
        rate = soundfile.info(stream).samplerate
    spans = recording.turns or recording.covered
    with AudioReader(audio, rate) as reader:
        excerpts = [
            reader.read(span[0], min(span[1], span[0] + _EXCERPT_SECONDS))
            for span in spans[:: len(spans) // _EXCERPTS + 1]
        ]
    return sound_signs(excerpts, rate)
