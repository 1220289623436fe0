import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daylong.algorithms.ivector.windows import (
    WindowSettings,
    share_overlaps,
    sliding_windows,
    training_windows,
    windows_to_turns,
)
from daylong.turns import Turn


def test_the_last_window_is_the_remainder():
    assert sliding_windows(1, 3.5, 1.5, 0.75) == [(1, 2.5), (1.75, 3.25), (2.5, 3.5)]
    assert len(sliding_windows(0.7, 2.2, 1.5, 0.75)) == 1


@given(st.integers(1, 9000), st.sampled_from([(1.5, 0.75), (0.15, 0.075), (1, 0.25), (0.5, 0.5)]))
def test_windows_share_out_exactly_their_segment(milliseconds, shape):
    start, end = 3.3, 3.3 + milliseconds / 1000
    spans = np.array(sliding_windows(start, end, *shape))
    own = share_overlaps(spans[::-1], np.zeros(len(spans)))[::-1]
    assert (own[:, 1] > own[:, 0]).all()
    np.testing.assert_allclose([start, *own[:, 1]], [*own[:, 0], end])


def test_overlapping_segments_keep_their_overlap():
    spans = np.array([[0, 1.5], [1, 2.5], [0.75, 2], [5, 6], [6, 7]])
    turns = windows_to_turns(spans, np.array(list("xyxzw")), list("ABCAA"))
    assert turns == [Turn(0, 1.125, "A"), Turn(1, 2.5, "B"), Turn(1.125, 2, "C"), Turn(5, 7, "A")]


@pytest.mark.parametrize(
    ("voiced", "expected"),
    [
        ([], []),
        ([(100, 200)], []),
        ([(100, 260)], [(0.8, 2.8)]),
        ([(100, 180), (200, 280)], [(0.85, 2.95)]),
        ([(100, 980)], [(0, 3), (8, 11)]),
    ],
)
def test_training_examples_come_from_widened_voiced_runs(voiced, expected):
    flags = np.zeros(1100, bool)
    for first, stop in voiced:
        flags[first:stop] = True
    found = training_windows(flags, 0.01, WindowSettings())
    np.testing.assert_allclose(found, expected, atol=0.06)
