"""How well real people are told apart: without hints, enrolled, and with the large model.

Confusion is the share of the reference speech that goes to the wrong person. Nothing is told to
the system unless a figure's name says so. `--config` tries other settings throughout.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import soundfile

from benchmarks.accuracy import Turns, errors, join
from benchmarks.common import DATA, WORK, report, wav_copies
from benchmarks.peers.campplus import export
from benchmarks.simulated import HELD_OUT
from daylong.algorithms.neural.xvectors import EmbeddingSettings
from daylong.algorithms.scoring import one_speaker, score
from daylong.algorithms.signal import RATE
from daylong.algorithms.simulation.bank import is_held_out
from daylong.api import Hints, enrol
from daylong.command import script_parser
from daylong.diarize.batch import prepare_sources
from daylong.diarize.inputs import find_sources
from daylong.diarize.route import System, find_vectors, label_vectors, load_system
from daylong.formats.annotations import read_rttm, write_rttm
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.homes import read_families
from daylong.formats.kaldi.splitting import read_segments
from daylong.runner.jobs import make_jobs
from daylong.turns import Turn, crop, intersect, subtract, total_duration

Utterance = tuple[str, np.ndarray]

HERE = WORK / "people"
ENROLLED_SECONDS, VISIT_SECONDS, REPEATS = 20, 30, 9
# The set, the recording and the seconds of each clip that is repeated.
REPEATED = (
    ("homes", "h0f0_clip0", 90),
    ("homes", "h0f1_clip1", 43.37),
    ("conversations", "ES2004a_948s", 31.23),
    ("people", "three_mothers", 41.71),
)


def main() -> None:
    parser = script_parser(__doc__)
    everything = (people, enrolled, large, repeats, conversations, homes, mixtures)
    parts = {part.__name__: part for part in everything}
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--config", type=Path, help="settings in place of the model's own")
    args = parser.parse_args()
    shutil.rmtree(HERE, ignore_errors=True)
    report(**{part: parts[part](load_system(regime=args.config)) for part in args.parts})


def people(system: System) -> dict[str, Any]:
    truth = reference("people")
    baseline = by_recording(truth, one_speaker(truth))
    return by_recording(truth, diarize(wav_copies("people"), system)) | {"one_speaker": baseline}


def enrolled(system: System) -> dict[str, Any]:
    """Enrol each person's first turns, or random ones. Those turns are not scored."""
    audio, truth = wav_copies("people"), reference("people")
    figures: dict[str, Any] = defaultdict(dict)
    rng, named_strangers = np.random.default_rng(0), []
    for name, turns in truth.items():
        shuffled = [turns[i] for i in rng.permutation(len(turns))]
        for order, candidates in (("first", turns), ("random", shuffled)):
            given = first_seconds(candidates, ENROLLED_SECONDS)
            found = with_voices(audio / f"{name}.wav", given, system)
            rest = score(turns, found, subtract([(0, np.inf)], given), by_name=True)
            figures[order][name] = rest.percent(rest.confusion)
        for stranger in sorted({turn.speaker for turn in turns}):
            others = [turn for turn in given if turn.speaker != stranger]
            found = with_voices(audio / f"{name}.wav", others, system)
            theirs = [turn for turn in turns if turn.speaker == stranger]
            named = [turn for turn in found if turn.speaker in {own.speaker for own in others}]
            misnamed = total_duration(intersect(theirs, named))
            named_strangers.append(misnamed / total_duration(theirs))
    for own in figures.values():
        own["confusion"] = fmean(own.values())
    return figures | {"strangers_named_percent": 100 * fmean(named_strangers)}


def large(system: System) -> dict[str, Any]:
    """With the test copy of 3D-Speaker's CAM++ as the second network."""
    network = os.environ.get("DAYLONG_CAMPPLUS") or str(export(WORK / "campplus.onnx"))
    config = replace(system.config, embedding=EmbeddingSettings(source=network))
    system = replace(system, config=config)
    return {part.__name__: part(system) for part in (people, conversations, mixtures)}


def repeats(system: System) -> dict[str, Any]:
    """The number of speakers in a clip, and in that clip played nine times over."""
    (folder := HERE / "repeated").mkdir(parents=True)
    for source, name, seconds in REPEATED:
        clip = soundfile.read(wav_copies(source) / f"{name}.wav", round(seconds * RATE))[0]
        for times in (1, REPEATS):
            soundfile.write(folder / f"{name}_{times}.wav", np.tile(clip, times), RATE)
    found = {name: len({t.speaker for t in own}) for name, own in diarize(folder, system).items()}
    return {name: [found[f"{name}_{times}"] for times in (1, REPEATS)] for _, name, _ in REPEATED}


def conversations(system: System) -> dict[str, Any]:
    truth = reference("conversations")
    found = diarize(wav_copies("conversations"), system)
    return errors(truth, found) | {"one_speaker": errors(truth, one_speaker(truth))}


def homes(system: System) -> dict[str, Any]:
    """Simulated: each family's clips joined into one file."""
    clips, truth = defaultdict(list), reference("homes")
    for name, family in read_families(DATA / "homes").items():
        clips[family].append(wav_copies("homes") / f"{name}.wav")
    (folder := HERE / "joined").mkdir(parents=True)
    joined = {name: join(files, truth, folder / f"{name}.wav") for name, files in clips.items()}
    baseline = errors(joined, one_speaker(joined))
    return errors(joined, diarize(folder, system)) | {"one_speaker": baseline}


