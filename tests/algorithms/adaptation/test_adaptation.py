import math
from operator import methodcaller

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daylong.algorithms.adaptation.descent import gradients
from daylong.algorithms.adaptation.folds import by_clip, cut_clips, divide
from daylong.algorithms.adaptation.learning import Frames, learn
from daylong.algorithms.adaptation.parts import Part, known_targets
from daylong.algorithms.adaptation.tallies import helps, tally, total
from daylong.algorithms.neural import activity
from daylong.algorithms.neural.heads import ABSENT, Head, add_among, head_inputs
from daylong.algorithms.neural.speech import SpeechSettings
from daylong.turns import Sound, Turn, VoiceType, crop, union

KCHI, OCH, FEM, MAL = VoiceType


def random_head(rng, n_inputs, columns):
    k = len(columns)
    shapes = [(n_inputs, k), k, (n_inputs, 5), 5, (5, k)]
    return Head(
        np.array(columns), np.zeros(k, bool), *(rng.normal(0, 0.3, shape) for shape in shapes)
    )


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    head, inputs = random_head(rng, 4, [0, 1]), rng.normal(size=(9, 4))
    logits, targets, weights = rng.random((3, 9, 2))

    def loss():
        odds = logits + head.correction(inputs)
        return np.sum(weights * (np.logaddexp(0, odds) - odds * targets))

    slopes = gradients(head, inputs, logits, targets, weights)
    for array, slope in zip(head[2:], slopes, strict=True):
        for index in np.ndindex(array.shape):
            before = loss()
            array[index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slope[index], abs=1e-4)


def test_a_head_changes_only_its_outputs_and_appends_new_ones():
    rng = np.random.default_rng(0)
    features, logits = rng.normal(size=(1, 30, 6)), rng.normal(size=(1, 30, 3)).astype("f")
    inputs = head_inputs(features, logits)
    head = random_head(rng, inputs.shape[-1], [0, 1, 2]).scaled(np.array([1, 1, 0.5]))
    corrected = head.select([0, 2], [1, 3]).apply(features, logits)
    np.testing.assert_array_equal(corrected[..., [0, 2]], logits[..., [0, 2]])
    change = head.correction(inputs)
    np.testing.assert_allclose(corrected[..., 1], logits[..., 1] + change[..., 0], atol=1e-5)
    np.testing.assert_allclose(corrected[..., 3], ABSENT + change[..., 2], atol=1e-5)


def test_rivals_take_only_from_each_other():
    odds, change = np.array([[1.0, 3.0, 5.0]]), np.log([[6.0, 2.0, 1.0]])
    changed = add_among(np.log(odds), change, np.array([True, True, False]))
    np.testing.assert_allclose(np.exp(changed), [[2, 2, 5]])


def test_only_what_the_annotations_say_is_a_target():
    turns = [
        Turn(0.04, 0.08, "CHI", KCHI, sound=Sound.CRY),
        Turn(0.08, 0.12, "FA1", FEM),
        Turn(0.12, 0.16, "UA1"),
        Turn(0.16, 0.2, "EE1", sound=Sound.ELECTRONIC),
    ]
    targets = dict(zip(activity.OUTPUTS, known_targets(turns, 5, False).T, strict=True))
    nan = math.nan
    np.testing.assert_array_equal(targets["speech"], [0, 1, 1, 1, 0])
    np.testing.assert_array_equal(targets["FEM"], [nan, 0, 1, nan, nan])
    np.testing.assert_array_equal(targets["cry"], [0, 1, nan, nan, 0])
    np.testing.assert_array_equal(targets["electronic"], [0, 0, 0, 0, 1])
    assert np.isnan(targets["change"]).all()


@pytest.fixture(scope="module")
def lessons_and_frames():
    """The model is deaf to speech and laughs, the other model is wrong, and no man speaks."""
    rng, n = np.random.default_rng(0), 6000
    inputs = rng.normal(size=(n, 8)).astype(np.float16)
    inputs[:, :2] = np.sign(inputs[:, :2])
    targets = np.zeros((n, activity.N_OUTPUTS), np.float32)
    targets[:, activity.SPEECH], targets[:, activity.LAUGH] = (inputs[:, :2] > 0).T
    targets[np.arange(n), rng.choice([0, 2], n)] = 1
    logits = rng.normal(0, 0.1, targets.shape).astype(np.float32)
    logits[:, activity.TYPES] += 2 * targets[:, activity.TYPES] - 1
    logits[:, activity.LAUGH] = ABSENT
    votes = rng.normal([0, -9], [5, 1], (n, 2))
    frames = Frames(inputs, logits, votes, targets, np.arange(n) % 2)
    return learn(frames, 0.04, SpeechSettings()), frames


