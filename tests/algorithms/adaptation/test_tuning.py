import numpy as np
import pytest
from scipy.special import expit

from daylong.algorithms.adaptation.backprop import run
from daylong.algorithms.adaptation.grafting import Blend, graft, split
from daylong.algorithms.adaptation.hearing import Hearing
from daylong.algorithms.adaptation.parts import Amounts
from daylong.algorithms.adaptation.rehearsal import pack, unpack
from daylong.algorithms.adaptation.tuning import count_steps, lesson, tune
from daylong.algorithms.neural import activity
from daylong.algorithms.neural.activity import N_OUTPUTS, OUTPUTS, TRAINED_OUTPUTS, by_name
from daylong.algorithms.neural.segmentation import activity_frames
from daylong.formats.models.directory import PACKAGED
from daylong.formats.models.networks import ACTIVITY, open_network

ORIGINAL = (PACKAGED / ACTIVITY).read_bytes()
NOISE = np.random.default_rng(0).normal(10, 2, (2, 120, 80))


def halves(network=ORIGINAL, outputs=TRAINED_OUTPUTS):
    lower, upper = split(network, outputs)
    session = open_network(lower)
    return lambda filterbanks: session(filterbanks)[:, :, 0].mT, upper


def hearing():
    lower = open_network(split(ORIGINAL, TRAINED_OUTPUTS)[0])
    return Hearing(open_network(ORIGINAL), lower, TRAINED_OUTPUTS)


def answers(network, outputs, filterbanks=NOISE):
    return np.array([by_name(logits, outputs) for logits in open_network(network)(filterbanks)])


def shaken(upper, seed):
    rng = np.random.default_rng(seed)
    noise = {name: rng.uniform(0.9, 1.1, array.shape) for name, array in upper.weights.items()}
    weights = {name: (array * noise[name]).astype("f") for name, array in upper.weights.items()}
    return upper._replace(weights=weights)


def test_the_two_halves_give_what_onnx_runtime_does():
    lower, upper = halves()
    found = np.delete(upper.logits(lower(NOISE)), activity.LAUGH, 2)
    np.testing.assert_allclose(found, open_network(ORIGINAL)(NOISE), atol=1e-3)


def test_the_upper_layers_answer_from_stored_frames_as_the_network_does():
    filterbanks = np.random.default_rng(0).normal(10, 2, (1603, 80))
    frames = hearing().frames(filterbanks)
    again = activity_frames(halves()[1].logits, frames["spectrum"], 1)
    assert len(frames) == len(again) == 401
    np.testing.assert_allclose(*(expit(x[:, :7]) for x in (again, frames["logits"])), atol=0.02)


def test_a_barely_trained_network_of_another_width_splits_too():
    pytest.importorskip("torch")
    from daylong.algorithms.training.activity_network import ActivityNetwork
    from daylong.algorithms.training.exporting import to_onnx

    network, outputs = to_onnx(ActivityNetwork(4, 7)), OUTPUTS[:7]
    lower, upper = halves(network, outputs)
    found = upper.logits(lower(NOISE))[..., :7]
    np.testing.assert_allclose(found, open_network(network)(NOISE), atol=1e-4)
    blend = Blend(np.ones(N_OUTPUTS), np.zeros(N_OUTPUTS, bool))
    same = graft(network, outputs, upper.weights, blend, outputs)
    np.testing.assert_allclose(answers(same, outputs), answers(network, outputs), atol=1e-4)


def test_gradients_match_finite_differences():
    (lower, upper), rng = halves(), np.random.default_rng(0)
    given = {name: array.astype(float) for name, array in upper.weights.items()}
    given[upper.spectrum] = lower(NOISE).astype(float)
    wanted = [name for name in upper.weights if "running" not in name]
    logits, gradients = run(upper.operations, given, wanted)
    probe = rng.normal(size=logits.shape)
    for name, gradient in gradients(probe).items():
        nudge = 1e-8 * rng.normal(size=given[name].shape)
        moved = run(upper.operations, given | {name: given[name] + nudge})[0]
        assert np.sum(probe * (moved - logits)) == pytest.approx(np.sum(gradient * nudge), 1e-3)


