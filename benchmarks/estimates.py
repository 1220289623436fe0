"""How often `daylong estimate`'s intervals hold the truth in simulated studies, and its speed.

Women speak less where there are more siblings, and the biased classifier takes some of the
siblings' speech for theirs. Most studies are simulated as counts and given to the estimator; some
are written as files and go through the whole command.
"""

import argparse
import logging
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import DAYLONG, WORK, measure, report
from daylong.algorithms.estimation.correction import Clips, Days, corrected_mean, corrected_slope
from daylong.api.measuring import run_estimate

SLOTS = 40  # in a minute, each of which holds at most one turn
WOMAN, BY_SIBLINGS, BY_AGE = 6.0, -0.7, 0.03  # turns a minute, at 1.5 siblings and 18 months
TRUTH = {"mean": WOMAN, "siblings": BY_SIBLINGS, "age_months": BY_AGE}


class Design(NamedTuple):
    recall: float = 0.7  # on average; it varies between families
    mistaken: float = 0.6  # the share of the siblings' turns that is given to women
    spread: float = 0.25  # of the families' rates, relative to their mean
    burstiness: float = 1.0  # the relative variance of a day's minutes
    clips: int = 6  # of one minute, on each annotated day
    annotated: float = 1.0  # the share of the families


DESIGNS = {
    "biased": Design(),
    "good": Design(recall=0.92, mistaken=0.05, spread=0.15, clips=3),
    "useless": Design(recall=0.0),
    "half the families annotated": Design(annotated=0.5),
    "one clip a day": Design(clips=1),
    "skewed": Design(spread=0.6, burstiness=3.0),
}


class Study(NamedTuple):
    """Counts are (n_days, n_minutes, n_repeats). The repeats share the predictors."""

    predictors: np.ndarray  # (n_days, 3): ones, siblings and age
    women: np.ndarray
    siblings: np.ndarray
    found: np.ndarray  # of the women's turns
    mistaken: np.ndarray  # of the siblings'
    clips: tuple[np.ndarray, np.ndarray]  # each one's day and minute


def simulate(
    rng: np.random.Generator, design: Design, families: int, minutes: int, repeats: int = 1
) -> Study:
    """Return two days of each family."""
    annotated = max(round(design.annotated * families), 5)
    siblings = np.zeros(families)
    while np.ptp(siblings[:annotated]) == 0:
        siblings = rng.integers(0, 4, families)
    siblings, age = siblings.repeat(2), rng.uniform(6, 30, families).repeat(2)
    shape = (2 * families, minutes, repeats)

    def factor(variance: float, size: tuple[int, ...]) -> np.ndarray:
        return rng.gamma(1 / variance, variance, size)

    sigma = np.sqrt(np.log1p(design.spread**2))
    home = rng.lognormal(-(sigma**2) / 2, sigma, (families, 1, repeats)).repeat(2, axis=0)
    expected = WOMAN + BY_SIBLINGS * (siblings - 1.5) + BY_AGE * (age - 18)
    daily = expected[:, None, None] * home * factor(0.01, (2 * families, 1, repeats))
    women = rng.poisson(daily * factor(design.burstiness, shape))
    others = rng.poisson(1.5 * siblings[:, None, None] * factor(design.burstiness, shape))
    odds = factor(0.15, (families, 1, repeats)).repeat(2, axis=0) * design.recall
    found = rng.binomial(women, odds / (odds + 1 - design.recall))
    day = np.arange(2 * annotated).repeat(design.clips)
    minute = np.concatenate(
        [rng.choice(minutes, design.clips, False) for _ in range(2 * annotated)]
    )
    predictors = np.c_[np.ones(len(age)), siblings, age]
    return Study(
        predictors, women, others, found, rng.binomial(others, design.mistaken), (day, minute)
    )


def estimated(study: Study, listen: bool = True) -> np.ndarray:
    """Return (n_terms, 2, n_repeats): the bounds, with the classifier or without."""
    automatic = (study.found + study.mistaken) * float(listen)
    family, day = np.arange(len(automatic)) // 2, study.clips[0]
    days = Days(automatic.mean(axis=1), np.ones(len(family)), family, family)
    sides = (side[study.clips] for side in (1.0 * study.women, automatic))
    clips = Clips(*sides, day, np.ones(len(day)), np.zeros(len(day), bool))
    slopes = (corrected_slope(days, clips, study.predictors, term) for term in (1, 2))
    return np.array([fit[1:3] for fit in (corrected_mean(days, clips), *slopes)])


