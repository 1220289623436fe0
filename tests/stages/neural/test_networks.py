"""Networks from a folder or the hub, and a neural regime through run.sh."""

import json
import shutil

import huggingface_hub
import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfilt

from daylong.algorithms.neural.speech import SpeechSettings
from daylong.algorithms.simulation.synthesis import converse, random_voice
from daylong.api import Hints, InputError, VoiceType, diarize
from daylong.config import load_config
from daylong.formats.annotations import read_rttm
from daylong.formats.models.networks import find_network
from daylong.recordings import identify

SPEECH = SpeechSettings()


@pytest.fixture
def clip(recipe):
    name, path = (recipe.test_set / "wav.scp").read_text().splitlines()[0].split(maxsplit=1)
    return name, path


@pytest.fixture
def no_hub(monkeypatch, tmp_path):
    def unreachable(*args, **options):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *args: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)


def settings(folder, text):
    (folder / "settings.toml").write_text(text)
    return folder / "settings.toml"


@pytest.mark.usefixtures("no_hub")
def test_without_the_hub_the_message_says_how_to_get_the_model(clip, tmp_path, root):
    with pytest.raises(InputError, match=f"save {SPEECH.file} from https://huggingface.co/"):
        diarize(clip[1])
    for config in (root / "conf/fast.toml", settings(tmp_path, 'speech.detector = "energy"')):
        assert diarize(clip[1], config=config)


def test_a_folder_stands_in_for_the_hub_and_is_checked(clip, tmp_path):
    copy = shutil.copy(find_network(SPEECH.source, SPEECH.file, "", SPEECH.revision), tmp_path)
    config = settings(tmp_path, f"speech.source = '{tmp_path}'")
    assert diarize(clip[1], config=config) == diarize(clip[1])
    with open(copy, "ab") as stream:  # noqa: PTH123
        stream.write(b"\0")
    with pytest.raises(InputError, match="SHA-256"):
        diarize(clip[1], config=config)


def test_a_neural_regime_trains_and_the_command_gives_its_turns(recipe, daylong, tmp_path):
    pytest.importorskip("torch", reason="needs the train extra")
    own = type(recipe)(tmp_path)
    (tmp_path / "tiny.toml").write_text("""
        corpora.voices = { prepare = "demo", options = { part = "train", speakers = 12 } }
        corpora.demo_test = { prepare = "demo", options = { part = "test", families = 1 } }
        roles = { train = ["voices"], test = ["demo_test"] }
        speech = { reference = true, detector = "activity" }
        activity = { steps = 2, width = 4 }
        xvector = { steps = 2, width = 4 }
    """)
    outcome = own.run("--stop-stage", 11)
    assert outcome.status == 0, outcome.err
    assert "cry" in json.loads((own.model / "model.json").read_text())["outputs"]
    assert (own.model / "voice_types.npz").exists()

    lines = (own.test_set / "wav.scp").read_text().splitlines()
    files = [line.split(maxsplit=1)[1] for line in lines]
    options = ["--speech", own.test_set / "ref.rttm", "--one-family", "--model", own.model]
    assert daylong("diarize", *files, "--out", tmp_path / "out", *options, "--nj", 2).status == 0
    staged = read_rttm(tmp_path / "exp/tiny/demo_test/turns/rttm")
    assert len(staged) == len(files)
    for name, turns in staged.items():
        assert read_rttm(tmp_path / f"out/{name}.rttm")[name] == turns


def test_the_packaged_model_has_its_regimes_tuning(root):
    assert load_config(root / "conf/home.toml").speech == load_config(None, "packaged").speech


def test_the_recipe_and_the_command_agree_on_a_recorder_without_bass(recipe, root, tmp_path):
    rng = np.random.default_rng(0)
    voices = {kind.value: random_voice(rng, kind) for kind in (VoiceType.WOMAN, VoiceType.MAN)}
    samples, _ = converse(rng, voices, 40)
    thin = sosfilt(butter(4, 300, "highpass", fs=16000, output="sos"), samples)
    (tmp_path / "audio").mkdir()
    soundfile.write(audio := tmp_path / "audio/day.wav", thin, 16000)
    (tmp_path / "naps.csv").write_text("recording,start,end\nday,5,7")
    (tmp_path / "tiny.toml").write_text(f"""
        extends = '{root}/conf/fast.toml'
        corpora.thin = {{ audio = '{audio.parent}', exclude = '{tmp_path}/naps.csv' }}
        roles.test = ["thin"]
    """)
    outcome = type(recipe)(tmp_path).run("--stop-stage", 10)
    assert outcome.status == 0, outcome.err

    restored = tmp_path / "exp/tiny/thin/audio"
    assert (restored / "reco2content").read_text().split() == ["day", identify(audio)]
    turns = diarize(audio, Hints(exclude=tmp_path / "naps.csv"), config=root / "conf/fast.toml")
    staged = read_rttm(tmp_path / "exp/tiny/thin/turns/rttm")["day"]
    assert [turn[:5] for turn in staged] == [turn[:5] for turn in turns] != []
