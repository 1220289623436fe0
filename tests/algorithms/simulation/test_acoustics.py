import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daylong.algorithms.neural import activity
from daylong.algorithms.simulation import acoustics, scenes
from daylong.algorithms.simulation.augmentation import AugmentSettings, augment
from daylong.algorithms.simulation.bank import SoundBank, Voice
from daylong.turns import Turn, VoiceType

FLAT = np.ones(257, np.float32)
NOTHING = {"reverberation": 0, "noise": 0, "babble": 0, "equalisation": 0}


def tone(hertz, seconds=2.0):
    return 0.1 * np.sin(2 * np.pi * hertz * np.arange(16000 * seconds) / 16000).astype("f")


@pytest.fixture(scope="module")
def bank():
    pitches = {VoiceType.MAN: 150, VoiceType.WOMAN: 400, VoiceType.OTHER_CHILD: 1000}
    return SoundBank([Voice(kind.value, tone(hertz), kind) for kind, hertz in pitches.items()])


def test_a_room_is_a_convolution():
    rng = np.random.default_rng(0)
    signal, response = rng.normal(size=3001), acoustics.room_response(acoustics.room_tail(rng), 3)
    expected = np.convolve(signal, response)
    placed = acoustics.transmit_whole(signal, response, FLAT, 1.0)
    np.testing.assert_allclose(placed[: len(expected)], expected, atol=1e-4)


@given(st.floats(-10, 30))
def test_the_direct_sound_has_its_share(direct_db):
    response = acoustics.room_response(acoustics.room_tail(np.random.default_rng(1)), direct_db)
    ratio = response[0] ** 2 / np.sum(response[1:] ** 2)
    assert 10 * np.log10(ratio) == pytest.approx(direct_db, abs=0.01)


@pytest.mark.parametrize("speed", [0.9, 1.0, 1.25])
def test_speed_raises_the_pitch_and_shortens_the_sound(bank, speed):
    copy = augment(np.random.default_rng(0), tone(400), speed, bank, AugmentSettings(**NOTHING))
    peak = np.fft.rfftfreq(len(copy), 1 / 16000)[np.abs(np.fft.rfft(copy)).argmax()]
    assert len(copy) == round(32000 / speed)
    assert peak == pytest.approx(400 * speed, rel=0.01)


@pytest.mark.parametrize("kind", ["noise", "babble"])
def test_noise_is_added_at_its_ratio(bank, kind):
    settings = AugmentSettings(**NOTHING | {kind: 1, f"{kind}_snr": (10, 10)})
    added = augment(np.random.default_rng(0), tone(777), 1.0, bank, settings) - tone(777)
    assert 20 * np.log10(tone(777).std() / added.std()) == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_a_scene_sounds_when_its_turns_say(bank, seed):
    rng = np.random.default_rng(seed)
    people = scenes.cast(rng, bank, list(VoiceType))
    audio, turns = scenes.perform(rng, bank, people, scenes.Style(1.0, 1.5, 0.3), 30)
    assert [person.name for person in people] == ["KCHI", "UC1", "FA1", "MA1"]
    speaking = activity.frame_targets(turns, 750)[:, activity.SPEECH]
    power = (audio.reshape(750, -1) ** 2).mean(1)
    assert np.median(power[speaking == 1]) > 1000 * np.median(power[speaking == 0])


def test_targets_mark_types_overlap_and_changes():
    turns = [Turn(0.0, 1.0, "FA1", VoiceType.WOMAN), Turn(0.8, 1.22, "FA2", VoiceType.WOMAN)]
    seconds = activity.frame_targets(turns, 50).sum(0) * activity.FRAME_SECONDS
    np.testing.assert_allclose(seconds, [0, 0, 1.22, 0, 1.22, 0.2, 0.16, 0, 0, 0], atol=1e-5)
