import numpy as np
import pytest

from daylong.errors import InputError
from daylong.formats.models.directory import map_arrays

ARRAYS = {"rows": np.arange(12, dtype="f4").reshape(3, 4), "columns": np.eye(3, 2).T, "one": 7.0}


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_mapped_arrays_are_those_saved(tmp_path, save):
    save(tmp_path / "a.npz", **ARRAYS)
    mapped = map_arrays(tmp_path / "a.npz")
    assert [*mapped] == [*ARRAYS]
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(mapped[name], array, strict=True)
    assert mapped["rows"].flags.writeable == (save is np.savez_compressed)


def test_objects_and_cut_files_are_refused(tmp_path):
    np.savez(tmp_path / "objects.npz", rows=np.array([{}]))
    np.savez(tmp_path / "cut.npz", **ARRAYS)
    (tmp_path / "cut.npz").write_bytes((tmp_path / "cut.npz").read_bytes()[:200])
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="not an archive of plain arrays"):
            map_arrays(path)
