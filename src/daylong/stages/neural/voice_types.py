"""Stage 7 of a neural regime: fit the voice types to a lab's annotations, if that helps."""

import json
import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daylong.algorithms.neural.activity import VOICE_TYPES
from daylong.algorithms.neural.refinement import type_coverage
from daylong.algorithms.neural.voice_types import fit_correction, type_features, type_probabilities
from daylong.errors import InputError
from daylong.filenames import REF_RTTM
from daylong.formats.annotations import read_rttm
from daylong.formats.kaldi.pieces import TYPE_CORRECTION, load_pieces, read_families, read_pieces
from daylong.formats.models.directory import save_arrays
from daylong.runner import stage, write_text

_FOLDS = 5
_CLEAR = 0.7  # share of a piece that one type must cover alone

log = logging.getLogger(__name__)


class _Examples(NamedTuple):
    features: np.ndarray
    types: np.ndarray
    seconds: np.ndarray
    families: np.ndarray


@stage(7, vectors=6, data=0)
def train_voice_types(vectors: Path, data: Path, out: Path) -> None:
    """Write voice_types.json, on families held out in turn, and the correction if it helped."""
    features, types, seconds, families = _examples(vectors, data)
    names, numbers = np.unique(families, return_inverse=True)
    if len(names) < 2:
        raise InputError("voice types need annotations of two families or more; add some", data)
    guesses, folds = np.zeros_like(types), numbers % _FOLDS
    for held_out in (folds == fold for fold in np.unique(folds)):
        correction = fit_correction(features[~held_out], types[~held_out], seconds[~held_out])
        guesses[held_out] = type_probabilities(features[held_out], correction).argmax(1)
    before = _f_scores(types, type_probabilities(features, None).argmax(1), seconds)
    after = _f_scores(types, guesses, seconds)
    helped = after["mean"] > before["mean"]
    verdict = "it is used" if helped else "it did not help, and is not used"
    message = "Voice types on held-out families: mean F %.1f before retraining, %.1f after; %s."
    log.info(message, before["mean"], after["mean"], verdict)
    report = {"families": len(names), "before": before, "after": after, "used": helped}
    write_text(out / "voice_types.json", json.dumps(report, indent=1) + "\n")
    if helped:
        save_arrays(out / TYPE_CORRECTION, {"correction": fit_correction(features, types, seconds)})


def _examples(vectors: Path, data: Path) -> _Examples:
    pieces, families, parts = read_pieces(vectors), read_families(data), []
    reference = read_rttm(data / REF_RTTM) if (data / REF_RTTM).exists() else {}
    for name, segments in pieces.by_recording().items():
        if segments:
            heard = load_pieces(pieces, segments)
            shares = type_coverage(heard, reference.get(name, []))
            clear = 2 * shares.max(1) - shares.sum(1) >= _CLEAR
            family = np.full(len(segments), families.get(name, name))
            columns = (type_features(heard), shares.argmax(1), heard.seconds, family)
            parts.append([column[clear] for column in columns])
    if not sum(len(part[0]) for part in parts):
        raise InputError("no speech has a voice type; name the speakers CHI, FA1, MA1, UC1", data)
    return _Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _f_scores(types: np.ndarray, guesses: np.ndarray, seconds: np.ndarray) -> dict[str, float]:
    scores = {}
    for index in np.unique(types):
        true, guessed = seconds * (types == index), seconds * (guesses == index)
        right = true[guesses == index].sum()
        scores[VOICE_TYPES[index].value] = round(float(200 * right / (true + guessed).sum()), 1)
    return scores | {"mean": round(float(np.mean(list(scores.values()))), 1)}
