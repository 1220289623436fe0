"""The directories of stages 6, 8 and 9: windows with their vectors, pair scores and labels.

Each is a data directory whose segments are windows, and whose `utt2parent` names the stretch of
speech that each was cut from. Stage 8 stores a recording's scores as their two factors side by
side, a row a window in time order: the size of the vectors, not of the pairs.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from daylong.algorithms.ivector.ahc import Clustering
from daylong.algorithms.ivector.calibration import Threshold, check_threshold
from daylong.algorithms.ivector.plda import PairScores
from daylong.algorithms.ivector.windows import windows_to_turns
from daylong.errors import InputError
from daylong.formats.kaldi.archive import load_arrays
from daylong.formats.kaldi.datadir import DataDir, Segment
from daylong.formats.kaldi.scp import read_pairs
from daylong.turns import Turn

PARENTS = "utt2parent"
FACTORS = "score_factors.scp"
CALIBRATION = "calibration.json"
HISTOGRAM = "histogram.json"
TUNING = "tuning.json"


def read_windows(directory: Path, stage: int, *tables: str) -> DataDir:
    """Read the windows and tables of `stage`. Without `utt2parent`, recordings are the parents."""
    for name in tables:
        if not (directory / name).exists():
            raise InputError(f"no {name} is there; name the directory of stage {stage}", directory)
    if (directory / PARENTS).exists():
        return DataDir.read(directory, PARENTS, *tables)
    data = DataDir.read(directory, *tables)
    data.tables[PARENTS] = {window.utterance: window.recording for window in data.segments}
    return data


def load_vectors(data: DataDir, windows: Sequence[Segment]) -> np.ndarray:
    """Return the vectors, (n, dim), of one or more windows."""
    vectors = list(load_arrays(data.tables["vectors.scp"][w.utterance] for w in windows))
    if len({vector.shape for vector in vectors}) > 1 or vectors[0].ndim != 1:
        raise InputError("the entries of vectors.scp are not vectors of one size; rerun stage 6")
    stacked = np.array(vectors)
    for index in np.flatnonzero(~np.isfinite(stacked).all(axis=1)).tolist():
        raise InputError(f"{windows[index].utterance}: its vector holds NaN; rerun stage 6")
    return stacked


def check_dimensions(vectors: np.ndarray, dim: int) -> None:
    if vectors.shape[1] != dim:
        raise InputError(
            f"the vectors have {vectors.shape[1]} dimensions and the PLDA's have {dim};"
            " extract both with one model"
        )


def factor_locations(directory: Path) -> dict[str, str]:
    """Return where the scores are of each recording that has windows."""
    if not (directory / FACTORS).exists():
        raise InputError(f"no {FACTORS} is there; name the directory of stage 8", directory)
    return read_pairs(directory / FACTORS)


def load_scores(locations: Iterable[str]) -> Iterator[PairScores]:
    return (PairScores(*np.hsplit(factors, 2)) for factors in load_arrays(locations))


def recording_thresholds(directory: Path, threshold: Threshold) -> Mapping[str, Threshold]:
    """Return each scored recording's threshold, as a number or on the paper's scale."""
    calibration = json.loads((directory / CALIBRATION).read_bytes())
    if threshold == "per_recording":
        return calibration["per_recording"]
    return dict.fromkeys(calibration["per_recording"], calibration.get(threshold, threshold))


def read_tuned(directory: Path | None) -> float:
    if directory is None or not (directory / TUNING).exists():
        message = 'ahc.threshold is "tuned"; run steps/tune_threshold.py, and pass it as --tuned'
        raise InputError(message, directory)
    return json.loads((directory / TUNING).read_bytes())["threshold"]


def labelled_turns(
    data: DataDir, windows: Sequence[Segment], labels: Iterable[object]
) -> list[Turn]:
    """Return the turns of one recording's windows."""
    spans = np.array([(window.start, window.end) for window in windows]).reshape(-1, 2)
    parents = np.array([data.tables[PARENTS][window.utterance] for window in windows])
    return windows_to_turns(spans, parents, [f"speaker{label}" for label in labels])


def sweep(
    directory: Path, thresholds: Iterable[Threshold]
) -> Iterator[tuple[Threshold, dict[str, list[Turn]]]]:
    """Yield every recording's turns at each threshold, from stage 8's scores, clustering once."""
    locations, data = factor_locations(directory), read_windows(directory, 8)
    clusterings = dict(
        zip(locations, map(Clustering, load_scores(locations.values())), strict=True)
    )
    windows = data.by_recording()
    for threshold in thresholds:
        check_threshold(threshold)
        turns: dict[str, list[Turn]] = {name: [] for name in windows}
        for name, own in recording_thresholds(directory, threshold).items():
            turns[name] = labelled_turns(data, windows[name], clusterings[name].cut(own) + 1)
        yield threshold, turns
