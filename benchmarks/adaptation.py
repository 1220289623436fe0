"""What `daylong adapt` gains, always on people whom it did not learn from.

`voices`: that set's score, in four folds, each diarized by a model that learnt from the others.
`recorders`: `homes` through recorders unlike any in training. Half of the families teach, the
others are diarized, and then the halves change places.
`poor_annotations`: likewise, with ten minutes of annotation, or with a tenth of the labels wrong.
`cost`: one hour of annotation, through the command.
`days`: likewise twenty hours, of `homes` repeated, with voice types alone, in VTC's format.
"""

import re
import shutil
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from scipy.signal import butter, iirpeak, lfilter, sawtooth, sosfilt

from benchmarks.common import DATA, DAYLONG, WORK, measure, report, wav_copies
from benchmarks.voices import Turns, clip_groups, groups
from daylong.algorithms.scoring import one_speaker, pool, score_clips, voice_type_f_scores
from daylong.algorithms.signal import RATE
from daylong.api import Hints, adapt, diarize_files
from daylong.command import script_parser
from daylong.formats.annotations import (
    Annotation,
    Annotations,
    read_annotations,
    read_rttm,
    read_uem,
    write_annotations,
    write_rttm,
    write_uem,
)
from daylong.formats.kaldi.homes import read_families
from daylong.formats.tables import write_csv
from daylong.turns import Turn, VoiceType, shift

HERE = WORK / "adaptation"
TEN_MINUTES, ONE_HOUR = 7, 40  # clips of `homes`
DAY_SECONDS = 2.5 * 3600  # for each of its eight families


def in_a_case(samples: np.ndarray) -> np.ndarray:
    """Four sharp resonances, and a phone's buzz 12 dB below the sound."""
    resonances = {700: 1, 1900: 2.5, 3300: 3, 5200: 2}
    peaks = (gain * lfilter(*iirpeak(hz, 9, RATE), samples) for hz, gain in resonances.items())
    ringing, phase = sum(peaks, 0.05 * samples), 2 * np.pi * np.arange(len(samples)) / RATE
    return ringing + 0.25 * ringing.std() * sawtooth(217 * phase) * (1 + np.sin(0.7 * phase) / 2)


def aliased(samples: np.ndarray) -> np.ndarray:
    """An echo of 2.5 ms, then every third sample held, with no filter."""
    return np.repeat((samples + 0.7 * np.roll(samples, 40))[::3], 3)[: len(samples)]


def overdriven(samples: np.ndarray) -> np.ndarray:
    """Only 500 to 3,000 Hz, through a saturating amplifier that hisses and whines."""
    band = sosfilt(butter(3, (500, 3000), "bandpass", fs=RATE, output="sos"), samples)
    hiss = np.random.default_rng(len(band)).normal(size=len(band))
    whine = np.sin(2 * np.pi * 1000 * np.arange(len(band)) / RATE)
    return np.tanh(band / band.std() / 1.5) + 0.03 * hiss + 0.04 * whine


RECORDERS = {"in a case": in_a_case, "aliased": aliased, "overdriven": overdriven}


def main() -> None:
    parser = script_parser(__doc__)
    parts = {part.__name__: part for part in (voices, recorders, poor_annotations, cost, days)}
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    shutil.rmtree(HERE, ignore_errors=True)
    report(**{part: parts[part]() for part in args.parts})


def voices() -> dict[str, Any]:
    audio, truth = wav_copies("voices"), read_rttm(DATA / "voices/ref.rttm")
    # Clips of one number hold the same mother, or the same song. Odd singers are men.
    numbers = {name: int(re.findall(r"\d+", name)[0]) for name in clip_groups()}
    people = {n: "pair" if n.startswith("pair") else f"number{k}" for n, k in numbers.items()}
    folds = {n: 3 if people[n] == "pair" else k % 3 for n, k in numbers.items()}
    found: Turns = {}
    for fold in range(4):
        taught = {name: truth.get(name, []) for name in folds if folds[name] != fold}
        model = learn(f"voices{fold}", "voices", audio, taught, people)
        found |= diarize(audio, folds.keys() - taught.keys(), model)
    before, after = groups(lambda _: diarize(audio, folds)), groups(lambda _: found)
    removed = 100 * (after["mean"] - before["mean"]) / (100 - before["mean"])
    return {"before": before, "after": after, "errors_removed_percent": removed}


def recorders() -> dict[str, Any]:
    plain = unadapted(wav_copies("homes"))
    figures = {"plain": plain, "one_speaker": errors(one_speaker(homes()))}
    for title, recorder in RECORDERS.items():
        audio = through(recorder)
        before, after = unadapted(audio), in_halves(title, audio)
        won = {key: 100 * (after[key] - before[key]) / (plain[key] - before[key]) for key in plain}
        figures[title] = {"before": before, "after": after, "won_back_percent": won}
    return figures


def poor_annotations() -> dict[str, Any]:
    audio = wav_copies("homes")
    return {
        "before": unadapted(audio),
        "ten_minutes": in_halves("ten minutes", audio, partial(some_clips, TEN_MINUTES)),
        "tenth_wrong": in_halves("tenth wrong", audio, mislabelled),
    }