def test_rivals_take_only_from_each_other():
    old, new = np.zeros((2, 1, N_OUTPUTS), "f")
    old[0, :4], new[0, :4] = np.log([1, 3, 5, 2]), np.log([6, 6, 9, 8])
    trust, rivals = np.zeros(N_OUTPUTS), np.arange(N_OUTPUTS) < 2
    trust[:4] = 1, 1, 0, 0.5
    np.testing.assert_allclose(
        np.exp(Blend(trust, rivals).apply(old, new))[0, :4], [2, 2, 5, 4], 1e-5
    )


def test_a_graft_blends_adds_an_output_and_takes_another_graft():
    network, outputs, wanted = ORIGINAL, TRAINED_OUTPUTS, (*TRAINED_OUTPUTS, "laugh")
    trust = np.array([1, 0.5, 1, 0, 0.75, 0, 0, 0, 1, 0])
    blend = Blend(trust, np.arange(N_OUTPUTS) < 3)
    for seed in range(2):
        lower, upper = halves(network, outputs)
        before, tuned = answers(network, outputs), shaken(upper, seed)
        network, outputs = graft(network, outputs, tuned.weights, blend, wanted), wanted
        after = answers(network, outputs)
        expected = blend.apply(before.astype("f"), tuned.logits(lower(NOISE)))
        np.testing.assert_allclose(after, expected, atol=1e-3)
        np.testing.assert_array_equal(after[..., trust == 0], before[..., trust == 0])
        assert (after[..., trust > 0] != before[..., trust > 0]).all()
        # The next tuning starts from these layers.
        resumed = halves(network, outputs)[1].logits(lower(NOISE))
        np.testing.assert_allclose(resumed, tuned.logits(lower(NOISE)), atol=1e-5)


def test_the_original_answers_where_annotations_say_nothing_or_too_little():
    annotated = np.zeros((2, N_OUTPUTS))
    annotated[0, activity.TYPES] = annotated[1, activity.CRY] = np.nan  # silence, then a woman
    annotated[1, [2, activity.SPEECH]] = 1
    present = np.array([3000, 0, 1000, 0, 4000, 0, 0, 1000, 0, 0])
    amounts, original = Amounts(present, 9000 - present), np.zeros((2, N_OUTPUTS))
    original[:, activity.LAUGH] = activity.NEVER
    targets, importance = lesson(annotated, original, np.zeros(N_OUTPUTS), amounts)
    assert importance[:, activity.LAUGH].tolist() == [0, 0]
    assert importance[:, 2].tolist() == pytest.approx([1, 2**0.5])
    assert targets[:, [0, 2, activity.SPEECH, activity.CRY]].tolist() == [
        [0, 0, 0, 0],
        [0, 1, 1, 0.5],
    ]
    assert (targets[:, [1, 3, activity.OVERLAP]] == 0.5).all()


def test_packed_scenes_sound_the_same_to_the_network():
    scenes = unpack(pack(NOISE))
    found, expected = (expit(open_network(ORIGINAL)(sound)) for sound in (scenes, NOISE))
    np.testing.assert_allclose(found, expected, atol=0.1)
    assert np.std(scenes - NOISE, axis=(1, 2)).max() < 0.2


def test_steps_grow_more_slowly_than_the_annotation():
    seconds = np.array([60, 600, 3600, 20 * 3600, 1000 * 3600])
    steps = np.array([*map(count_steps, seconds)])
    assert (np.diff(steps) > 0).all()
    assert (np.diff(steps / seconds)[1:] < 0).all()


def test_tuning_teaches_a_new_output():
    rng = np.random.default_rng(0)
    is_shrill = np.repeat(rng.random(100) < 0.5, 20)
    filterbanks = rng.normal(5, 1, (len(is_shrill), 4, 80))
    filterbanks[is_shrill, :, 60:] += 5
    clip, upper = hearing().frames(np.concatenate(filterbanks)), halves()[1]
    clip["targets"][:, activity.LAUGH] = is_shrill
    weights = tune(upper, [lambda: clip], [*map(hearing().frames, NOISE)], np.zeros(N_OUTPUTS), 15)
    logits = activity_frames(upper._replace(weights=weights).logits, clip["spectrum"], 1)
    assert np.mean((logits[:, activity.LAUGH] > 0) == is_shrill) > 0.9
    assert expit(logits[:, activity.CRY]).max() < 0.5
