import numpy as np
import pytest

from daylong.algorithms.simulation import manners, vocoder
from daylong.algorithms.simulation.bank import NATURAL, SoundBank, Voice
from daylong.algorithms.simulation.personas import PARTS, add_personas
from daylong.algorithms.simulation.synthesis import random_voice, speak
from daylong.turns import VoiceType

pytest.importorskip("torch", reason="needs the train extra")

HERTZ = np.linspace(0, 8000, 257)


@pytest.fixture(scope="module")
def vowel():
    """A second at 160 Hz, with one formant at 1,500 Hz."""
    harmonics = 160 * np.arange(1, 49)[:, None]
    heights = 0.02 + 1 / (1 + ((harmonics - 1500) / 150) ** 2)
    return vocoder.analyse(
        (heights * np.sin(2 * np.pi * harmonics * np.arange(16000) / 16000)).sum(0)
    )


@pytest.mark.parametrize(("pitch", "formants"), [(160, 1.0), (300, 1.0), (160, 1.4)])
def test_pitch_and_formants_change_apart(vowel, pitch, formants):
    delivery = vocoder.Delivery(np.linspace(10, 90, 150), np.full(150, float(pitch)))
    samples = vocoder.synthesise(np.random.default_rng(0), vowel, delivery, formants)
    found = vocoder.analyse(samples)
    assert len(samples) == pytest.approx(24000, abs=160)
    assert found.pitch == pytest.approx(pitch, rel=0.02)
    assert HERTZ[found.envelopes.mean(0).argmax()] == pytest.approx(1500 * formants, rel=0.06)


@pytest.mark.parametrize("manner", [manners.coo, manners.shout, manners.laugh])
def test_an_adult_can_be_as_high_as_a_child(vowel, manner):
    peaks = [manner(np.random.default_rng(seed), vowel, 210).hertz.max() for seed in range(20)]
    assert np.median(peaks) > 320


def test_every_part_is_vocoded_and_only_adults_keep_a_natural_voice():
    rng, types = np.random.default_rng(0), list(VoiceType)[1:]
    bank = SoundBank(
        [Voice(kind, speak(rng, random_voice(rng, kind), 0.6), kind) for kind in types]
    )
    add_personas(bank, 22)
    assert bank.personas.keys() == PARTS.keys()
    for part, people in bank.personas.items():
        for voices in people:
            assert voices.keys() - {NATURAL}
            assert part in ("woman", "man") or NATURAL not in voices
            assert {voice.voice_type for voice in voices.values()} == {PARTS[part].voice_type}
            assert all(voice.samples.any() for voice in voices.values())
