"""CPU seconds and peak memory of each command, its Python function and the recipe.

The inputs are two clips, all of `homes`, and 120 days of simulated turns over silent audio.
Every figure is a fresh process with one job, start-up included.
"""

import json
import os
import shutil
import struct
import sys
import wave
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, DAYLONG, WORK, Cost, measure, report, wav_copies
from benchmarks.estimates import Design, simulate, write_study
from daylong.algorithms.signal import RATE
from daylong.command import script_parser
from daylong.formats.annotations import read_rttm, read_uem, write_rttm, write_uem
from daylong.formats.kaldi.homes import read_families
from daylong.formats.tables import write_csv
from daylong.turns import total_duration

HERE = WORK / "interfaces"
DAY_SECONDS = 16 * 3600
API = """
import json, sys, daylong.api as api
name, keywords = json.loads(sys.argv[1])
if "hints" in keywords:
    keywords["hints"] = api.Hints(**keywords["hints"])
getattr(api, name)(**keywords)
"""


def main() -> None:
    inputs = {"clips": lambda: recordings(2), "homes": lambda: recordings(64), "lab": lab}
    parser = script_parser(__doc__)
    parser.add_argument("--inputs", nargs="+", choices=inputs, default=list(inputs))
    names = parser.parse_args().inputs
    figures = {name: inputs[name]() for name in names}
    figures["other"] = {"help": measure([*DAYLONG, "--help"])}
    report(**{key: {name: c._asdict() for name, c in own.items()} for key, own in figures.items()})


def command(*words: object) -> Cost:
    return measure([*DAYLONG, *words])


def function(name: str, /, **keywords: object) -> Cost:
    return measure([sys.executable, "-c", API, json.dumps([name, keywords], default=str)])


def recordings(count: int) -> dict[str, Cost]:
    """Take the clips of `homes` with the most speech through everything."""
    folder = HERE / f"{count}_clips"
    audio, table, ref, uem = (folder / name for name in ("audio", "lab.csv", "ref.rttm", "ref.uem"))
    shutil.rmtree(folder, ignore_errors=True)
    audio.mkdir(parents=True)
    truth, stretches = read_rttm(DATA / "homes/ref.rttm"), read_uem(DATA / "homes/ref.uem")
    families = read_families(DATA / "homes")
    by_talk = sorted(families, key=lambda name: -total_duration(truth.get(name, ())))
    first_of_family = {families[name]: name for name in reversed(by_talk)}.values()
    names = sorted(by_talk, key=lambda name: name not in first_of_family)[:count]
    for name in names:
        shutil.copy(wav_copies("homes") / f"{name}.wav", audio)
    write_csv(table, ["recording", "child"], ([name, families[name]] for name in names))
    write_rttm(ref, {name: truth.get(name, []) for name in names})
    write_uem(uem, {name: stretches[name] for name in names})
    regime = folder / "regime.toml"
    regime.write_text(
        "model = 'packaged'\nroles.test = ['set']\n"
        f"corpora.set = {{ audio = '{audio}', annotations = '{ref}', uem = '{uem}' }}\n"
    )
    recipe = ["./run.sh", "--install", "false", "--nj", 1, "--config", regime]
    given, hints = [audio, "--recordings", table], {"recordings": table}
    return {
        "diarize": command("diarize", *given, "--out", folder / "turns", "--nj", 1),
        "api.diarize_files": function(
            "diarize_files", inputs=audio, out=folder / "again", hints=hints
        ),
        "recipe": measure([*recipe, "--data", folder / "data", "--exp", folder / "exp"]),
        "enrol": command("enrol", *given, "--annotations", ref, "--out", folder / "voices.json"),
        "adapt": command(
            "adapt",
            *given,
            "--annotations",
            ref,
            "--uem",
            uem,
            "--out",
            folder / "model",
            "--nj",
            1,
        ),
        "api.adapt": function(
            "adapt", inputs=audio, annotations=ref, out=folder / "api_model", hints=hints, uem=uem
        ),
        **from_turns(folder),
    }


def lab() -> dict[str, Cost]:
    rng = np.random.default_rng(0)
    folder = write_study(simulate(rng, Design(clips=15), 60, DAY_SECONDS // 60), rng)
    (folder / "audio").mkdir()
    for turns in (folder / "turns").iterdir():
        write_silent_day(folder / "audio" / f"{turns.stem}.wav")
    return from_turns(folder)


def write_silent_day(path: Path) -> None:
    """Write only the header, so that the file takes no room on the disk."""
    with path.open("wb") as stream, wave.open(stream, "wb") as wav:
        wav.setparams((1, 2, RATE, 0, "NONE", ""))
    header, size = bytearray(path.read_bytes()), 2 * RATE * DAY_SECONDS
    struct.pack_into("<I", header, 4, 36 + size)
    struct.pack_into("<I", header, 40, size)
    path.write_bytes(header)
    os.truncate(path, len(header) + size)


def from_turns(folder: Path) -> dict[str, Cost]:
    turns, ref, uem = folder / "turns", folder / "ref.rttm", folder / "ref.uem"
    known = {"recordings": folder / "lab.csv", "audio": folder / "audio"}
    options = {
        "measure": known,
        "estimate": known | {"ref": ref, "uem": uem},
        "page": known,
        "name": known,
        "sample": known | {"clips": 1, "length": 30},
    }
    costs = {"score": command("score", "--ref", ref, "--uem", uem, "--hyp", turns)}
    for name, own in options.items():
        words = [word for key, value in own.items() for word in (f"--{key}", value)]
        costs[name] = command(name, turns, *words, "--out", folder / name)
        costs[f"api.{name}"] = function(name, turns=turns, out=folder / f"api_{name}", **own)
    return costs


if __name__ == "__main__":
    main()
