"""CPU seconds and peak memory of each command, the API and the recipe, from a clip to a day.

The audio is simulated from held-out speakers. Every figure is a fresh process, start-up included.
"""

import shutil
import sys
from pathlib import Path

import soundfile

from benchmarks.common import DAYLONG, WORK, Cost, measure, report
from benchmarks.simulated import simulated_set
from daylong.algorithms.signal import RATE
from daylong.command import script_parser
from daylong.formats.annotations import read_rttm, write_rttm, write_uem
from daylong.turns import crop

HERE = WORK / "interfaces"
CLIP_SECONDS = 10
API = "import sys, daylong.api as api; api.diarize_files(sys.argv[1], sys.argv[2])"


def main() -> None:
    inputs = {"clip": lambda: clips(1), "files": lambda: clips(1000), "day": day}
    parser = script_parser(__doc__)
    parser.add_argument("--inputs", nargs="+", choices=inputs, default=list(inputs))
    names = parser.parse_args().inputs
    shutil.rmtree(HERE, ignore_errors=True)
    figures = {name: costs(inputs[name](), HERE / name) for name in names}
    demo = ["./run.sh", "--install", "false", "--data", HERE / "data", "--exp", HERE / "exp"]
    figures["other"] = {
        "help": measure([*DAYLONG, "--help"]),
        "demo": measure(demo),
        "demo_again": measure(demo),
    }
    report(**{key: {name: c._asdict() for name, c in own.items()} for key, own in figures.items()})


def day() -> Path:
    return simulated_set("day")


def clips(count: int) -> Path:
    """Return a set cut from the start of the simulated day."""
    folder, truth = HERE / f"{count}_clips", {}
    (folder / "audio").mkdir(parents=True)
    [(name, turns)] = read_rttm(day() / "ref.rttm").items()
    with soundfile.SoundFile(day() / "audio" / f"{name}.wav") as audio:
        for number in range(count):
            samples, start = audio.read(CLIP_SECONDS * RATE), number * CLIP_SECONDS
            soundfile.write(folder / "audio" / f"clip{number}.wav", samples, RATE)
            own = crop(turns, [(start, start + CLIP_SECONDS)])
            shifted = [t._replace(start=t.start - start, end=t.end - start) for t in own]
            truth[f"clip{number}"] = shifted
    write_rttm(folder / "ref.rttm", truth)
    write_uem(folder / "ref.uem", {name: [(0, CLIP_SECONDS)] for name in truth})
    return folder


def costs(source: Path, out: Path) -> dict[str, Cost]:
    audio, ref, uem = source / "audio", source / "ref.rttm", source / "ref.uem"
    turns, regime = out / "turns", out / "regime.toml"
    out.mkdir(parents=True)
    regime.write_text(
        "model = 'packaged'\nroles.test = ['set']\n"
        f"corpora.set = {{ audio = '{audio}', annotations = '{ref}', uem = '{uem}' }}\n"
    )
    subcommands: dict[str, list[object]] = {
        "diarize": [audio, "--out", turns, "--nj", 1],
        "score": ["--ref", ref, "--uem", uem, "--hyp", turns],
        "convert": [turns, out / "eaf", "--to", "eaf"],
        "measure": [turns, "--out", out / "counts"],
        "page": [turns, "--out", out / "pages"],
        "sample": [turns, "--method", "talk", "--length", 5, "--clips", 1, "--out", out / "picked"],
        "enrol": [audio, "--annotations", out / "picked", "--out", out / "voices.json"],
    }
    commands = {name: [*DAYLONG, name, *words] for name, words in subcommands.items()}
    commands["api"] = [sys.executable, "-c", API, audio, out / "from_python"]
    recipe = ["./run.sh", "--install", "false", "--nj", 1, "--data", out / "data", "--exp", out]
    commands["recipe"] = [*recipe, "--config", regime]
    return {name: measure(command) for name, command in commands.items()}


if __name__ == "__main__":
    main()
