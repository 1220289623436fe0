import resource
import tracemalloc

import numpy as np
import pytest

from daylong.algorithms.neural.evidence import Pieces
from daylong.algorithms.neural.pieces import N_CUES
from daylong.formats.kaldi.pieces import load_labelled, save_labelled


def test_a_recording_is_read_exactly_and_without_the_others(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "block.npy"
    recordings = [
        (Pieces(*(57_600 * rng.random((3, n)) for n in (2, N_CUES, 128))), rng.integers(9, size=3))
        for _ in range(2000)
    ]
    save_labelled(path, recordings)
    tracemalloc.start()
    heard, labels = load_labelled(path, 3 * 1234, 3)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    np.testing.assert_equal((heard, labels), recordings[1234])
    assert peak < path.stat().st_size / 20


@pytest.mark.parametrize("size", [2, 100])
def test_a_disk_that_fills_in_the_last_bytes_is_an_error(size, tmp_path):
    path = tmp_path / "block.npy"
    recordings = [(Pieces(*(np.ones((size, n)) for n in (2, N_CUES, 128))), np.zeros(size))]
    save_labelled(path, recordings)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size - 1, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            save_labelled(path, recordings)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
