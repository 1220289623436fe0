import shutil
from pathlib import Path

import numpy as np
import pytest

from daylong.algorithms.neural.activity import TRAINED_OUTPUTS
from daylong.algorithms.signal.features import FbankSettings, log_mel
from daylong.algorithms.simulation import acoustics, recorders
from daylong.algorithms.simulation.bank import SoundBank, Voice
from daylong.algorithms.simulation.composing import compose
from daylong.algorithms.simulation.examples import Examples
from daylong.config import Corpus
from daylong.corpora import synthetic_music
from daylong.formats.kaldi.splitting import read_segments
from daylong.turns import VoiceType

SOUND_FONT = Path("/usr/share/sounds/sf2/FluidR3_GM.sf2")


def tone(hertz):
    return 0.1 * np.sin(2 * np.pi * hertz * np.arange(32000) / 16000).astype("f")


@pytest.fixture(scope="module")
def bank():
    """Everybody is a tone of 1,000 Hz, and nothing else is."""
    voices = [Voice(kind, tone(1000), kind) for kind in list(VoiceType)[1:]]
    bank = SoundBank([*voices, Voice("baby", tone(1000), VoiceType.OTHER_CHILD, is_infant=True)])
    bank.music, bank.loudspeakers = [[tone(200)]], [np.array([1, 0.5], "f")]
    return bank


@pytest.fixture(scope="module")
def drawn(bank):
    examples, rng = Examples(bank), np.random.default_rng(0)
    filterbanks, targets = map(np.array, zip(*(examples.draw(rng, 0) for _ in range(60))))  # noqa: B905
    return filterbanks, dict(zip(TRAINED_OUTPUTS, np.moveaxis(targets, 2, 0), strict=True))


def test_targets_stay_in_time_with_the_sound_at_any_tempo(drawn):
    filterbanks, targets = drawn
    assert np.isfinite(filterbanks).all()
    levels = filterbanks[..., 20:40].max(2).reshape(*targets["speech"].shape, -1).mean(2)
    onsets = (np.diff(targets["speech"][:, ::2]) == 1) & (targets["electronic"][:, 2::2] == 0)
    assert onsets.sum() > 20
    assert np.mean(np.diff(levels[:, ::2])[onsets] > 1) > 0.85


def test_a_cry_is_a_childs_and_electronic_sound_is_nobodys(drawn):
    _, targets = drawn
    assert targets["cry"].any()
    assert (targets["cry"] <= targets["KCHI"] + targets["OCH"]).all()
    assert set(np.unique(targets["speech"][targets["electronic"] == 1])) >= {0, 1}


def test_an_example_does_not_depend_on_those_before(bank):
    used = Examples(bank)
    used.draw(np.random.default_rng(1), 5)
    again = (own.draw(np.random.default_rng(2), 7) for own in (used, Examples(bank)))
    np.testing.assert_equal(*again)


def test_recorders_lose_treble_or_bass_now_and_then():
    flat = np.ones((10, 80), "f")
    gains = np.array([recorders.record(np.random.default_rng(n), flat)[0] for n in range(300)])
    for lost in (gains[:, 75] / gains[:, 25], gains[:, 0] / gains[:, 25]):
        assert 0.08 < np.mean(lost < 1e-3) < 0.3


def test_a_telephone_band_voice_gains_treble():
    voice = sum(tone(450 * harmonic) for harmonic in range(1, 9))
    wide = acoustics.with_treble(np.random.default_rng(0), voice)
    before, after = (log_mel(sound, FbankSettings())[5:-5].mean(0) for sound in (voice, wide))
    np.testing.assert_allclose(after[12:18], before[12:18], atol=0.1)
    assert (after - before)[65:].mean() > 5


def test_tunes_are_valid_midi_and_end_in_time():
    parts = [part for seed in range(100) for part in compose(np.random.default_rng(seed), 10)]
    notes = np.array([note for part in parts for note in part.notes])
    assert ((notes[:, 0] >= 0) & (notes[:, 0] < notes[:, 1]) & (notes[:, 1] <= 10)).all()
    assert ((notes[:, 2:] >= 0) & (notes[:, 2:] < 128)).all()


@pytest.mark.skipif(
    not (shutil.which("fluidsynth") and SOUND_FONT.exists()), reason="needs FluidSynth and a font"
)
def test_each_synthetic_tune_sounds(tmp_path):
    corpus = Corpus(prepare="synthetic_music", source=SOUND_FONT)
    contents = synthetic_music.prepare(corpus, tmp_path, synthetic_music.Options(tunes=2))
    tunes = [samples for _, samples in read_segments(contents.data)]
    assert [len(tune) for tune in tunes] == [160000] * 2
    assert min(tune.std() for tune in tunes) > 1e-3
