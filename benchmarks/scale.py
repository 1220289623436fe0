"""How costs grow with many short recordings and with a million utterances; two jobs against one.

The audio is the demo's synthetic speech, so only costs are reported. `growth` is the CPU time at
full size over that at a tenth of it. Only `jobs` is timed by the clock: run it on an idle machine.
"""

import argparse
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from benchmarks.common import DAYLONG, WORK, Cost, measure, report
from daylong.algorithms.signal import RATE
from daylong.formats.kaldi.datadir import DataDir, Recording, Segment

HERE = (WORK / "scale").resolve()
DEMO_MODEL = HERE / "exp" / "demo" / "model"
CLIP_SECONDS = 2
UTTERANCE_SECONDS, UTTERANCES_A_RECORDING = 0.05, 100
JOBS_HOURS = 2


def demo_speech() -> np.ndarray:
    """Train the demo's model, and return its test clips end to end."""
    places = ["--data", HERE / "data", "--exp", HERE / "exp"]
    if not DEMO_MODEL.exists():
        measure(["./run.sh", "--install", "false", "--nj", 1, "--stop-stage", 7, *places])
    clips = DataDir.read(HERE / "data" / "demo_test").recordings.values()
    return np.concatenate([soundfile.read(clip.audio, dtype="int16")[0] for clip in clips])


def fresh(name: str) -> Path:
    shutil.rmtree(HERE / name, ignore_errors=True)
    (HERE / name).mkdir()
    return HERE / name


def diarize(audio: Path, model: str, nj: int) -> Cost:
    options: list[object] = ["--model", model]
    if model == "demo":
        (HERE / "energy.toml").write_text('speech = { reference = false, detector = "energy" }\n')
        options = ["--model", DEMO_MODEL, "--config", HERE / "energy.toml"]
    return measure([*DAYLONG, "diarize", audio, *options, "--nj", nj, "--out", fresh("out")])


def short_recordings(speech: np.ndarray, count: int, model: str) -> Cost:
    folder, length = fresh("clips"), CLIP_SECONDS * RATE
    starts = np.random.default_rng(0).integers(len(speech) - length, size=count)
    for number, start in enumerate(starts):
        soundfile.write(folder / f"{number:06d}.wav", speech[start : start + length], RATE)
    return diarize(folder, model, nj=1)


def write_utterances(speech: np.ndarray, count: int) -> Path:
    """Utterances are a few frames long, so that what is timed is the handling of each."""
    data, audio = fresh("utterances"), HERE / "short.wav"
    seconds = UTTERANCE_SECONDS * UTTERANCES_A_RECORDING
    soundfile.write(audio, speech[: round(seconds * RATE)], RATE)
    segments = []
    for number in range(count):
        name = f"r{number // UTTERANCES_A_RECORDING:06d}"
        start = number % UTTERANCES_A_RECORDING * UTTERANCE_SECONDS
        segments.append(
            Segment(f"{name}-{number:07d}", name, start, start + UTTERANCE_SECONDS, name)
        )
    DataDir({s.recording: Recording(str(audio), seconds) for s in segments}, segments).write(data)
    return data


def tables(speech: np.ndarray, count: int) -> dict[str, Cost]:
    data, regime = write_utterances(speech, count), HERE / "many.toml"
    regime.write_text(f"corpora.many.data = '{data}'\n")
    commands: dict[str, list[object]] = {
        "validate": ["utils/validate_data_dir.py", data],
        "subset": ["utils/subset_data_dir.py", "--count", count // 2, data, fresh("out")],
        "prepare": ["steps/prepare_data.py", "--config", regime, "many", fresh("prepared")],
    }
    return {name: measure([sys.executable, *command]) for name, command in commands.items()}


def features(speech: np.ndarray, count: int) -> Cost:
    data = write_utterances(speech, count)
    return measure([sys.executable, "steps/make_mfcc.py", data, fresh("features")])


def two_jobs(speech: np.ndarray, model: str) -> dict[str, float]:
    """Diarize one long file; the better of two runs counts for each number of jobs."""
    audio = fresh("long") / "long.wav"
    soundfile.write(audio, np.resize(speech, JOBS_HOURS * 3600 * RATE), RATE)
    runs = [diarize(audio, model, nj).wall_s for nj in (1, 2, 1, 2)]
    one, two = min(runs[::2]), min(runs[1::2])
    return {"one_job_s": one, "two_jobs_s": two, "two_job_speedup": one / two}


def growth(tenth: Cost, full: Cost) -> dict[str, float]:
    return {"cpu_s": full.cpu_s, "peak_mb": full.peak_mb, "growth": full.cpu_s / tenth.cpu_s}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["recordings", "tables", "features", "jobs"])
    parser.add_argument("--model", default="packaged", help="packaged, demo or a directory")
    parser.add_argument("--recordings", type=int, default=10_000)
    parser.add_argument("--utterances", type=int, default=1_000_000)
    args = parser.parse_args()
    speech = demo_speech()
    figures: dict[str, Any] = dict(vars(args))
    if args.only in (None, "recordings"):
        counts = args.recordings // 10, args.recordings
        costs = (short_recordings(speech, count, args.model) for count in counts)
        figures["diarize"] = growth(*costs)
    counts = args.utterances // 10, args.utterances
    if args.only in (None, "tables"):
        tenth, full = (tables(speech, count) for count in counts)
        figures |= {name: growth(tenth[name], full[name]) for name in full}
    if args.only in (None, "features"):
        figures["features"] = growth(*(features(speech, count) for count in counts))
        figures["features"]["files"] = sum(p.is_file() for p in (HERE / "features").rglob("*"))
    if args.only in (None, "jobs"):
        figures |= two_jobs(speech, args.model)
    report(**figures)


if __name__ == "__main__":
    main()
