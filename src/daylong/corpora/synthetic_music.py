"""Random tunes, played by FluidSynth with a General MIDI sound font, for training the networks."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from daylong.algorithms.simulation.composing import compose
from daylong.config import Corpus
from daylong.corpora.contents import Contents, save_audio
from daylong.errors import InputError
from daylong.formats.kaldi.datadir import Recording, new_segment

_SECONDS, _GAP = 10.0, 0.5  # of a tune, and after it
_NAME = "synthetic_music"
_VOLUME, _ALL_SOUND_OFF = 7, 120  # MIDI controllers


@dataclass(frozen=True)
class Options:
    tunes: int = 600  # of ten seconds each
    seed: int = 0

    def __post_init__(self) -> None:
        if self.tunes < 1:
            raise ValueError("tunes must be at least 1")


def prepare(corpus: Corpus, out: Path, options: Options) -> Contents:
    """The corpus's `source` is the sound font."""
    if not shutil.which("fluidsynth"):
        raise InputError("synthetic music needs the program fluidsynth; install it")
    if corpus.source is None or not corpus.source.is_file():
        raise InputError("synthetic music needs a sound font; name an .sf2 file as `source`")
    starts = [number * (_SECONDS + _GAP) for number in range(options.tunes)]
    with tempfile.TemporaryDirectory() as folder:
        score, played = Path(folder, "tunes.mid"), Path(folder, "tunes.wav")
        _write_score(score, starts, np.random.default_rng(abs(options.seed)))
        dry = ("--reverb=no", "--chorus=no", "--sample-rate=32000")
        command = ["fluidsynth", "-niq", *dry, "-F", played, corpus.source.resolve(), score]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        with Recording(str(played)).open() as audio:
            path = save_audio(out, _NAME, (audio.read(at, at + _SECONDS + _GAP) for at in starts))
    contents = Contents()
    contents.add_recording(_NAME, path)
    contents.data.segments += (new_segment(_NAME, start, start + _SECONDS) for start in starts)
    return contents


def _write_score(path: Path, starts: list[float], rng: np.random.Generator) -> None:
    from mido import Message, MidiFile

    events = []
    for start in starts:
        for channel, program, volume, notes in compose(rng, _SECONDS):
            own = [
                (0.0, "program_change", {"program": program}),
                (0.0, "control_change", {"control": _VOLUME, "value": volume}),
                (_SECONDS + _GAP - 0.01, "control_change", {"control": _ALL_SOUND_OFF}),
            ]
            for first, last, key, velocity in notes:
                own.append((first, "note_on", {"note": key, "velocity": velocity}))
                own.append((last, "note_off", {"note": key}))
            events += [(start + at, kind, channel, values) for at, kind, values in own]
    score, now = MidiFile(ticks_per_beat=500), 0  # At the default tempo, a tick is a millisecond.
    track = score.add_track()
    for seconds, kind, channel, values in sorted(events, key=lambda event: event[0]):
        tick = round(1000 * seconds)
        track.append(Message(kind, channel=channel, time=tick - now, **values))
        now = tick
    score.save(path)