def test_heads_learn_speech_and_a_new_output_and_outvote_a_wrong_model(lessons_and_frames):
    lessons, _ = lessons_and_frames
    for part in (Part.SPEECH, Part.LAUGH):
        assert lessons.curves[part][0] > 50
        assert lessons.curves[part][-1] < 5
    assert lessons.settings.speech_share < 0.05


def test_what_is_not_annotated_or_cannot_improve_is_not_corrected(lessons_and_frames):
    lessons, frames = lessons_and_frames
    assert lessons.taught == [Part.SPEECH, Part.TYPES, Part.LAUGH]
    corrected = np.flatnonzero(lessons.head.correction(frames.inputs).any(0))
    assert corrected.tolist() == [activity.SPEECH, activity.LAUGH]
    assert lessons.settings.overlap_bias == SpeechSettings().overlap_bias


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 900)), min_size=1, max_size=8))
def test_folds_cover_everything_and_never_divide_their_unit(recordings):
    stretches = {f"r{k}": [(5.0, 5.0 + seconds)] for k, (_, seconds) in enumerate(recordings)}
    families = {f"r{k}": f"f{family}" for k, (family, _) in enumerate(recordings)}
    clips = list(cut_clips(stretches))
    for name, spans in stretches.items():
        assert union(clip[1:] for clip in clips if clip.recording == name) == spans
    unit, folds = divide(clips, [clip.seconds / 2 for clip in clips], families)
    assert set(folds) == set(range(max(folds) + 1))
    assert max(folds) >= 1
    owner = {"families": families.get, "recordings": str}.get(unit)
    if owner:
        pairs = {(owner(clip.recording), fold) for clip, fold in zip(clips, folds, strict=True)}
        assert len(pairs) == len(dict(pairs))


@pytest.mark.parametrize(
    ("seconds", "families", "unit"),
    [
        ([60, 60], {"r0": "a", "r1": "b"}, "families"),
        ([60, 60], {"r0": "a", "r1": "a"}, "recordings"),
        ([60, 60], {}, "recordings"),
        ([600, 10], {"r0": "a", "r1": "b"}, "stretches of time"),
    ],
)
def test_the_widest_unit_is_held_out(seconds, families, unit):
    clips = list(cut_clips({f"r{k}": [(0, own)] for k, own in enumerate(seconds)}))
    assert divide(clips, [clip.seconds for clip in clips], families)[0] == unit


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 20))))
def test_turns_by_clip_are_the_cropped_turns(times):
    turns = [Turn(start, start + length, "a", words=length) for start, length in times]
    clips = [(2, 5), (5, 9), (14, 25)]
    assert by_clip(turns, clips) == [crop(turns, [clip]) for clip in clips]


def test_errors_by_hand():
    ref = [
        Turn(0, 4, "FA1", FEM, words=8),
        Turn(4, 6, "CHI", KCHI, sound=Sound.CRY),
        Turn(6, 8, "MA1", MAL),
        Turn(8, 10, "EE1", sound=Sound.ELECTRONIC),
    ]
    hyp = [
        Turn(1, 4, "FA1", FEM, sound=Sound.CRY, syllables=6),
        Turn(4, 5, "KCHI", KCHI, sound=Sound.CRY),
        Turn(5, 6, "KCHI", KCHI, sound=Sound.SPEECH),
        Turn(6, 8, "FA1", FEM, syllables=50),
        Turn(20, 30, "FA1", FEM),
    ]
    found = tally(ref, hyp, [(0, 10)])
    assert found.confusion[2].tolist() == [0, 0, 3, 0, 1]
    assert {part: found.error(part) for part in Part} == pytest.approx(
        {
            Part.SPEECH: 100 / 8,
            Part.TYPES: 100 - (100 + 75 + 0) / 3,
            Part.CRY: 100 / 3,
            Part.LAUGH: math.nan,
            Part.ELECTRONIC: 100,
            Part.INDIVIDUALS: (2 * 37.5 + 50) / 3,
            Part.WORDS: 25,
        },
        nan_ok=True,
    )


def test_one_lucky_fold_is_no_help():
    def folds(*ends):
        return [tally([Turn(0, 10, "a")], [Turn(0, end, "a")], [(0, 10)]) for end in ends]

    error = methodcaller("error", Part.SPEECH)
    before, lucky = folds(5, 5, 5), folds(10, 5, 4.9)
    assert error(total(lucky)) < error(total(before))
    assert not helps(before, lucky, error)
    assert helps(before, folds(7, 7, 4), error)
