"""Simulated validation sets, made from the speakers that conf/home.toml keeps out of training.

Their rooms are new, but their recorded noises are those of training.
"""

import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.common import DATA, WORK
from daylong.algorithms.signal import RATE
from daylong.algorithms.simulation import acoustics, scenes
from daylong.algorithms.simulation.bank import SoundBank, is_held_out
from daylong.algorithms.simulation.noises import surroundings
from daylong.algorithms.simulation.scenes import Person, Style
from daylong.formats.kaldi.training_sounds import Sources, load_voices
from daylong.turns import Turn, VoiceType

HELD_OUT = 0.08
CHILD, WOMAN, MAN = VoiceType.OTHER_CHILD, VoiceType.WOMAN, VoiceType.MAN
SHORTEST_VOICE = 15 * RATE  # Briefer speakers would repeat themselves within a clip.

Scene = tuple[np.ndarray, list[Turn]]


@cache
def held_out_bank() -> SoundBank:
    speech = [
        DATA / "train" / name for name in ("speechocean", "librispeech", "an4", "commonvoice")
    ]
    with tempfile.TemporaryFile() as store:
        sources = Sources(speech, [DATA / "train" / "cries"])
        voices = load_voices(sources, store, lambda name: is_held_out(name, HELD_OUT))
    noises = [
        soundfile.read(file, dtype="float32")[0]
        for file in sorted(DATA.glob("noise/*/*"))
        if file.parent.name not in ("baby_cry", "person_sneeze")
    ]
    rng = np.random.default_rng(1)
    bank = SoundBank([v for v in voices if v.is_infant or len(v.samples) > SHORTEST_VOICE], noises)
    bank.room_tails = np.array([acoustics.room_tail(rng) for _ in range(200)])
    return bank


def scene(
    rng: np.random.Generator, people: list[Person], style: Style, seconds: float, noise_db: float
) -> Scene:
    voices, turns = scenes.perform(rng, held_out_bank(), people, style, seconds)
    noise = surroundings(rng, held_out_bank(), seconds)
    return 0.04 * (voices + noise * 10 ** (noise_db / 20)), turns


def family(rng: np.random.Generator, others: int) -> list[Person]:
    types = [VoiceType.KEY_CHILD, WOMAN, CHILD, MAN, WOMAN, CHILD, WOMAN, MAN][: others + 1]
    return scenes.cast(rng, held_out_bank(), types)


def home(rng: np.random.Generator, number: int) -> Iterator[Scene]:
    """Short turns in noise, by one to six members of a family."""
    members = family(rng, 7)
    present = [members[i] for i in rng.permutation(6)[: 1 + number % 6]]
    yield scene(rng, present, Style(1.0, rng.uniform(0.5, 2), 0.25), 90, rng.uniform(-35, -20))


def meeting(rng: np.random.Generator, number: int) -> Iterator[Scene]:
    """Long turns by one to nine adults, in quiet and in noise by turns."""
    count = 1 + number % 9
    people = scenes.cast(
        rng, held_out_bank(), [(WOMAN, MAN)[i] for i in rng.integers(2, size=count)]
    )
    yield scene(rng, people, Style(4.0, 0.3, 0.15), 30 + 20 * count, -50 if number % 2 else -26)


def day(rng: np.random.Generator, hours: float) -> Iterator[Scene]:
    """A family of eight whose members move about, with two naps and two hours of noise alone."""
    members = family(rng, 7)
    n_scenes = round(hours * 12)
    for number in range(n_scenes):
        hour = 16 * number / n_scenes
        napping, noisy = 3 <= hour < 4.5 or 9 <= hour < 10, 12 <= hour < 14
        present = [members[0], *(person for person in members[1:] if rng.random() < 0.45)]
        noise_db = -45 if napping else -16 if noisy else rng.uniform(-35, -22)
        yield scene(rng, [] if napping or noisy else present, Style(1.0, 0.65, 0.25), 300, noise_db)


SETS: dict[str, tuple[Callable[..., Iterator[Scene]], list[float]]] = {
    "short_turns": (home, list(range(18))),
    "long_turns": (meeting, list(range(18))),
    "day": (day, [16]),
}


def simulated_set(name: str) -> Path:
    """Return a folder with audio/, ref.rttm and ref.uem, making it on first use."""
    folder, (make, cases) = WORK / "simulated" / name, SETS[name]
    if (folder / "ref.uem").exists():
        return folder
    (folder / "audio").mkdir(parents=True, exist_ok=True)
    rttm, uem = [], []
    for number, case in enumerate(cases):
        recording, offset = f"{name}{number:02d}", 0.0
        with soundfile.SoundFile(folder / f"audio/{recording}.wav", "w", RATE, 1) as file:
            for audio, turns in make(np.random.default_rng([number, 7]), case):
                file.write(audio.clip(-1, 1))
                rttm += [
                    f"SPEAKER {recording} 1 {offset + turn.start:.3f} {turn.duration:.3f}"
                    f" <NA> <NA> {turn.speaker} <NA> <NA>\n"
                    for turn in turns
                ]
                offset += len(audio) / RATE
        uem.append(f"{recording} 1 0 {offset}\n")
    (folder / "ref.rttm").write_text("".join(rttm))
    (folder / "ref.uem").write_text("".join(uem))
    return folder
