import subprocess

import kaldiio
import numpy as np
import pytest
from archives import read_scp

from daylong.errors import InputError
from daylong.formats.kaldi.archive import load_arrays, write_archive
from daylong.formats.kaldi.scp import write_pairs

rng = np.random.default_rng(0)
MATRICES = {"a": rng.normal(size=(40, 6)), "é": rng.normal(size=(1, 6))}
VECTORS = {"a": np.array([1, 0.5, -3e-9]), "b": np.array([2.0])}


def assert_same(found, expected, error=1e-6):
    found = dict(found)
    assert list(found) == list(expected)
    for key, array in expected.items():
        assert (found[key].dtype, found[key].shape) == (np.float32, array.shape)
        np.testing.assert_allclose(found[key], array, atol=error)


@pytest.mark.parametrize(
    ("arrays", "command", "form", "error"),
    [
        (MATRICES, ["copy-feats"], "ark", 1e-6),
        (MATRICES, ["copy-feats"], "ark,t", 1e-5),
        (MATRICES, ["copy-feats", "--compress", "--compression-method=2"], "ark", 0.03),
        (MATRICES, ["copy-feats", "--compress", "--compression-method=3"], "ark", 1e-4),
        (MATRICES, ["copy-feats", "--compress", "--compression-method=5"], "ark", 0.03),
        (VECTORS, ["copy-vector"], "ark", 1e-6),
        (VECTORS, ["copy-vector"], "ark,t", 1e-6),
    ],
)
def test_kaldi_reads_ours_and_we_read_theirs(tmp_path, program, arrays, command, form, error):
    ours, theirs = tmp_path / "our file.ark", tmp_path / "their file.ark"
    write_pairs(tmp_path / "our.scp", write_archive(ours, arrays.items()))
    files = [f"scp:{tmp_path}/our.scp", f"{form},scp:{theirs},{tmp_path}/their.scp"]
    subprocess.run([program(command[0]), *command[1:], *files], check=True, capture_output=True)
    assert_same(read_scp(tmp_path / "their.scp"), arrays, error)


def test_ranges_are_inclusive(tmp_path):
    location = write_archive(tmp_path / "a:1[2].ark", MATRICES.items())["a"]
    found = load_arrays([f"{location}[3:5]", f"{location}[0:9,2:2]", f"{location}[:,0:1]"])
    matrix = MATRICES["a"]
    assert_same(enumerate(found), dict(enumerate([matrix[3:6], matrix[:10, 2:3], matrix[:, :2]])))


@pytest.mark.parametrize("arrays", [MATRICES, VECTORS])
@pytest.mark.parametrize("lost", [1, 4, 8, 12])
def test_a_truncated_archive_is_refused(tmp_path, arrays, lost):
    path = tmp_path / "a.ark"
    locations = write_archive(path, arrays.items())
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(InputError, match=r"a\.ark: cut short"):
        list(load_arrays(locations.values()))


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled_or_run(tmp_path):
    ran, ark, scp = tmp_path / "ran", tmp_path / "a.ark", tmp_path / "a.scp"
    kaldiio.save_ark(str(ark), {"a": Touch(ran)}, scp=str(scp), write_function="pickle")
    with pytest.raises(InputError, match="not an archive"):
        list(read_scp(scp))
    with pytest.raises(InputError, match="never run"):
        list(load_arrays([f"touch {ran} |"]))
    assert not ran.exists()
