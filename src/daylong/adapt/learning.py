"""Tune the activity network for each fold, each point of the learning curve, and the model."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daylong.adapt.frames import load_frames, take_frames
from daylong.adapt.material import Material
from daylong.algorithms.adaptation.calibration import HeldOut
from daylong.algorithms.adaptation.grafting import Blend, split
from daylong.algorithms.adaptation.parts import Amounts, Part, by_tick, offsets
from daylong.algorithms.adaptation.rehearsal import unpack
from daylong.algorithms.adaptation.tuning import tune
from daylong.algorithms.neural import activity
from daylong.algorithms.neural.segmentation import activity_frames
from daylong.algorithms.neural.speech import SpeechSettings
from daylong.diarize.route import System
from daylong.formats.models.directory import load_arrays, read_model, save_arrays
from daylong.formats.models.networks import ACTIVITY, open_network
from daylong.runner import Jobs

REHEARSAL = Path(__file__).with_name("rehearsal.npz")  # from utils/make_rehearsal.py
CURVE = (0.25, 0.5, 1.0)  # shares of the annotation that the learning curve tries
_MOST_HELD_OUT = 200_000  # frames that calibrate. Neighbours are alike, so skipping loses little.
_ANSWERS = ".answers"


class Lessons(NamedTuple):
    weights: Path  # of the upper layers, tuned on all clips
    fold_weights: list[Path]  # tuned without each fold
    blend: Blend
    settings: SpeechSettings  # with the segmentation model's vote weighed anew
    teachable: np.ndarray  # for each of `activity.OUTPUTS`, whether enough is annotated
    curves: dict[Part, list[float]]  # held-out errors: unadapted, then for each share of CURVE


class _Fit(NamedTuple):
    taught: list[Path]
    held_out: list[Path]


def learn(material: Material, system: System, out: Path, jobs: Jobs) -> Lessons:
    files, settings = take_frames(material, system, out, jobs), system.config.speech
    fits = [*_cross_validation(files, material.folds), _Fit(files, [])]
    stride = max(material.seconds / activity.FRAME_SECONDS / _MOST_HELD_OUT, 1)
    task = partial(_tuner, system.model, settings, stride)
    sizes = [len(fit.taught) for fit in fits]
    *by_fold, weights = jobs.map(task, fits, out, "tuning", weights=sizes, suffix=".npz")

    in_order = [file for fit in fits[: material.n_folds] for file in fit.held_out]
    logits, votes, targets = (
        np.concatenate([_spaced(load_frames(file)[field], stride) for file in in_order])
        for field in ("logits", "votes", "targets")
    )
    teachable = Amounts.of(load_frames(file)["targets"] for file in files).teachable
    held_out = HeldOut(logits, votes, targets, teachable, settings)
    curves = {part: [held_out.error(part, logits, settings)] for part in held_out.parts}
    for first in range(0, len(by_fold), material.n_folds):
        fold_weights = by_fold[first : first + material.n_folds]
        answers = [load_arrays(path.with_suffix(_ANSWERS))["logits"] for path in fold_weights]
        found = held_out.calibrate(np.concatenate(answers))
        for part, error in found.errors.items():
            curves[part].append(error)
    return Lessons(weights, fold_weights, found.blend, found.settings, teachable, curves)


def _cross_validation(files: Sequence[Path], folds: Sequence[int]) -> list[_Fit]:
    """Return a fit for each share of CURVE and, within that, each fold."""
    fits, n_folds = [], max(folds) + 1
    for share in CURVE:
        for fold in range(n_folds):
            own = [file for file, number in zip(files, folds, strict=True) if number == fold]
            others = [file for file, number in zip(files, folds, strict=True) if number != fold]
            # Consecutive clips, since less annotation would also be of fewer people.
            first = fold * len(others) // n_folds
            fits.append(_Fit((2 * others)[first:][: max(round(share * len(others)), 1)], own))
    return fits


def _tuner(model: Path, settings: SpeechSettings, stride: float) -> Callable[[_Fit, Path], None]:
    outputs = read_model(model).outputs
    rehearsal = unpack(load_arrays(REHEARSAL)["scenes"], open_network(model / ACTIVITY), outputs)
    lower_layers, upper = split((model / ACTIVITY).read_bytes(), outputs)
    network = open_network(lower_layers)

    def lower(filterbanks: np.ndarray) -> np.ndarray:
        return network(filterbanks)[:, :, 0].transpose(0, 2, 1)

    def write(fit: _Fit, path: Path) -> None:
        clips = [partial(load_frames, file) for file in fit.taught]
        tuned = upper._replace(weights=tune(lower, upper, clips, rehearsal, offsets(settings)))
        answers = [np.zeros((0, activity.N_OUTPUTS), np.float32)]
        for file in fit.held_out:
            filterbanks = by_tick(load_frames(file))
            logits = activity_frames(lambda window: tuned.logits(lower(window)), filterbanks)
            answers.append(_spaced(logits, stride))
        save_arrays(path, tuned.weights)
        save_arrays(path.with_suffix(_ANSWERS), {"logits": np.concatenate(answers)})

    return write


def _spaced(rows: np.ndarray, stride: float) -> np.ndarray:
    return rows[np.arange(0, len(rows), stride).astype(int)]
