import math
from operator import methodcaller

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daylong.algorithms.adaptation.calibration import HeldOut
from daylong.algorithms.adaptation.folds import by_clip, cut_clips, divide
from daylong.algorithms.adaptation.parts import Amounts, Part, known_targets
from daylong.algorithms.adaptation.tallies import helps, tally, total
from daylong.algorithms.neural import activity
from daylong.algorithms.neural.speech import SpeechSettings
from daylong.turns import Sound, Turn, VoiceType, crop, union

KCHI, OCH, FEM, MAL = VoiceType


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


def test_tuned_outputs_are_trusted_as_far_as_they_help_and_outvote_a_wrong_model():
    """The model is deaf to speech and laughs, the other model is wrong, and no man speaks."""
    rng, n = np.random.default_rng(0), 6000
    targets = np.zeros((n, activity.N_OUTPUTS), np.float32)
    targets[:, [activity.SPEECH, activity.LAUGH]] = rng.random((n, 2)) < 0.5
    targets[np.arange(n), rng.choice([0, 2], n)] = 1
    logits = rng.normal(0, 0.1, targets.shape).astype(np.float32)
    logits[:, activity.TYPES] += 2 * targets[:, activity.TYPES] - 1
    logits[:, activity.LAUGH] = activity.NEVER
    tuned = rng.normal(6 * targets - 3, 1).astype(np.float32)
    tuned[:, activity.TYPES] *= -1
    votes, amounts = rng.normal([0, -9], [5, 1], (n, 2)), Amounts.of([targets])
    held_out = HeldOut(logits, votes, targets, amounts, SpeechSettings())
    blend, settings, errors = held_out.calibrate(tuned)
    assert list(errors) == [Part.SPEECH, Part.TYPES, Part.LAUGH]
    for part in (Part.SPEECH, Part.LAUGH):
        assert held_out.error(part, logits, SpeechSettings()) > 50 > 5 > errors[part]
    assert np.flatnonzero(blend.trust).tolist() == [activity.SPEECH, activity.LAUGH]
    assert np.flatnonzero(blend.rivals).tolist() == [0, 2]
    assert settings.speech_share < 0.05
    assert settings.overlap_bias == SpeechSettings().overlap_bias


@pytest.mark.parametrize(("minutes", "trust"), [(2, 0.5), (10, 1)])
def test_voice_types_from_a_few_minutes_get_half_the_trust(minutes, trust):
    rng, n = np.random.default_rng(0), minutes * 1500
    targets = np.zeros((n, activity.N_OUTPUTS), np.float32)
    targets[:, activity.SPEECH] = targets[np.arange(n), rng.choice([0, 2], n)] = 1
    logits, tuned = rng.normal(0, 1, targets.shape).astype(np.float32), 6 * targets - 3
    held_out = HeldOut(logits, np.zeros((n, 2)), targets, Amounts.of([targets]), SpeechSettings())
    assert held_out.calibrate(tuned).blend.trust[[0, 2]].tolist() == [trust, trust]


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
