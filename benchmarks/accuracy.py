"""The packaged model's error on every set, and what each part of the system is worth.

No collar, overlap scored, no speaker count given. `--config` tries other settings throughout.
"""

import json
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from benchmarks.common import DATA, WORK, report, wav_copies
from benchmarks.simulated import SETS, simulated_set
from daylong.algorithms.scoring import one_speaker, pool, score_clips, voice_type_f_scores
from daylong.api import Hints, enrol
from daylong.command import script_parser
from daylong.diarize.batch import prepare_sources
from daylong.diarize.inputs import find_sources
from daylong.diarize.route import System, find_turns, load_system
from daylong.formats.annotations import read_rttm, write_rttm
from daylong.formats.kaldi.homes import read_families
from daylong.runner.jobs import make_jobs
from daylong.turns import Turn, VoiceType, crop

Turns = dict[str, list[Turn]]

HERE = WORK / "accuracy"
CLIP_SETS = ("homes", "conversations", "short_turns", "long_turns")
# Those that keep stage 2's settings come first, so that they share its work.
ABLATIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "no whitening": ("speakers", {"ridge": 1000.0}),
    "no graph of near neighbours": ("speakers", {"neighbour_odds": 0.0}),
    "no voice types in linking": ("speakers", {"type_odds": 0.0}),
    "no belief in few speakers": ("speakers", {"few_speakers": 0.0}),
    "no segmentation model": ("speech", {"detector": "activity"}),
    "energy detector": ("speech", {"detector": "energy"}),
}


def main() -> None:
    parser = script_parser(__doc__)
    parts = {part.__name__: part for part in (sets, real_voices, families, ablations, day)}
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--config", type=Path, help="settings in place of the model's own")
    args = parser.parse_args()
    shutil.rmtree(HERE, ignore_errors=True)
    report(
        **{part: parts[part](load_system(regime=args.config), args.config) for part in args.parts}
    )


def sets(system: System, _config: Path | None) -> dict[str, Any]:
    figures = {}
    for name in CLIP_SETS:
        audio, truth = load(name)
        found = diarize([audio], name, system)
        figures[name] = errors(truth, found) | {"one_speaker": errors(truth, one_speaker(truth))}
        if name == "conversations":
            turns = [turn for own in found.values() for turn in own]
            is_child = [t.voice_type in (VoiceType.KEY_CHILD, VoiceType.OTHER_CHILD) for t in turns]
            share = np.average(is_child, weights=[turn.duration for turn in turns])
            figures[name]["child_percent"] = 100 * share
        else:
            scores = voice_type_f_scores(truth, found)
            figures[name]["voice_type_f"] = scores | {"mean": np.mean(list(scores.values()))}
    audio, truth = load("homes")
    given = diarize([audio], "homes_given", system, Hints(speech=DATA / "homes/ref.rttm"))
    return figures | {"homes_reference_speech": errors(truth, given)}


def real_voices(_system: System, config: Path | None) -> dict[str, Any]:
    options = ["--config", str(config)] if config else []
    printed = subprocess.check_output([sys.executable, "-m", "benchmarks.voices", *options])
    return json.loads(printed.splitlines()[-1])


def ablations(system: System, _config: Path | None) -> dict[str, Any]:
    figures: dict[str, Any] = defaultdict(dict)
    for title, (table, changes) in ABLATIONS.items():
        settings = replace(getattr(system.config, table), **changes)
        changed = replace(system, config=replace(system.config, **{table: settings}))
        for name in CLIP_SETS:
            audio, truth = load(name)
            figures[title][name] = errors(truth, diarize([audio], name, changed))
    return figures


def day(system: System, _config: Path | None) -> dict[str, Any]:
    audio, truth = load("day")
    found = diarize([audio], "day", system)
    return errors(truth, found) | {"one_speaker": errors(truth, one_speaker(truth))}


def families(system: System, config: Path | None) -> dict[str, Any]:
    """Each `homes` family: its clips joined into one file, and half of them enrolled."""
    audio, truth = load("homes")
    clips = defaultdict(list)
    for name, family in read_families(DATA / "homes").items():
        clips[family].append(audio / f"{name}.wav")
    (HERE / "joined_audio").mkdir(parents=True)
    joined_truth, named, enrolled = {}, {}, {}
    for family, files in clips.items():
        joined_truth[family] = join(files, truth, HERE / "joined_audio" / f"{family}.wav")
        notes, voices = HERE / f"{family}.rttm", HERE / f"{family}.json"
        write_rttm(notes, {file.stem: truth[file.stem] for file in files[:4]})
        enrolled |= enrol(files[:4], notes, voices, config=config)
        named |= diarize(files[4:], f"named_{family}", replace(system, voices=voices))
    alone, rest = diarize([audio], "homes", system), {name: truth[name] for name in named}
    # Unnamed output can be right by name only against the bare codes, such as FA1.
    codes = {name: [turn._replace(speaker=code(turn)) for turn in rest[name]] for name in rest}
    strangers = [turn for own in rest.values() for turn in own if turn.speaker not in enrolled]
    speech = sum(turn.duration for own in rest.values() for turn in own)
    return {
        "alone": errors(truth, alone),
        "joined": errors(joined_truth, diarize([HERE / "joined_audio"], "joined", system)),
        "joined_one_speaker": errors(joined_truth, one_speaker(joined_truth)),
        "not_enrolled": errors(rest, alone),
        "not_enrolled_by_name": errors(codes, alone, by_name=True),
        "never_enrolled_percent": 100 * sum(turn.duration for turn in strangers) / speech,
        "enrolled": errors(rest, named),
        "enrolled_by_name": errors(rest, named, by_name=True),
        "enrolled_one_speaker": errors(rest, one_speaker(rest)),
    }


def code(turn: Turn) -> str:
    bare = turn.speaker.rpartition("_")[2]
    return {"CHI": "KCHI"}.get(bare, re.sub("^[FM]C", "UC", bare))


def join(files: list[Path], truth: Turns, path: Path) -> list[Turn]:
    clips, turns, offset = [soundfile.read(file, dtype="int16")[0] for file in files], [], 0.0
    for file, clip in zip(files, clips, strict=True):
        own = crop(truth[file.stem], [(0, len(clip) / 16000)])
        turns += [turn._replace(start=turn.start + offset, end=turn.end + offset) for turn in own]
        offset += len(clip) / 16000
    soundfile.write(path, np.concatenate(clips), 16000)
    return turns


def load(name: str) -> tuple[Path, Turns]:
    folder = simulated_set(name) if name in SETS else DATA / name
    return folder / "audio" if name in SETS else wav_copies(name), read_rttm(folder / "ref.rttm")


def diarize(inputs: list[Path], name: str, system: System, hints: Hints | None = None) -> Turns:
    """Take the command's route, but keep the stages' work for the next variant to reuse."""
    work, jobs = HERE / name, make_jobs("local", 1)
    sources = find_sources(inputs, hints or Hints())
    prepare_sources(sources, work / "data", jobs)
    return read_rttm(find_turns(work / "data", system, work, jobs))


def errors(truth: Turns, found: Turns, by_name: bool = False) -> dict[str, Any]:
    total = pool(score_clips(truth, found, by_name=by_name).values())
    parts = {
        name: total.percent(getattr(total, name)) for name in ("miss", "false_alarm", "confusion")
    }
    counts = {"speakers": total.hyp_speakers, "true_speakers": total.ref_speakers}
    return {"der": total.der, "jer": total.jer, **parts, **counts}


if __name__ == "__main__":
    main()