def from_counts(design: Design, families: int, studies: int) -> dict[str, float]:
    rng = np.random.default_rng(families)
    batches = [simulate(rng, design, families, 30, 10) for _ in range(studies // 10)]
    ours, alone = (
        np.concatenate([estimated(study, listen) for study in batches], axis=2)
        for listen in (True, False)
    )
    widths = np.diff(ours, axis=1).mean(axis=(1, 2)) / np.diff(alone, axis=1).mean(axis=(1, 2))
    return _coverage(ours) | {"width": widths.max()}


def from_files(families: int, studies: int) -> dict[str, float]:
    rng, bounds, automatic = np.random.default_rng(families), [], []
    for _ in range(studies):
        folder = write_study(simulate(rng, Design(), families, 20), rng)
        paths = {"recordings": folder / "lab.csv", "uem": folder / "ref.uem"}
        table = run_estimate(folder / "turns", folder / "ref.rttm", [*TRUTH][1:], **paths)
        rows = [row for row in table["estimates"].rows if row[:2] == ("FEM", "vocalizations")]
        bounds.append([row[5:7] for row in rows])
        automatic.append(rows[1][3] / 60)
    figures = _coverage(np.transpose(bounds, (1, 2, 0)) / 60)
    return figures | {"automatic slope on siblings": np.mean(automatic)}


def write_study(study: Study, rng: np.random.Generator) -> Path:
    folder = WORK / "estimates"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "turns").mkdir(parents=True)
    table, human, uem = ["recording,child,date,start_time,duration_s,siblings,age_months\n"], [], []
    for day, (_, siblings, age) in enumerate(study.predictors):
        name, annotated = f"day{day}", study.clips[1][study.clips[0] == day].tolist()
        seconds = 60 * study.women.shape[1]
        table.append(f"{name},c{day // 2},2025-03-0{1 + day % 2},7:00,{seconds},{siblings},{age}\n")
        uem += [f"{name} 1 {60 * minute} {60 * minute + 60}\n" for minute in annotated]
        automatic = []
        for minute, timing, truth, guess in _turns(study, day, rng):
            line = f"SPEAKER {name} 1 {timing} <NA> <NA> {{}} <NA> <NA>\n"
            automatic += [line.format(guess)] if guess else []
            human += [line.format(truth)] if minute in annotated else []
        (folder / "turns" / f"{name}.rttm").write_text("".join(automatic))
    for name, lines in {"lab.csv": table, "ref.rttm": human, "ref.uem": uem}.items():
        (folder / name).write_text("".join(lines))
    return folder


def _turns(study: Study, day: int, rng: np.random.Generator) -> Iterator[tuple[int, str, str, str]]:
    """Yield each turn's minute, start and length, true speaker and automatic one."""
    counts = np.hstack([side[day] for side in study[1:5]]).tolist()
    for minute, (women, siblings, found, mistaken) in enumerate(counts):
        pairs = [("FA1", "FA1")] * found + [("FA1", "")] * (women - found)
        pairs += [("UC1", "FA1")] * mistaken + [("UC1", "UC1")] * (siblings - mistaken)
        pairs += [("KCHI", "KCHI")] * rng.binomial(8, 0.5) + [("MA1", "MA1")] * rng.poisson(2)
        pairs += [("KCHI", "")] * rng.poisson(1) + [("MA1", "KCHI")] * rng.poisson(0.3)
        slots = max(SLOTS, len(pairs))
        for slot, pair in zip(rng.permutation(slots).tolist(), pairs, strict=False):
            yield minute, f"{60 * (minute + slot / slots):.3f} {48 / slots:.3f}", *pair


def _coverage(bounds: np.ndarray) -> dict[str, float]:
    return {
        term: 100 * np.mean((low <= truth) & (truth <= high))
        for (term, truth), (low, high) in zip(TRUTH.items(), bounds, strict=True)
    }


def speed() -> dict[str, object]:
    """Time both commands on sixty families of two 16-hour days."""
    rng = np.random.default_rng(0)
    folder = write_study(simulate(rng, Design(clips=15), 60, 16 * 60), rng)
    inputs = [folder / "turns", "--recordings", folder / "lab.csv", "--out", folder / "out"]
    clips = ["--ref", folder / "ref.rttm", "--uem", folder / "ref.uem"]
    commands = {"measure": [], "estimate": [*clips, "--predictors", "age_months", "siblings"]}
    turns = sum(path.read_text().count("\n") for path in (folder / "turns").iterdir())
    return {"turns": turns} | {
        name: measure([*DAYLONG, name, *inputs, *more])._asdict() for name, more in commands.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000, help="of each design, as counts")
    parser.add_argument("--file-studies", type=int, default=100, help="of each size, as files")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    sizes = (6, 20, 60)
    report(
        counts={
            name: {size: from_counts(design, size, args.studies) for size in sizes}
            for name, design in DESIGNS.items()
        },
        files={size: from_files(size, args.file_studies) for size in sizes},
        speed=speed(),
    )


if __name__ == "__main__":
    main()
