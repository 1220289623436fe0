import resource
import tracemalloc

import numpy as np
import pytest

from daylong.algorithms.neural.clustering import Clustered
from daylong.algorithms.neural.context import Home
from daylong.algorithms.neural.evidence import Pieces
from daylong.algorithms.neural.pieces import N_CUES
from daylong.formats.kaldi.homes import read_homes
from daylong.formats.kaldi.pieces import load_clustered, save_clustered


def clustered(rng, size):
    speech = Pieces(*(57_600 * rng.random((size, n)) for n in (2, N_CUES, 128)))
    return Clustered(speech, np.arange(size), rng.integers(9, size=size), rng.random((9, 4)))


def test_a_recording_is_read_exactly_and_without_the_others(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "block.npy"
    recordings = [clustered(rng, 3) for _ in range(1200)]  # far more than a read buffer
    offsets = save_clustered(path, recordings)
    tracemalloc.start()
    found = load_clustered(path, offsets[234])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    np.testing.assert_equal(found, recordings[234])
    assert peak < path.stat().st_size / 20


@pytest.mark.parametrize("size", [2, 100])
def test_a_disk_that_fills_in_the_last_bytes_is_an_error(size, tmp_path):
    path = tmp_path / "block.npy"
    recordings = [clustered(np.random.default_rng(0), size)]
    save_clustered(path, recordings)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size - 1, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            save_clustered(path, recordings)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_household_is_read_where_the_table_gives_numbers(tmp_path):
    rows = "recording,age_months,mother,father,siblings\na,9.5,1,0,2\nb,,Anna,NA,\n"
    (tmp_path / "clips.csv").write_text(rows)
    assert read_homes(tmp_path) == {"a": Home(9.5, True, False, 2), "b": Home()}
