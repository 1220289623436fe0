import numpy as np
import pytest
import soundfile

from daylong.algorithms.neural.syllables import SyllableNetworkSettings, syllables_per_tick
from daylong.algorithms.signal.features import FbankSettings, log_mel
from daylong.errors import InputError
from daylong.formats.kaldi.datadir import DataDir, Recording, Segment
from daylong.formats.models.networks import open_network
from daylong.formats.models.syllable_network import SYLLABLES
from daylong.formats.syllable_counts import count_syllables
from daylong.runner.jobs import make_jobs
from daylong.stages.neural.syllables import COUNTS, label_syllables, train_syllable_network


@pytest.fixture(autouse=True)
def _espeak(program):
    program("espeak-ng")


def hums(count):
    """Two seconds, with a buzz of a tenth of a second for each syllable."""
    samples, buzz = np.zeros(32000), np.hanning(1600) * (np.arange(1600) % 100 / 200 - 0.25)
    for start in np.linspace(2000, 28000, count).astype(int):
        samples[start : start + 1600] = buzz
    return samples


@pytest.fixture
def labelled(tmp_path):
    data = DataDir(tables={"text": {}})
    for count in range(1, 8):
        soundfile.write(path := tmp_path / f"{count}.wav", hums(count), 16000)
        data.recordings[name := path.stem] = Recording(str(path), 2.0)
        data.segments.append(Segment(name, name, 0, 2, name))
        data.tables["text"][name] = " ".join(["MA"] * count)
    data.write(tmp_path / "data")
    label_syllables(tmp_path / "data", tmp_path / "labels", "en", "unused", 1, make_jobs())
    return tmp_path / "labels"


@pytest.mark.parametrize(
    ("language", "counts"),
    [
        ("en", {"Hello, there!": 3, "": 0, "little button " * 30: 120, "-- 17": 3}),
        ("de", {"Der Lappen liegt auf dem Eisschrank.": 8}),
        ("es", {"¿Quién tiene agua?": 5}),
        ("zh", {"你好吗": 3}),
    ],
)
def test_a_text_is_counted_by_its_pronunciation(language, counts):
    assert count_syllables([*counts], language) == [*counts.values()]


def test_counting_is_learnt_from_counts_alone(labelled, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("daylong.algorithms.training.syllable_network._STEP_TICKS", 1024)
    assert [*DataDir.read(labelled, COUNTS).tables[COUNTS].values()] == [*"1234567"]
    settings = SyllableNetworkSettings(steps=300, width=8)
    train_syllable_network([labelled], [], [], tmp_path / "out", settings, make_jobs())
    network = open_network(tmp_path / "out" / SYLLABLES)
    hiss = np.random.default_rng(0).normal(0, 1e-3, 32000)
    heard = (log_mel(hums(count) + hiss, FbankSettings()) for count in (2, 6))
    two, six = (syllables_per_tick(network, filterbanks).sum() for filterbanks in heard)
    assert six - two == pytest.approx(4, abs=1.5)


def test_a_held_out_language_is_not_learnt_from(labelled, tmp_path):
    pytest.importorskip("torch")
    settings = SyllableNetworkSettings(held_out_languages=("en",))
    with pytest.raises(InputError, match="no labelled utterance is left"):
        train_syllable_network([labelled], [], [], tmp_path / "out", settings, make_jobs())
