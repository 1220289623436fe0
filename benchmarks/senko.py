"""Raw audio to RTTM beside Senko: CPU seconds, memory and error on the same WAV files.

`speed_ratio` counts our start-up and leaves out Senko's, which is minutes of compiling.
Senko is installed on first use, with micromamba and a C++ compiler.
"""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from benchmarks.common import DAYLONG, WORK, conda_forge, measure, report, score, wav_copies
from daylong.command import script_parser

SENKO = "senko==0.2.2"
REQUIREMENTS = ("torch==2.13.0", SENKO)


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument(
        "--sets", nargs="+", default=["homes", "people", "conversations"], metavar="NAME"
    )
    parser.epilog = "Other options, such as --config, go to daylong diarize."
    args, options = parser.parse_known_args()
    python = install_senko()
    figures = {name: compare(name, python, options) for name in args.sets}
    report(speed_ratio=figures[args.sets[0]]["speed_ratio"], **figures)


def install_senko() -> Path:
    folder = (WORK / "senko-venv").resolve()
    python = folder / "bin" / "python"
    if not (folder / "installed").exists():
        conda_forge(folder, "python=3.13", "pip")  # Senko takes no newer Python.
        # Senko's wheel needs AVX-512, so it is compiled for this processor.
        install = [python, "-m", "pip", "install", "--quiet", "--no-binary", "senko"]
        for requirement in REQUIREMENTS:
            subprocess.run([*install, requirement], check=True)
        (folder / "installed").touch()
    return python


def compare(name: str, python: Path, options: list[str]) -> dict[str, Any]:
    audio, work = wav_copies(name), WORK / "senko" / name
    shutil.rmtree(work, ignore_errors=True)
    command = [*DAYLONG, "diarize", audio, "--nj", 1]
    ours = measure([*command, "--out", work / "daylong", *options])
    fast = measure([*command, "--out", work / "fast", "--config", "conf/fast.toml"])
    theirs = measure(
        [python, "-P", "benchmarks/peers/run_senko.py", work, *sorted(audio.iterdir())]
    )
    warm_cpu_s = float((work / "cpu_s").read_text())
    our_score, their_score = score(name, work / "daylong"), score(name, work / "hyp.rttm")
    return {
        "speed_ratio": warm_cpu_s / ours.cpu_s,
        "daylong": ours._asdict() | _errors(our_score),
        "fast_speed_ratio": warm_cpu_s / fast.cpu_s,
        "fast": fast._asdict() | _errors(score(name, work / "fast")),
        "senko": {"warm_cpu_s": warm_cpu_s, "peak_mb": theirs.peak_mb} | _errors(their_score),
        "one_speaker": _errors(our_score, "baseline_"),
    }


def _errors(scores: dict[str, Any], prefix: str = "") -> dict[str, float]:
    return {metric: scores[prefix + metric] for metric in ("der", "jer")}


if __name__ == "__main__":
    main()
