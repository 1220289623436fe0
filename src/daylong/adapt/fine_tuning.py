"""Fine-tune the activity network once for each fold, and once on all of them."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy.special import expit

from daylong.adapt.frames import MOST_FRAMES, TICKS, Excerpt, excerpts
from daylong.adapt.material import Material
from daylong.algorithms.adaptation.parts import balance, known_targets, offsets, teachable
from daylong.algorithms.neural import activity
from daylong.algorithms.neural.segmentation import Network, activity_frames
from daylong.algorithms.neural.speech import SpeechSettings
from daylong.algorithms.signal.features import FbankSettings, log_mel
from daylong.diarize.route import System
from daylong.errors import InputError
from daylong.formats.models.activity import open_activity
from daylong.formats.models.directory import read_model
from daylong.formats.models.networks import ACTIVITY
from daylong.runner import Jobs, job_threads


def require_pytorch() -> None:
    if not (find_spec("torch") and find_spec("onnx")):
        raise InputError("fine-tuning needs PyTorch; run pip install '.[train]'")


def tune_networks(
    material: Material, system: System, outputs: Sequence[str], out: Path, jobs: Jobs
) -> list[Path]:
    """Return the network that did not learn from each fold, and last the one that knows all."""
    every = math.ceil(material.seconds / activity.FRAME_SECONDS / MOST_FRAMES)
    clips = excerpts(material)
    blocks = [[c for c in clips if c.fold != fold][::every] for fold in range(material.n_folds + 1)]
    task = partial(_tuner, system.model, system.config.speech, list(outputs))
    return jobs.map(task, blocks, out, "tuning", suffix=".onnx")


def _tuner(
    model: Path, settings: SpeechSettings, outputs: list[str]
) -> Callable[[list[Excerpt], Path], None]:
    import torch

    from daylong.algorithms.adaptation.tuning import tune

    network, names = open_activity(model), read_model(model).outputs
    columns, added = [*map(activity.OUTPUTS.index, outputs)], offsets(settings)

    def write(block: list[Excerpt], path: Path) -> None:
        torch.set_num_threads(job_threads())
        parts = zip(*(_frames(excerpt, network, names) for excerpt in block), strict=True)
        filterbanks, logits, known = map(np.concatenate, parts)
        known[known[:, activity.SPEECH] == 0, activity.TYPES] = 0
        known[:, ~teachable(known, activity.FRAME_SECONDS)] = np.nan
        # Where the annotations say nothing, the network is held to its old answers.
        targets = np.where(np.isnan(known), expit(logits + added), known)
        weights, typed = np.ones_like(targets), balance(np.nan_to_num(known[:, activity.TYPES]))
        weights[typed > 0, activity.TYPES] = typed[typed > 0, None]
        lessons = (own[..., columns] for own in (targets, weights, added))
        path.write_bytes(tune((model / ACTIVITY).read_bytes(), filterbanks, *lessons))

    return write


def _frames(excerpt: Excerpt, network: Network, names: Sequence[str]) -> tuple[np.ndarray, ...]:
    filterbanks = log_mel(excerpt.samples(), FbankSettings())
    n_frames = len(filterbanks) // TICKS
    return (
        filterbanks[: n_frames * TICKS].reshape(n_frames, TICKS, -1).astype(np.float16),
        activity.by_name(activity_frames(network, filterbanks)[:n_frames], names),
        known_targets(excerpt.turns, n_frames, excerpt.has_individuals),
    )
