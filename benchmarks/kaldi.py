"""The paper's system beside real Kaldi: training, audio to RTTM, and clustering a long recording.

Every command of ours is a fresh process. Kaldi's training takes some 25 minutes. With --quick it
is left out, with its accuracy, and Kaldi is timed with a stand-in model of the same size.
"""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.common import DATA, DAYLONG, WORK, Cost, measure, report, score, wav_copies
from benchmarks.peers import kaldi
from daylong.algorithms.ivector.plda import Plda, Whitening
from daylong.command import positive, script_parser
from daylong.formats.annotations import read_rttm
from daylong.formats.kaldi.datadir import DataDir, Recording, new_segment
from daylong.formats.kaldi.scores import CALIBRATION, load_vectors
from daylong.formats.kaldi.scp import read_pairs
from daylong.formats.models.parts import PLDA, load_part
from daylong.runner import write_text
from daylong.turns import union

ALL_SPEECH = ("an4", "commonvoice", "librispeech", "speechocean")


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument("--components", type=positive, default=2048, help="of the timed UBM")
    parser.add_argument("--rank", type=positive, default=128, help="of the timed i-vectors")
    parser.add_argument("--windows", type=positive, default=8000, help="to score and cluster")
    parser.add_argument("--quick", action="store_true", help="do not train Kaldi")
    parser.add_argument("--resume", action="store_true", help="keep the parts that have finished")
    args = parser.parse_args()
    kaldi.require()
    run = WORK / f"kaldi-{args.components}x{args.rank}-{args.windows}{'-quick' * args.quick}"
    if not args.resume:
        shutil.rmtree(run, ignore_errors=True)

    data, homes = training_wavs(run / "speechocean"), homes_speech(run / "homes")
    size, model = (args.components, args.rank), run / "training" / "model"
    ours = part(run / "training", lambda out: train(data, out, *size))
    if args.quick:
        kaldi.stand_in(model, run / "peer")
        figures: dict[str, Any] = {"train_cpu_s": {"ours": sum(ours.values()), "our_stages": ours}}
    else:
        figures = compare("train", kaldi.train(data, run / "peer", *size), ours)
        figures["accuracy_256"] = part(run / "small", small_model_accuracy)
    figures |= part(run / "diarization", lambda out: diarization(run / "peer", model, homes, out))
    figures |= part(run / "clustering", lambda out: clustering(model, homes, args.windows, out))
    if args.quick:
        del figures["accuracy_timed"]["kaldi"]
    report(**figures, quick=args.quick, resumed=args.resume)


def part(out: Path, work: Callable[[Path], dict[str, Any]]) -> dict[str, Any]:
    """Return figures measured from an empty directory. They are kept, for --resume."""
    saved = out / "figures.json"
    if not saved.exists():
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        write_text(saved, json.dumps(work(out)))
    return json.loads(saved.read_bytes())


def compare(name: str, theirs: dict[str, float], ours: dict[str, float]) -> dict[str, Any]:
    seconds = {"kaldi": sum(theirs.values()), "ours": sum(ours.values())}
    return {
        f"{name}_ratio": seconds["kaldi"] / seconds["ours"],
        f"{name}_cpu_s": seconds | {"kaldi_stages": theirs, "our_stages": ours},
    }


def step(name: str, *arguments: object) -> Cost:
    return measure([sys.executable, f"steps/{name}.py", *arguments])


def train(data: Path, out: Path, components: int, rank: int) -> dict[str, float]:
    """Make `out/model` from audio, and return the CPU seconds of each step."""
    config = out / "regime.toml"
    config.write_text(f"ubm.components = {components}\nivector.rank = {rank}\n")
    steps: dict[str, list[object]] = {
        "make_mfcc": [data, out / "mfcc"],
        "train_ubm": [out / "mfcc", out / "ubm"],
        "train_ivector_extractor": [out / "mfcc", out / "ubm", out / "extractor"],
        "extract_ivectors": ["--training", out / "mfcc", out / "extractor", out / "vectors"],
        "train_plda": [out / "vectors", out / "plda"],
        "export_ivector_model": [out / "extractor", out / "plda", out / "model"],
    }
    return {name: step(name, "--config", config, *rest).cpu_s for name, rest in steps.items()}


def diarize(model: Path, out: Path) -> Cost:
    options = ["--model", model, "--speech", DATA / "homes" / "ref.rttm", "--nj", 1, "--out", out]
    return measure([*DAYLONG, "diarize", wav_copies("homes"), *options])


