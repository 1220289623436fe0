import numpy as np
import onnxruntime
import pytest

from daylong.algorithms.simulation.bank import SoundBank, Voice
from daylong.algorithms.simulation.synthesis import random_voice, speak
from daylong.turns import VoiceType

torch = pytest.importorskip("torch", reason="needs the train extra")

from daylong.algorithms.training.activity_network import ActivityNetwork, ActivityTask  # noqa: E402
from daylong.algorithms.training.exporting import load_weights, to_onnx  # noqa: E402
from daylong.algorithms.training.speaker_network import SpeakerTask  # noqa: E402
from daylong.algorithms.training.trainer import Trainer  # noqa: E402


@pytest.fixture(scope="module", params=[ActivityTask, SpeakerTask])
def new_trainer(request):
    rng, types = np.random.default_rng(0), list(VoiceType)[1:] * 2
    bank = SoundBank(
        [Voice(str(i), speak(rng, random_voice(rng, t), 3), t) for i, t in enumerate(types)]
    )
    torch.set_num_threads(1)

    def new(steps):
        torch.manual_seed(0)
        return Trainer(request.param(bank, 4), steps)

    return new


def test_training_lowers_the_loss_and_exports_what_it_learnt(new_trainer):
    trainer = new_trainer(8)

    def loss():
        return trainer.task(np.random.default_rng(99), 0, 0.0).item()

    before = loss()
    trainer.advance(8)
    assert loss() < before
    session = onnxruntime.InferenceSession(to_onnx(trainer.task.network))
    batch = np.random.default_rng(0).normal(10, 3, (2, 133, 80)).astype("f")
    outputs = trainer.task.network(torch.from_numpy(batch))
    expected = (outputs[-1] if isinstance(outputs, tuple) else outputs).detach().numpy()
    for gain in (0, 4):  # The recorder's gain, an offset in the logarithm, changes nothing.
        found = session.run(None, {"filterbanks": batch + gain})[-1]
        np.testing.assert_allclose(found, expected, atol=1e-3)


def test_a_resumed_run_matches_an_unbroken_one(new_trainer):
    unbroken, resumed = new_trainer(2), new_trainer(2)
    unbroken.advance(1)
    resumed.restore({name: array.copy() for name, array in unbroken.state().items()})
    unbroken.advance(2)
    resumed.advance(2)
    np.testing.assert_equal(resumed.state(), unbroken.state())


def test_an_exported_network_can_be_trained_further_with_more_outputs():
    old, new = ActivityNetwork(4, 7), ActivityNetwork(4, 9)
    for value in old.state_dict().values():
        if value.is_floating_point():
            value += 0.1 * torch.rand_like(value)
    load_weights(new, to_onnx(old))
    batch = torch.randn(1, 100, 80)
    torch.testing.assert_close(new.eval()(batch)[..., :7], old(batch))
