import numpy as np
import pytest

from daylong.config import Roles
from daylong.errors import InputError
from daylong.formats.models.directory import Kind, load_arrays, read_model, save_arrays, write_model


def test_round_trip(tmp_path):
    write_model(tmp_path, Kind.IVECTOR, {}, {"roles": Roles(dev="homes")}, {"hours": 2})
    save_arrays(tmp_path / "ubm.npz", {"means": np.eye(2, dtype=np.float32)})
    model = read_model(tmp_path)
    assert model.defaults["roles"]["dev"] == "homes"
    assert model.provenance["hours"] == 2
    np.testing.assert_array_equal(
        load_arrays(tmp_path / "ubm.npz")["means"], np.eye(2, dtype=np.float32), strict=True
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"format_version": 9}', "format 9"), ('{"format_ver', "damaged"), ("[]", "damaged")],
)
def test_unreadable_descriptions(tmp_path, text, message):
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_model(tmp_path)


def test_pickled_and_truncated_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "pickled.npz", means=np.array([{}], dtype=object))
    (tmp_path / "cut.npz").write_bytes((tmp_path / "pickled.npz").read_bytes()[:50])
    for name in ("pickled.npz", "cut.npz"):
        with pytest.raises(InputError, match="plain arrays"):
            load_arrays(tmp_path / name)
