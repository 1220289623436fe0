"""Stage 9 of the paper's system: agglomerative clustering of each recording's windows."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from daylong.algorithms.ivector.ahc import Clustering
from daylong.algorithms.ivector.calibration import AhcSettings, Threshold
from daylong.errors import InputError
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.scores import (
    factor_locations,
    load_scores,
    read_tuned,
    read_windows,
    recording_thresholds,
)
from daylong.runner import Jobs, group_blocks, stage

_BLOCK_WINDOWS = 5000


class _Task(NamedTuple):
    location: str
    threshold: Threshold
    num_speakers: int | None


@stage(9, scores=8, tuned=8)
def cluster_ahc(
    scores: Path, out: Path, settings: AhcSettings, jobs: Jobs, tuned: Path | None = None
) -> None:
    """Write the windows again, with `labels`. `tuned` holds a threshold tuned in stage 8."""
    locations, data = factor_locations(scores), read_windows(scores, 8)
    threshold = read_tuned(tuned) if settings.threshold == "tuned" else settings.threshold
    thresholds, windows = recording_thresholds(scores, threshold), data.by_recording()
    tasks = {
        name: _Task(location, thresholds[name], _count(name, data, settings, scores))
        for name, location in locations.items()
    }
    groups, sizes = group_blocks(tasks, lambda name: len(windows[name]), _BLOCK_WINDOWS)
    blocks = [[tasks[name] for name in group] for group in groups]
    parts = jobs.map(partial(_clusterer), blocks, out, "ahc", weights=sizes, suffix=".json")
    labels = (str(label) for part in parts for label in json.loads(part.read_bytes()))
    names = (window.utterance for name in tasks for window in windows[name])
    data.tables["labels"] = dict(zip(names, labels, strict=True))
    data.write(out)


def _count(name: str, data: DataDir, settings: AhcSettings, directory: Path) -> int | None:
    if settings.num_speakers or settings.threshold != "known_count":
        return settings.num_speakers
    if not data.recordings[name].num_speakers:
        message = f"no speaker count for {name}; add it to reco2num_spk, or set ahc.threshold"
        raise InputError(message, directory)
    return data.recordings[name].num_speakers


def _clusterer() -> Callable[[list[_Task], Path], None]:
    def cluster(tasks: list[_Task], path: Path) -> None:
        labels = []
        clusterings = map(Clustering, load_scores(task.location for task in tasks))
        for (_, threshold, count), clustering in zip(tasks, clusterings, strict=True):
            own = clustering.plain.cut_into(count) if count else clustering.cut(threshold)
            labels += (own + 1).tolist()
        path.write_text(json.dumps(labels), "utf-8")

    return cluster
