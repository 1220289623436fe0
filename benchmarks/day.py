"""Time and peak memory, over all processes, for a 16-hour file against one a tenth as long.

Both are the simulated `homes` clips end to end, in a new order and at new gains on each round.
They hold the voices of eight families, which is more than a real day does.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from benchmarks.common import DAYLONG, WORK, measure, report, wav_copies
from daylong.algorithms.signal import RATE
from daylong.command import script_parser
from daylong.formats.audio.wav import write_wav
from daylong.formats.tables import read_table


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument("--hours", type=float, default=16.0, help="length of the longer file")
    parser.epilog = "Other options, such as --nj and --config, go to daylong diarize."
    args, options = parser.parse_known_args()
    short, long = (diarize(hours, options) for hours in (args.hours / 10, args.hours))
    report(
        time_ratio=long["wall_s"] / short["wall_s"],
        cpu_ratio=long["cpu_s"] / short["cpu_s"],
        peak_mb=long["peak_mb"],
        short=short,
        long=long,
    )


def diarize(hours: float, options: list[str]) -> dict[str, Any]:
    work = WORK / "day"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    audio = work / "day.wav"
    with audio.open("wb") as stream:
        write_wav(stream, joined(wav_copies("homes"), hours), RATE)
    cost = measure([*DAYLONG, "diarize", audio, "--out", work / "out", *options])
    audio.unlink()
    [row] = read_table(work / "out" / "summary.csv", ["speech_s", "speakers"])
    speech_share = row.number("speech_s") / row.number("duration_s")
    found = {"speech_share": speech_share, "speakers": int(row["speakers"])}
    return {"hours": hours, **cost._asdict(), **found}


def joined(folder: Path, hours: float) -> Iterator[np.ndarray]:
    rng, clips = np.random.default_rng(0), sorted(folder.iterdir())
    left = round(hours * 3600 * RATE)
    while left:
        for index in rng.permutation(len(clips)):
            samples = soundfile.read(clips[index], left, dtype="float32")[0]
            left -= len(samples)
            yield samples * rng.uniform(0.7, 1.0)


if __name__ == "__main__":
    main()
