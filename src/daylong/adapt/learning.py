"""Tune the activity network without each fold, and for each point of the learning curve."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daylong.adapt.frames import load_frames, open_model, take_frames
from daylong.adapt.material import Material
from daylong.algorithms.adaptation.backprop import Arrays
from daylong.algorithms.adaptation.calibration import HeldOut
from daylong.algorithms.adaptation.grafting import Blend
from daylong.algorithms.adaptation.parts import Amounts, Part, offsets
from daylong.algorithms.adaptation.rehearsal import unpack
from daylong.algorithms.adaptation.tuning import count_steps, tune
from daylong.algorithms.neural import activity
from daylong.algorithms.neural.segmentation import activity_frames
from daylong.algorithms.neural.speech import SpeechSettings
from daylong.diarize.route import System
from daylong.formats.models.directory import load_arrays, save_arrays
from daylong.runner import Jobs

REHEARSAL = Path(__file__).with_name("rehearsal.npz")  # from utils/make_rehearsal.py
CURVE = (0.25, 0.5, 1.0)  # shares of the annotation that the learning curve tries
_MOST_HELD_OUT = 200_000  # frames that calibrate. Neighbours are alike, so skipping loses little.
_ANSWERS = ".answers"


class Lessons(NamedTuple):
    fold_weights: list[Path]  # of the upper layers, tuned without each fold
    blend: Blend
    settings: SpeechSettings  # with the segmentation model's vote weighed anew
    teachable: np.ndarray  # for each of `activity.OUTPUTS`, whether enough is annotated
    curves: dict[Part, list[float]]  # held-out errors: unadapted, then for each share of CURVE

    def weights(self, fold: int | None = None) -> Arrays:
        """Return the weights that never heard one fold, or else the mean of those of all folds.

        The mean knows every clip, and varies less with chance than a further tuning would.
        """
        files = self.fold_weights if fold is None else [self.fold_weights[fold]]
        each = [*map(load_arrays, files)]
        return {name: np.mean([weights[name] for weights in each], 0) for name in each[0]}


class _Fit(NamedTuple):
    taught: list[Path]
    held_out: list[Path]
    steps: int


def learn(material: Material, system: System, out: Path, jobs: Jobs) -> Lessons:
    files, settings = take_frames(material, system, out, jobs), system.config.speech
    by_share = [_fits(files, material, share) for share in CURVE]
    fits = [fit for some in by_share for fit in some]
    stride = max(material.seconds / activity.FRAME_SECONDS / _MOST_HELD_OUT, 1)
    task = partial(_tuner, system.model, settings, stride)
    sizes = [fit.steps + 1 for fit in fits]
    results = iter(jobs.map(task, fits, out, "tuning", weights=sizes, suffix=".npz"))

    in_order = [file for fit in by_share[-1] for file in fit.held_out]
    logits, votes, targets = (
        np.concatenate([_spaced(load_frames(file)[field], stride) for file in in_order])
        for field in ("logits", "votes", "targets")
    )
    amounts = Amounts.of(load_frames(file)["targets"] for file in files)
    held_out = HeldOut(logits, votes, targets, amounts, settings)
    curves = {part: [held_out.error(part, logits, settings)] for part in held_out.parts}
    for some in by_share:
        weights = [next(results) for _ in some]
        answers = [load_arrays(path.with_suffix(_ANSWERS))["logits"] for path in weights]
        found = held_out.calibrate(np.concatenate(answers))
        for part, error in found.errors.items():
            curves[part].append(error)
    return Lessons(weights, found.blend, found.settings, amounts.teachable, curves)


def _fits(files: Sequence[Path], material: Material, share: float) -> list[_Fit]:
    """Return fits that hold out every clip once, fold after fold, and learn a share of the rest.

    A share of a half or less leaves room to hold out half of the folds at once, which is quicker.
    """
    n_folds, folds = material.n_folds, np.array(material.folds)
    learnt, fits = 1 - 1 / n_folds, []
    count = max(round(share * learnt * len(files)), 1)
    steps = round(count_steps(learnt * material.seconds) * share**0.5)
    for group in np.array_split(range(n_folds), n_folds if share == 1 else 2):
        others = [*compress(files, ~np.isin(folds, group))]
        held_out = [file for fold in group for file in compress(files, folds == fold)]
        # Consecutive clips, since less annotation would also be of fewer people.
        fits.append(_Fit(others if share == 1 else others[:count], held_out, steps))
    return fits


def _tuner(model: Path, settings: SpeechSettings, stride: float) -> Callable[[_Fit, Path], None]:
    hearing, upper = open_model(model)
    rehearsal = [*map(hearing.frames, unpack(load_arrays(REHEARSAL)["scenes"]))]

    def write(fit: _Fit, path: Path) -> None:
        clips = [partial(load_frames, file) for file in fit.taught]
        tuned = upper._replace(weights=tune(upper, clips, rehearsal, offsets(settings), fit.steps))
        spectra = (load_frames(file)["spectrum"] for file in fit.held_out)
        answers = [_spaced(activity_frames(tuned.logits, each, 1), stride) for each in spectra]
        save_arrays(path, tuned.weights)
        save_arrays(path.with_suffix(_ANSWERS), {"logits": np.concatenate(answers)})

    return write


def _spaced(rows: np.ndarray, stride: float) -> np.ndarray:
    return rows[np.arange(0, len(rows), stride).astype(int)]
