"""Adults' syllables, counted by `daylong diarize` on real voices in simulated noisy rooms.

No speaker, room or noise was trained on. Only speechocean has its own text; the other counts are
model-labelled, from Whisper's transcripts of the clean speech. Those take six minutes, once.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.common import DATA, DAYLONG, WORK, measure, report
from daylong.algorithms.neural.syllables import SyllableNetworkSettings
from daylong.algorithms.signal import RATE
from daylong.algorithms.simulation import acoustics
from daylong.algorithms.simulation.bank import is_held_out
from daylong.command import script_parser
from daylong.config import load_config
from daylong.formats.annotations import read_annotations, read_rttm
from daylong.formats.kaldi.datadir import DataDir, Recording, Segment, new_segment
from daylong.formats.kaldi.splitting import read_segments
from daylong.formats.tables import read_table
from daylong.runner.jobs import make_jobs
from daylong.stages.neural.syllables import COUNTS, LANGUAGE, label_syllables

HERE = WORK / "syllables"
UTTERANCES_A_CLIP = 5  # or as many as its speaker has
MOST_TRANSCRIBED = 128  # of a test set
DIRECT_DB, SNR_DB = (-3, 12), (5, 20)

Group = tuple[DataDir, list[Segment]]


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument("--model", default="packaged", help="the model to measure")
    args = parser.parse_args()
    for folder in ("audio", "turns"):
        shutil.rmtree(HERE / folder, ignore_errors=True)
    settings = load_config(Path("conf/home.toml")).syllable_network
    truths = {name: write_clips(name, *group) for name, group in groups(settings).items()}
    options = ["--model", args.model, "--nj", 1, "--out", HERE / "turns"]
    measure([*DAYLONG, "diarize", HERE / "audio", *options])
    found = read_annotations(HERE / "turns")
    rows = {}
    for name, truth in truths.items():
        adults = [[t for t in found[clip].turns if t.syllables is not None] for clip in truth]
        counts = [sum(turn.syllables or 0 for turn in turns) for turns in adults]
        seconds = [sum(turn.duration for turn in turns) for turns in adults]
        rows[name] = np.array([list(truth.values()), counts, seconds])
    rows["all"] = true, _, seconds = np.hstack(list(rows.values()))
    rate = true.sum() / seconds.sum()
    report(**{name: errors(*row, rate) for name, row in rows.items()})


def errors(
    true: np.ndarray, counted: np.ndarray, seconds: np.ndarray, rate: float
) -> dict[str, float]:
    """Return median errors a clip in percent, beside those of a rate times the speech found."""

    def median_error(estimates: np.ndarray) -> float:
        return 100 * float(np.median(np.abs(estimates / true - 1)))

    return {
        "clips": len(true),
        "error": median_error(counted),
        "bias": 100 * (counted.sum() / true.sum() - 1),
        "error_of_one_rate": median_error(rate * seconds),
        "error_of_own_rate": median_error(true.sum() / seconds.sum() * seconds),
    }


def groups(settings: SyllableNetworkSettings) -> dict[str, Group]:
    def labelled(source: Path, most: int) -> DataDir:
        out = HERE / "labels" / source.name
        label_syllables(source, out, settings.language, settings.transcriber, most, make_jobs())
        return DataDir.read(out, COUNTS, LANGUAGE)

    ocean, common = (
        labelled(DATA / "train" / name, settings.transcribed)
        for name in ("speechocean", "commonvoice")
    )
    speakers = read_table(DATA / "train" / "speechocean" / "speakers.csv", ["speaker"])
    adults = {row["speaker"] for row in speakers if row.number("age") >= 18}
    unheard = {name for name in adults if is_held_out(name, settings.held_out)}
    chosen = {
        "speechocean": (ocean, [s for s in ocean.segments if s.speaker in unheard]),
        "unheard_languages": (common, in_languages(common, *settings.held_out_languages)),
    }
    for name, language, data in test_speech():
        # Each utterance is its own speaker, as one of each speaker is transcribed.
        segments = [segment._replace(speaker=segment.utterance) for segment in data.segments]
        data.subset(segments).write(HERE / "data" / name)
        own = labelled(HERE / "data" / name, MOST_TRANSCRIBED)
        chosen[name] = own, in_languages(own, language)
    return chosen


def in_languages(data: DataDir, *codes: str) -> list[Segment]:
    return [s for s in data.segments if data.tables[LANGUAGE][s.utterance] in codes]


def test_speech() -> Iterator[tuple[str, str, DataDir]]:
    """Yield corpora that the network never learnt from, each with its name and language."""
    emodb = DataDir.read(DATA / "train" / "emodb")
    yield "german_acted", "de", emodb.subset(emodb.segments[::2])
    yield "korean_mother", "ko", womens_turns("people", "mother_and_child", stride=5)
    yield "english_to_infants", "en", womens_turns("voices", "infant_directed", stride=1)


def womens_turns(test_set: str, prefix: str, stride: int) -> DataDir:
    turns = read_rttm(DATA / test_set / "ref.rttm")
    paths = sorted((DATA / test_set / "audio").glob(f"{prefix}*"))
    segments = [
        new_segment(path.stem, turn.start, turn.end)
        for path in paths
        for turn in turns[path.stem][::stride]
        if turn.speaker == "FA1"
    ]
    return DataDir({path.stem: Recording(str(path.resolve())) for path in paths}, segments)


def write_clips(group: str, data: DataDir, segments: list[Segment]) -> dict[str, int]:
    """Write clips of one speaker each, and return their true counts."""
    rng, truth = np.random.default_rng(0), {}
    kitchens = sorted((DATA / "voices" / "audio").glob("kitchen*"))
    noises = [soundfile.read(path, dtype="float32")[0] for path in kitchens]
    by_recording = defaultdict(list)
    for segment, samples in read_segments(data.subset(segments)):
        count = int(data.tables[COUNTS][segment.utterance])
        by_recording[segment.recording].append((samples, count))
    (HERE / "audio").mkdir(parents=True, exist_ok=True)
    for own in by_recording.values():
        for first in range(0, len(own), UTTERANCES_A_CLIP):
            utterances, counts = zip(*own[first : first + UTTERANCES_A_CLIP], strict=True)
            name = f"{group}_{len(truth):03d}"
            clip = in_noisy_room(rng, utterances, noises)
            soundfile.write(HERE / "audio" / f"{name}.wav", clip, RATE)
            truth[name] = sum(counts)
    return truth


def in_noisy_room(
    rng: np.random.Generator, utterances: tuple[np.ndarray, ...], noises: list[np.ndarray]
) -> np.ndarray:
    pauses = rng.integers(RATE // 5, RATE, (len(utterances), 2))
    speech = np.concatenate(
        list(map(np.pad, (acoustics.at_level(u, 0) for u in utterances), pauses, strict=True))
    )
    response = acoustics.room_response(acoustics.room_tail(rng), rng.uniform(*DIRECT_DB))
    heard = acoustics.transmit_whole(speech, response, acoustics.equalisers(rng, 1, 3)[0], 1)
    noise = acoustics.background(rng, noises, len(heard)) * 10 ** (-rng.uniform(*SNR_DB) / 20)
    return 0.5 * (heard + noise) / np.abs(heard + noise).max()


if __name__ == "__main__":
    main()