def accuracy(hypothesis: Path) -> dict[str, float]:
    figures = score("homes", hypothesis)
    return {name: figures[name] for name in ("der", "jer", "baseline_der", "baseline_jer")}


def diarization(peer_model: Path, model: Path, homes: Path, out: Path) -> dict[str, Any]:
    theirs = kaldi.diarize(peer_model, homes, out / "kaldi")
    ours = diarize(model, out / "ours")
    rttm = (out / "kaldi" / "rttm.calibrated").rename(out / "kaldi" / "homes.rttm")
    errors = {"kaldi": accuracy(rttm), "ours": accuracy(out / "ours")}
    return compare("diarize", theirs, {"diarize": ours.cpu_s}) | {"accuracy_timed": errors}


def clustering(model: Path, homes: Path, n_windows: int, out: Path) -> dict[str, Any]:
    """Give both sides the same vectors, PLDA and threshold."""
    day = one_long_recording(model, homes, n_windows, out)
    ours = [
        step("score_pairs", out / "vectors", model, out / "scores"),
        step("cluster_ahc", out / "scores", out / "labels"),
    ]
    threshold = json.loads((out / "scores" / CALIBRATION).read_bytes())["calibrated"]
    white = load_part(model / PLDA, Whitening).apply(load_vectors(day, day.segments))
    vectors = dict(zip((window.utterance for window in day.segments), white, strict=True))
    theirs, labels = kaldi.cluster(vectors, load_part(model / PLDA, Plda), threshold, out / "kaldi")
    own = read_pairs(out / "labels" / "labels")
    seconds = [{"score": first.cpu_s, "cluster": last.cpu_s} for first, last in (theirs, ours)]
    peaks = [max(cost.peak_mb for cost in side) for side in (theirs, ours)]
    return compare("cluster", *seconds) | {
        "cluster_peak_mb": {"kaldi": peaks[0], "ours": peaks[1]},
        "cluster_memory_ratio": peaks[0] / peaks[1],
        # All three are equal if both sides divide the windows alike.
        "clusters": {
            "kaldi": len(set(labels.values())),
            "ours": len(set(own.values())),
            "joint": len({(labels[window], own[window]) for window in own}),
        },
    }


def small_model_accuracy(out: Path) -> dict[str, float]:
    """Return the errors of 256 components, trained on all the speech."""
    corpora = [DataDir.read(DATA / "train" / name) for name in ALL_SPEECH]
    recordings = {name: row for corpus in corpora for name, row in corpus.recordings.items()}
    DataDir(recordings, [row for corpus in corpora for row in corpus.segments]).write(out / "data")
    train(out / "data", out, 256, 128)
    diarize(out / "model", out / "homes")
    return accuracy(out / "homes")


def wav_recordings(name: str) -> dict[str, Recording]:
    return {path.stem: Recording(str(path.resolve())) for path in wav_copies(name).glob("*.wav")}


def training_wavs(out: Path) -> Path:
    segments = DataDir.read(DATA / "train" / "speechocean", measure=False).segments
    DataDir(wav_recordings("train/speechocean"), segments).write(out)
    return out


def homes_speech(out: Path) -> Path:
    turns = read_rttm(DATA / "homes" / "ref.rttm")
    speech = [new_segment(name, *span) for name in turns for span in union(turns[name])]
    DataDir(wav_recordings("homes"), speech).write(out)
    return out


def one_long_recording(model: Path, homes: Path, n_windows: int, out: Path) -> DataDir:
    """Write `out/vectors`: closely spaced windows of every clip, as if from one recording."""
    (out / "dense.toml").write_text("windows.shift = 0.05\n")
    step("make_mfcc", homes, out / "mfcc")
    step("extract_ivectors", "--config", out / "dense.toml", out / "mfcc", model, out / "dense")
    locations = list(read_pairs(out / "dense" / "vectors.scp").values())
    windows = [new_segment("day", 0.75 * n, 0.75 * n + 1.5) for n in range(n_windows)]
    if len(locations) < n_windows:
        sys.exit(f"error: the clips give only {len(locations)} windows; lower --windows")
    table = {w.utterance: locations[n * len(locations) // n_windows] for n, w in enumerate(windows)}
    day = DataDir({"day": Recording("day.wav", windows[-1].end)}, windows, {"vectors.scp": table})
    day.write(out / "vectors")
    return day


if __name__ == "__main__":
    main()
