"""Real voices, songs and cries; and the simulated homes through faulty recorders.

`groups`: of each group's speech in `voices`, the percentage that gets its kind (child, woman or
man) and no other; for songs and a kitchen, the percentage of the time that is given to nobody.
`cries`: the percentage of held-out infants' crying, and of babble, that is called crying.
`faults`: the mean F-score over child, woman and man on `homes`, as it is and with each fault.
"""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
from scipy.signal import butter, sosfilt

from benchmarks.common import DATA, WORK, report, wav_copies
from benchmarks.simulated import HELD_OUT
from daylong.algorithms.scoring import voice_type_f_scores
from daylong.algorithms.signal import RATE
from daylong.algorithms.signal.vad import runs
from daylong.algorithms.simulation.bank import is_held_out
from daylong.api import diarize_files
from daylong.command import script_parser
from daylong.formats.annotations import read_annotations, read_rttm, read_uem
from daylong.formats.kaldi.training_sounds import Sources, load_voices
from daylong.formats.tables import read_table
from daylong.turns import Sound, Span, Turn, VoiceType, intersect, subtract, total_duration

Turns = dict[str, list[Turn]]
Diarizer = Callable[[Path], Turns]

HERE = WORK / "voices"
CHILD = VoiceType.OTHER_CHILD
WITHOUT_PEOPLE = ("songs", "kitchen")
# Each gives samples and their rate.
FAULTS: dict[str, Callable[[np.ndarray], tuple[np.ndarray, int]]] = {
    "8 kHz": lambda x: (soxr.resample(x, RATE, 8000), 8000),
    "no bass": lambda x: (sosfilt(butter(4, 300, "highpass", fs=RATE, output="sos"), x), RATE),
    "clipped": lambda x: (np.clip(8 * x / np.abs(x).max(), -1, 1), RATE),
    "opposed channels": lambda x: (np.column_stack([x, -x]), RATE),
}


def main() -> None:
    parser = script_parser(__doc__)
    parts = {part.__name__: part for part in (groups, cries, faults)}
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--model", type=Path, help="a model in place of the packaged one")
    parser.add_argument("--config", type=Path, help="settings in place of the model's own")
    args = parser.parse_args()
    shutil.rmtree(HERE, ignore_errors=True)
    diarizer = partial(diarize, model=args.model, config=args.config)
    report(**{part: parts[part](diarizer) for part in args.parts})


def groups(diarizer: Diarizer) -> dict[str, float]:
    truth, found = read_rttm(DATA / "voices/ref.rttm"), diarizer(wav_copies("voices"))
    whole = read_uem(DATA / "voices/ref.uem")
    seconds: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))  # right, and in all
    for name, group in clip_groups().items():
        turns = as_kinds(found.get(name, []))
        if group in WITHOUT_PEOPLE:
            seconds[group] += within(subtract(whole[name], turns), whole[name])
        for turn in as_kinds(truth.get(name, [])):
            same = [other for other in turns if other.voice_type is turn.voice_type]
            others = [other for other in turns if other.voice_type is not turn.voice_type]
            member = "preschooler" if turn.voice_type is CHILD else "mother"
            seconds[member if group == "pair" else group] += within(subtract(same, others), [turn])
    shares = {group: 100 * right / total for group, (right, total) in seconds.items()}
    return shares | {"mean": np.mean(list(shares.values())), "worst": min(shares.values())}


def cries(diarizer: Diarizer) -> dict[str, float]:
    """A cry is where a held-out infant's recording is within 20 dB of its loudest."""
    (folder := HERE / "audio/cries").mkdir(parents=True)
    with tempfile.TemporaryFile() as store:
        sources = Sources([], [DATA / "train/cries"])
        infants = load_voices(sources, store, lambda name: is_held_out(name, HELD_OUT))
    loud = {}
    for infant in infants:
        soundfile.write(folder / f"{infant.name}.wav", infant.samples, RATE)
        power = infant.samples[: len(infant.samples) // 160 * 160].reshape(-1, 160).var(1)
        loud[infant.name] = (runs(power > power.max() / 100) / 100).tolist()
    truth = read_rttm(DATA / "voices/ref.rttm")
    babble = {name: truth[name] for name, group in clip_groups().items() if group == "babble"}
    return {
        "cries": called_crying(diarizer(folder), loud),
        "babble": called_crying(diarizer(wav_copies("voices")), babble),
    }


def faults(diarizer: Diarizer) -> dict[str, Any]:
    truth, audio = read_rttm(DATA / "homes/ref.rttm"), wav_copies("homes")
    figures = {"none": mean_f(truth, diarizer(audio))}
    for title, fault in FAULTS.items():
        (folder := HERE / "audio" / title).mkdir(parents=True)
        for file in audio.iterdir():
            soundfile.write(folder / file.name, *fault(soundfile.read(file)[0]))
        figures[title] = mean_f(truth, diarizer(folder))
        shutil.rmtree(folder)
    return figures | {"worst_loss": figures["none"] - min(figures.values())}


def diarize(audio: Path, model: Path | None, config: Path | None) -> Turns:
    out = HERE / "turns" / audio.name
    diarize_files([audio], out, model=model, config=config)
    return {name: annotation.turns for name, annotation in read_annotations(out).items()}


def clip_groups() -> dict[str, str]:
    rows = read_table(DATA / "voices/groups.csv", ["recording", "group"])
    return {row["recording"]: row["group"] for row in rows}


def as_kinds(turns: list[Turn]) -> list[Turn]:
    """Count the key child as any child."""
    return [
        t._replace(voice_type=CHILD) if t.voice_type is VoiceType.KEY_CHILD else t for t in turns
    ]


def within(spans: list[Span] | list[Turn], whole: list[Span] | list[Turn]) -> np.ndarray:
    """Return the seconds of `whole` that the spans cover, and all its seconds."""
    return np.array([total_duration(intersect(spans, whole)), total_duration(whole)])


def called_crying(found: Turns, truth: dict[str, Any]) -> float:
    crying = {name: [t for t in found.get(name, []) if t.sound is Sound.CRY] for name in truth}
    covered, total = np.sum([within(crying[name], truth[name]) for name in truth], axis=0)
    return 100 * covered / total


def mean_f(truth: Turns, found: Turns) -> float:
    sides = ({name: as_kinds(turns) for name, turns in side.items()} for side in (truth, found))
    return float(np.nanmean(list(voice_type_f_scores(*sides).values())))


if __name__ == "__main__":
    main()
