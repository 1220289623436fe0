"""The choice of parts, with made-up diarizations in place of the model's."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from daylong.adapt.judging import judge
from daylong.adapt.material import Material
from daylong.adapt.trials import SAME, Scales
from daylong.algorithms.adaptation.folds import Clip
from daylong.algorithms.adaptation.parts import Part
from daylong.algorithms.adaptation.tallies import tally
from daylong.config import Config
from daylong.turns import Turn, VoiceType

KCHI, OCH, FEM, MAL = VoiceType


def trials(first="FA1", second="FA2", words=(20, 20, 20)):
    """Adapted speech has no false alarm, adapted types are wrong, and 0.75 parts the women."""
    truth = {
        name: [Turn(0, 10, first, FEM, words=n), Turn(10, 20, second, FEM, words=n and 0)]
        for name, n in zip("abc", words, strict=True)
    }

    def run(parts, steps):
        kind = OCH if Part.TYPES in parts else FEM
        false_alarms = [] if Part.SPEECH in parts else [Turn(20, 25, "z", kind)]
        found = {
            step: [
                Turn(0, 10, "x", kind, syllables=40),
                Turn(10, 20, "y" if step == Scales(0.75) else "x", kind, syllables=0),
                *false_alarms,
            ]
            for step in steps
        }
        return {s: [tally(own, found[s], [(0, 30)]) for own in truth.values()] for s in steps}

    clips = [Clip(name, 0, 20) for name in truth]
    return SimpleNamespace(
        material=Material(Path(), {}, truth, clips, [0, 1, 2], "recordings"),
        lessons=SimpleNamespace(curves={Part.SPEECH: [], Part.TYPES: []}),
        system=SimpleNamespace(config=Config()),
        run=run,
    )


def test_what_helps_is_kept_and_what_harms_is_left_out():
    found = judge(trials())
    assert found.used == [Part.SPEECH, Part.INDIVIDUALS, Part.WORDS]
    assert Part.TYPES in found.tried
    assert (found.scales, found.words_per_syllable) == (Scales(0.75), 0.5)
    assert (found.before.score.der, found.after.score.der) == (75, 0)
    assert found.after.error(Part.WORDS) == found.after.error(Part.TYPES) == 0


def test_a_folds_words_are_counted_at_the_other_folds_rate():
    found = judge(trials(words=(10, 10, 16)))
    assert found.words_per_syllable == 0.3
    assert found.after.error(Part.WORDS) == pytest.approx(100 * (3 + 3 + 6) / 36)


def test_voice_types_alone_teach_nothing_of_individuals_or_words():
    found = judge(trials("FEM", "KCHI", words=(None, None, None)))
    assert (found.tried, found.scales) == ([Part.SPEECH, Part.TYPES], SAME)
    assert found.words_per_syllable == Config().words.per_syllable
