from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from daylong.adapt.learning import CURVE, Lessons, _fits
from daylong.adapt.material import Material
from daylong.algorithms.adaptation.folds import Clip
from daylong.formats.models.directory import save_arrays


@given(st.integers(2, 4), st.lists(st.integers(0, 3), max_size=30))
def test_each_point_of_the_curve_holds_out_every_clip_from_a_fit_that_never_heard_its_fold(n, more):
    folds = [*range(n), *(fold % n for fold in more)]
    files = list(range(len(folds)))
    material = Material(Path(), {}, {}, [Clip("a", 0, 60)] * len(folds), folds, "families")
    for share in CURVE:
        fits = _fits(files, material, share)
        assert [file for fit in fits for file in fit.held_out] == sorted(
            files, key=folds.__getitem__
        )
        for fit in fits:
            assert fit.taught
            assert not {folds[file] for file in fit.taught} & {folds[file] for file in fit.held_out}
    assert [len(fit.taught) + len(fit.held_out) for fit in fits] == [len(files)] * n


def test_a_fold_is_tried_with_its_own_weights_and_the_model_gets_their_mean(tmp_path):
    files = [tmp_path / "0.npz", tmp_path / "1.npz"]
    for file, value in zip(files, (1, 4), strict=True):
        save_arrays(file, {"bias": np.full(1, value, "f")})
    lessons = Lessons(files, None, None, None, {})
    assert [lessons.weights(fold)["bias"].item() for fold in (0, 1, None)] == [1, 4, 2.5]
