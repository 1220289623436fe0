"""Where a regime keeps what the report reads."""

from pathlib import Path
from typing import NamedTuple

from daylong.algorithms.score_settings import ScoreSettings

SCORES = "scores.csv"  # stage 11's, and that of the thresholds to compare
SUMMARY = "summary.json"
SWEEP = "sweep.csv"
SCORE_COLUMNS = ("der", "jer", "speech_s", "error_s", "ref_speakers", "hyp_speakers")


class Run(NamedTuple):
    """One regime's directories for one test set."""

    regime: str
    turns: Path
    der: Path
    thresholds: Path | None  # None for a system that has no PLDA scores to cut
    threshold: str  # the regime's own; empty for such a system
    scoring: ScoreSettings
    has_reference_speech: bool


class Trial(NamedTuple):
    """A test set and the runs on it, of which the first is the report's own."""

    name: str
    data: Path
    runs: list[Run]
    histogram: Path | None
    notes: list[str]


def rttm_name(threshold: object) -> str:
    return f"{threshold}.rttm".replace(":", "_")
