"""Stage 8, on a development set: the threshold that gives the lowest DER."""

import json
import math
from pathlib import Path

import numpy as np

from daylong.algorithms.scoring import pool, score_clips
from daylong.errors import InputError
from daylong.filenames import REF_RTTM, REF_UEM
from daylong.formats.annotations.rttm import read_rttm, read_uem
from daylong.formats.kaldi.scores import HISTOGRAM, TUNING, factor_locations, sweep
from daylong.runner import stage, write_text

_CANDIDATES = 41


@stage(8, scores=8, data=0)
def tune_threshold(scores: Path, data: Path, out: Path) -> None:
    """Write tuning.json, from a set's scores and its data directory's ref.rttm and ref.uem."""
    factor_locations(scores)
    if not (data / REF_RTTM).exists():
        raise InputError("no ref.rttm is there; tune on a corpus that has annotations", data)
    if not (scores / HISTOGRAM).exists():
        raise InputError("no recording has three windows; tune on more speech", scores)
    refs = read_rttm(data / REF_RTTM)
    uems = read_uem(data / REF_UEM) if (data / REF_UEM).exists() else None
    tried = {
        threshold: pool(score_clips(refs, turns, uems).values()).der
        for threshold, turns in sweep(scores, _candidates(scores))
    }
    if any(map(math.isnan, tried.values())):
        raise InputError("ref.rttm marks no speech; tune on a corpus that has some", data)
    lowest = min(tried.values())
    best = [threshold for threshold, der in tried.items() if der == lowest]
    # Of a run of equally good thresholds, the middle one is the safest on other data.
    tuning = {"threshold": best[len(best) // 2], "der": lowest, "tried": list(tried.items())}
    write_text(out / TUNING, json.dumps(tuning) + "\n")


def _candidates(scores: Path) -> list[float]:
    """Return evenly spaced quantiles of the set's scores, from the lowest to the highest."""
    figure = json.loads((scores / HISTOGRAM).read_bytes())
    below = np.cumsum([0, *figure["counts"]])
    return np.interp(np.linspace(0, below[-1], _CANDIDATES), below, figure["edges"]).tolist()
