import numpy as np
import soundfile

from daylong.formats.kaldi.datadir import DataDir, Recording, Segment
from daylong.formats.kaldi.training_sounds import Sources, load_voices
from daylong.formats.tables import write_csv

TYPES = {"7": "OCH", "about 7": "OCH", "18 months": "OCH", "teens": None, "20-29": "FEM", "": "FEM"}


def test_ages_as_people_write_them_give_voice_types(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.full(16000, 0.1), 16000)
    ages = {f"s{number}": age for number, age in enumerate(TYPES)}
    segments = [Segment(f"{speaker}-1", "a", 0, 1, speaker) for speaker in ages]
    DataDir({"a": Recording(str(tmp_path / "a.wav"))}, segments).write(tmp_path / "data")
    rows = [(speaker, "F", age) for speaker, age in ages.items()]
    write_csv(tmp_path / "data/speakers.csv", ["speaker", "sex", "age"], rows)
    with (tmp_path / "store").open("w+b") as store:
        voices = load_voices(Sources([tmp_path / "data"]), store, lambda name: True)
    assert {ages[voice.name]: voice.voice_type for voice in voices} == TYPES
