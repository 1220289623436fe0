from dataclasses import replace
from pathlib import Path

import pytest

from daylong.algorithms.signal.features import MfccSettings
from daylong.algorithms.signal.vad import VadSettings
from daylong.config import Config, load_config
from daylong.errors import InputError
from daylong.formats.models.directory import Kind, write_model


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def test_no_file_gives_the_defaults():
    assert load_config(None) == Config()


def test_a_regime_overrides_its_parent_key_by_key(tmp_path):
    write(tmp_path / "mfcc.conf", "--num-ceps=13\n--num-mel-bins=40\n--low-freq=60\n")
    write(
        tmp_path / "base.toml",
        'mfcc = {conf = "mfcc.conf", low_freq = 80}\n'
        'corpora.a.data = "x"\ncorpora.b.audio = "y"\nroles = {train = ["a"], test = ["b"]}\n',
    )
    child = '\ufeffextends = "../base.toml"\r\nmfcc.num_ceps = 20\r\nroles.test = []\r\n'
    config = load_config(write(tmp_path / "mine" / "child.toml", child))
    assert config.mfcc == MfccSettings(num_ceps=20, num_mel_bins=40, low_freq=80)
    assert config.roles.used == ("a",)
    assert config.corpora["b"].audio == Path("y")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[mfc]", "unknown key 'mfc'; did you mean 'mfcc'"),
        ("mfcc.numceps = 3", "did you mean 'num_ceps'"),
        ("[mfcc\n", "line 1"),
        ('extends = "regime.toml"', "extends itself"),
        ('corpora.homes.data = "x"\nroles.test = ["home"]', "did you mean 'homes'"),
        ('corpora.a = {data = "x", audio = "y"}', "one origin"),
        ('corpora."../a".data = "x"', "cannot name a folder"),
        ('corpora.a.data = "x"\nroles = {train = ["a"], test = ["a"]}', "one role"),
        ('corpora.a.data = "x"\nroles = {dev = "a", test = ["a"]}', "one role"),
        ('corpora.a.data = "x"\nroles.augment = ["a"]', "add it to train"),
    ],
)
def test_faults_name_the_file(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"regime\.toml: .*{message}"):
        load_config(write(tmp_path / "regime.toml", text))


def test_a_model_brings_its_settings_and_guards_those_it_was_trained_for(tmp_path):
    mfcc, vad = MfccSettings(num_ceps=13), VadSettings(energy_threshold=7.0)
    write_model(tmp_path, Kind.IVECTOR, {"mfcc": mfcc}, {"vad": vad}, {})
    config = load_config(None, tmp_path)
    assert (config.mfcc, config.vad) == (mfcc, vad)
    regime = write(tmp_path / "regime.toml", f"model = '{tmp_path}'\nvad.energy_threshold = 6")
    assert load_config(regime).vad.energy_threshold == 6
    with pytest.raises(InputError, match=r"trained with mfcc\.num_ceps = 13"):
        load_config(write(regime, "mfcc.num_ceps = 20"), tmp_path)


def test_every_committed_regime_loads(root, monkeypatch):
    monkeypatch.chdir(root)
    regimes = sorted(Path("conf").rglob("*.toml"))
    assert len(regimes) >= 2
    for regime in regimes:
        load_config(regime)


def test_a_regime_anywhere_can_extend_the_projects_own(root, tmp_path):
    regime = write(tmp_path / "ours.toml", 'extends = "paper.toml"')
    assert load_config(regime) == load_config(root / "conf/paper.toml") != Config()
    write(tmp_path / "paper.toml", "ubm.components = 4")
    assert load_config(regime).ubm.components == 4
    with pytest.raises(InputError, match="neither beside it nor in conf/"):
        load_config(write(regime, 'extends = "papre.toml"'))


def test_a_hand_set_drift_is_passed_over_with_a_word(tmp_path, caplog):
    regime = write(tmp_path / "ours.toml", "speakers = { drift = 0.08, shortest = 2 }")
    assert load_config(regime).speakers == replace(Config().speakers, shortest=2)
    assert "speakers.drift is learnt from each recording" in caplog.text


@pytest.mark.parametrize("name", ["fast.toml", "conf/fast.toml"])
def test_a_shipped_regime_is_found_from_any_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_config(Path(name)).speech.detector == "activity"
