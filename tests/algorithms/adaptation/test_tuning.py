import numpy as np
import pytest

from daylong.formats.models.networks import open_network


def test_tuning_teaches_a_new_output_and_keeps_the_old_ones(tmp_path):
    torch = pytest.importorskip("torch")
    from daylong.algorithms.adaptation.tuning import tune
    from daylong.algorithms.training.activity_network import ActivityNetwork
    from daylong.algorithms.training.exporting import to_onnx

    rng = np.random.default_rng(0)
    is_shrill = np.repeat(rng.random(40) < 0.5, 20)
    filterbanks = rng.normal(5, 1, (len(is_shrill), 4, 80))
    filterbanks[is_shrill, :, 60:] += 5
    torch.manual_seed(0)
    network = ActivityNetwork(4, 1)
    for array in network.state_dict().values():  # The exporter would merge equal ones.
        array += (0.01 * torch.rand(array.shape)).to(array.dtype)
    network.head.bias.data[:] = -6
    targets = np.column_stack([0 * is_shrill, is_shrill]).astype(np.float32)
    tuned = tune(to_onnx(network), filterbanks, targets, np.ones_like(targets), np.zeros(2))
    (tmp_path / "tuned.onnx").write_bytes(tuned)
    old, new = open_network(tmp_path / "tuned.onnx")(filterbanks.reshape(1, -1, 80))[0].T
    assert old.max() < 0
    assert np.mean((new > np.median(new)) == is_shrill) > 0.85
