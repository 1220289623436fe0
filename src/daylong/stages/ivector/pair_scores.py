"""Stage 8: PLDA scores for every pair of a recording's windows, and thresholds fitted to them."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daylong.algorithms.ivector.calibration import (
    PairScoreSettings,
    fit_two_gaussians,
    histogram,
    score_histogram,
)
from daylong.algorithms.ivector.plda import Plda, Whitening, pair_scores
from daylong.formats.kaldi.archive import write_archive
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.scores import (
    CALIBRATION,
    FACTORS,
    HISTOGRAM,
    check_dimensions,
    load_vectors,
    read_windows,
)
from daylong.formats.kaldi.scp import write_pairs
from daylong.formats.kaldi.splitting import recording_blocks
from daylong.formats.models.parts import PLDA, load_part, require_part
from daylong.runner import Jobs, final_path, stage, write_text

_BLOCK_SECONDS = 3600.0


class _Scored(NamedTuple):
    recording: str
    location: str
    centres: list[float]
    counts: list[float]


@stage(8, vectors=6, plda=7)
def score_pairs(
    vectors: Path, plda: Path, out: Path, settings: PairScoreSettings, jobs: Jobs
) -> None:
    """Write the windows again, with score_factors.scp, calibration.json and histogram.json."""
    task = partial(_scorer, require_part(plda, PLDA, 7), settings)
    data = read_windows(vectors, 6, "vectors.scp")
    blocks, seconds = recording_blocks(data, _BLOCK_SECONDS)
    parts = jobs.map(task, blocks, out, "scores", weights=seconds, suffix=".json", keep=True)
    scored = [_Scored(*row) for part in parts for row in json.loads(part.read_bytes())]
    write_pairs(out / FACTORS, {row.recording: row.location for row in scored})
    _calibrate(scored, out)
    data.write(out)


def _scorer(model: Path, settings: PairScoreSettings) -> Callable[[DataDir, Path], None]:
    whitening, plda = load_part(model, Whitening), load_part(model, Plda)

    def score(block: DataDir, path: Path) -> None:
        histograms = {}

        def factors() -> Iterator[tuple[str, np.ndarray]]:
            for name, windows in block.by_recording().items():
                if windows:
                    check_dimensions(vectors := load_vectors(block, windows), len(plda.mean))
                    scores = pair_scores(whitening.apply(vectors), plda, settings.target_energy)
                    histograms[name] = [part.tolist() for part in score_histogram(scores)]
                    yield name, np.hstack(scores)

        ark = path.with_suffix(".ark")
        locations = write_archive(ark, factors(), final_path(ark))
        rows = [_Scored(name, place, *histograms[name]) for name, place in locations.items()]
        path.write_text(json.dumps(rows), "utf-8")

    return score


def _calibrate(scored: list[_Scored], out: Path) -> None:
    """A recording too short to fit takes the others' mean threshold, or else an LLR of 0."""
    usable = [row for row in scored if any(row.counts)]
    own: dict[str, float] = {}
    calibrated = pooled = 0.0
    if usable:
        centres = np.array([row.centres for row in usable])
        counts = np.array([row.counts for row in usable])
        thresholds = fit_two_gaussians(centres, counts).threshold
        own = dict(zip((row.recording for row in usable), thresholds.tolist(), strict=True))
        calibrated = float(thresholds.mean())
        pooled = _write_pooled(centres.ravel(), counts.ravel(), calibrated, out)
    each = {row.recording: own.get(row.recording, calibrated) for row in scored}
    summary = {"calibrated": calibrated, "pooled": pooled, "per_recording": each}
    write_text(out / CALIBRATION, json.dumps(summary, indent=1) + "\n")


def _write_pooled(centres: np.ndarray, pairs: np.ndarray, calibrated: float, out: Path) -> float:
    """Write the histogram of all recordings' scores, and return the threshold fitted to it."""
    counts, edges = histogram(centres, pairs)
    fit = fit_two_gaussians((edges[:-1] + edges[1:]) / 2, counts)
    figure = {
        "edges": edges.tolist(),
        "counts": counts.tolist(),
        "weights": fit.weights.tolist(),
        "means": fit.means.tolist(),
        "variances": [float(fit.variance)] * 2,
        "threshold": calibrated,
    }
    write_text(out / HISTOGRAM, json.dumps(figure) + "\n")
    return float(fit.threshold)