def cost() -> dict[str, float]:
    audio, clips = wav_copies("homes"), some_clips(ONE_HOUR, homes())
    notes = write_notes("hour", "homes", clips, read_families(DATA / "homes"))
    options = ["--annotations", notes / "ref.rttm", "--uem", notes / "ref.uem"]
    options += ["--recordings", notes / "table.csv", "--out", notes / "model", "--nj", 1]
    return measure([*DAYLONG, "adapt", *files(audio, clips), *options])._asdict()


def days() -> dict[str, float]:
    (folder := HERE / "days/audio").mkdir(parents=True)
    families, rng, truth = read_families(DATA / "homes"), np.random.default_rng(0), Annotations()
    for family in sorted(set(families.values())):
        clips, turns = [name for name in families if families[name] == family], list[Turn]()
        with soundfile.SoundFile(folder / f"{family}.wav", "w", RATE, 1) as day:
            while day.frames < DAY_SECONDS * RATE:
                name = str(rng.choice(clips))
                turns += shift(homes().get(name, []), day.frames / RATE)
                samples = soundfile.read(wav_copies("homes") / f"{name}.wav")[0]
                day.write(rng.uniform(0.7, 1) * samples)
        truth[family] = Annotation(turns)
    write_annotations(HERE / "days/vtc", truth, "vtc")
    options = ["--annotations", HERE / "days/vtc", "--out", HERE / "days/model", "--nj", 1]
    cost = measure([*DAYLONG, "adapt", folder, *options])
    shutil.rmtree(folder)
    return cost._asdict()


@cache
def homes() -> Turns:
    return read_rttm(DATA / "homes/ref.rttm")


def through(recorder: Callable[[np.ndarray], np.ndarray]) -> Path:
    (folder := HERE / "audio" / recorder.__name__).mkdir(parents=True)
    for file in wav_copies("homes").iterdir():
        samples = recorder(soundfile.read(file)[0])
        soundfile.write(folder / file.name, 0.8 * samples / np.abs(samples).max(), RATE)
    return folder


@cache
def unadapted(audio: Path) -> dict[str, float]:
    return errors(diarize(audio, homes()))


def in_halves(title: str, audio: Path, spoil: Callable[[Turns], Turns] = dict) -> dict[str, float]:
    families = read_families(DATA / "homes")
    found: Turns = {}
    for half in range(2):
        teachers = sorted(set(families.values()))[half::2]
        taught = {name: turns for name, turns in homes().items() if families[name] in teachers}
        model = learn(f"{title} {half}", "homes", audio, spoil(taught), families)
        found |= diarize(audio, homes().keys() - taught.keys(), model)
    return errors(found)


def some_clips(count: int, truth: Turns) -> Turns:
    """Take each family's first clip, then each one's second, and so on."""
    return {name: truth[name] for name in sorted(truth, key=lambda name: name[-1])[:count]}


def mislabelled(truth: Turns) -> Turns:
    """Give every tenth turn, at random, to somebody of another voice type."""
    rng, wrong = np.random.default_rng(0), {name: list(turns) for name, turns in truth.items()}
    for turns in wrong.values():
        for index in np.flatnonzero(rng.random(len(turns)) < 0.1):
            kind = [kind for kind in VoiceType if kind != turns[index].voice_type][rng.integers(3)]
            speaker = next((turn.speaker for turn in turns if turn.voice_type is kind), kind.value)
            turns[index] = turns[index]._replace(speaker=speaker, voice_type=kind)
    return wrong


def write_notes(title: str, test_set: str, truth: Turns, families: dict[str, str]) -> Path:
    (notes := HERE / title).mkdir(parents=True)
    whole = read_uem(DATA / test_set / "ref.uem")
    write_rttm(notes / "ref.rttm", truth)
    write_uem(notes / "ref.uem", {name: whole[name] for name in truth})
    write_csv(notes / "table.csv", ["recording", "family"], [(n, families[n]) for n in truth])
    return notes


def learn(title: str, test_set: str, audio: Path, truth: Turns, families: dict[str, str]) -> Path:
    notes = write_notes(title, test_set, truth, families)
    hints = Hints(recordings=notes / "table.csv")
    reference, uem, model = (notes / name for name in ("ref.rttm", "ref.uem", "model"))
    adapt(files(audio, truth), reference, model, hints, uem=uem)
    return model


def diarize(audio: Path, names: Iterable[str], model: Path | None = None) -> Turns:
    out = (model.parent if model else HERE / "unadapted" / audio.name) / "turns"
    diarize_files(files(audio, names), out, model=model)
    return {name: annotation.turns for name, annotation in read_annotations(out).items()}


def files(audio: Path, names: Iterable[str]) -> list[Path]:
    return [audio / f"{name}.wav" for name in sorted(names)]


def errors(found: Turns) -> dict[str, float]:
    total, scores = pool(score_clips(homes(), found).values()), voice_type_f_scores(homes(), found)
    return {"der": total.der, "jer": total.jer, "f": float(np.mean(list(scores.values())))}


if __name__ == "__main__":
    main()