def mixtures(system: System) -> dict[str, Any]:
    """Real read speech by people whom no network learnt from, joined with pauses."""
    truth = mixed_recordings()
    found = diarize(HERE / "mixed", system)
    visit = [turn for turn in truth["visit"] if turn.speaker == "visitor"]
    labels = {turn.speaker for turn in found["visit"]}
    alone = (score(visit, [t for t in found["visit"] if t.speaker == label]) for label in labels)
    return by_recording(truth, found) | {"visitor_jer": min(own.jer for own in alone)}


@cache
def mixed_recordings() -> Turns:
    rng, voices = np.random.default_rng(5), held_out_utterances()
    (folder := HERE / "mixed").mkdir(parents=True)
    recordings = {}
    for count in (1, 2, 3, 5, 8):
        for length, most in (("short", 5), ("long", None)):
            chosen = rng.choice(sorted(voices), count, replace=False)
            spoken = [(name, samples) for name in chosen for samples in voices[name][:most]]
            recordings[f"{length}{count}"] = [spoken[i] for i in rng.permutation(len(spoken))]
    home = soundfile.read(wav_copies("people") / "mother_and_child.wav", 1800 * RATE)[0]
    recordings["visit"] = visit = [
        (turn.speaker, home[round(turn.start * RATE) : round(turn.end * RATE)])
        for turn in crop(reference("people")["mother_and_child"], [(0, 1800)])
    ]
    guest = max(voices.values(), key=lambda own: sum(map(len, own)))
    count = np.searchsorted(np.cumsum([len(samples) for samples in guest]), VISIT_SECONDS * RATE)
    for number, samples in enumerate(guest[: count + 1]):
        visit.insert(len(visit) // 2 + 2 * number, ("visitor", samples))
    return {name: [*write(folder / f"{name}.wav", own, rng)] for name, own in recordings.items()}


def held_out_utterances() -> dict[str, list[np.ndarray]]:
    """Return the utterances of the held-out speakers who say 20 s or more."""
    voices = defaultdict(list)
    for corpus in ("speechocean", "librispeech", "an4", "commonvoice"):
        data = DataDir.read(DATA / "train" / corpus, measure=False)
        held_out = data.subset(s for s in data.segments if is_held_out(s.speaker, HELD_OUT))
        for segment, samples in read_segments(held_out):
            voices[segment.speaker].append(samples)
    return {name: own for name, own in voices.items() if sum(map(len, own)) >= 20 * RATE}


def write(path: Path, utterances: Iterable[Utterance], rng: np.random.Generator) -> Iterator[Turn]:
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for speaker, samples in utterances:
            pause = np.zeros(round(rng.uniform(0.3, 1.2) * RATE))
            sound = np.r_[pause, 0.05 * samples / samples.std()]
            file.write((sound + rng.normal(0, 3e-4, len(sound))).clip(-1, 1))
            yield Turn((file.tell() - len(samples)) / RATE, file.tell() / RATE, speaker)


def first_seconds(turns: Iterable[Turn], seconds: float) -> list[Turn]:
    """Return each person's turns until they add up to `seconds`."""
    spoken, given = defaultdict[str, float](float), []
    for turn in turns:
        if (left := seconds - spoken[turn.speaker]) > 0:
            given.append(turn._replace(end=min(turn.end, turn.start + left)))
        spoken[turn.speaker] += turn.duration
    return given


def with_voices(audio: Path, given: list[Turn], system: System) -> list[Turn]:
    notes, voices = HERE / "named.rttm", HERE / "voices.json"
    HERE.mkdir(parents=True, exist_ok=True)
    write_rttm(notes, {audio.stem: given})
    voices.unlink(missing_ok=True)
    enrol(audio, notes, voices, model=system.model)
    return diarize(audio.parent, replace(system, voices=voices))[audio.stem]


def reference(name: str) -> Turns:
    """Read a set's turns. Those of `people` get names that no unnamed voice could have."""
    names = {"FA1": "MOT", "FA2": "GRM", "FA3": "AUNT", "CHI": "BRO"} if name == "people" else {}
    return {
        recording: [turn._replace(speaker=names.get(turn.speaker, turn.speaker)) for turn in own]
        for recording, own in read_rttm(DATA / name / "ref.rttm").items()
    }


def diarize(folder: Path, system: System) -> Turns:
    """Take the command's route, but keep the stages' work for the next variant to reuse."""
    work, jobs = HERE / "work" / folder.name, make_jobs("local", 1)
    prepare_sources(find_sources([folder], Hints()), work / "data", jobs)
    vectors = find_vectors(work / "data", system, work, jobs)
    return read_rttm(label_vectors(work / "data", vectors, system, work, jobs))


def by_recording(truth: Turns, found: Turns) -> dict[str, Any]:
    scores = {name: score(turns, found.get(name, [])) for name, turns in truth.items()}
    each = {
        name: {"confusion": own.percent(own.confusion), "speakers": own.hyp_speakers}
        for name, own in scores.items()
    }
    return each | {
        "confusion": fmean(own["confusion"] for own in each.values()),
        "worst_count_error": max(abs(own.count_error) for own in scores.values()),
    }


if __name__ == "__main__":
    main()
