import json
import shutil
from pathlib import Path

import pytest

from daylong import api
from daylong.formats.annotations import write_rttm


def samples():
    return json.loads(Path("voices.json").read_text())["samples"]


def as_format_1(network=None):
    keys = "name", "voice_type", "audio", "start", "end", "type_shares", "vector"
    stored = json.loads(Path("voices.json").read_text())
    rows = [{key: sample[key] for key in keys} for sample in stored["samples"]]
    old = {"format_version": 1, "network": network or stored["network"], "samples": rows}
    Path("voices.json").write_text(json.dumps(old))


@pytest.fixture
def lab(project):
    """Two families, in each of which the parents are annotated under their own names."""
    turns = {"ana": project.record("rec/ana.wav", 0), "ben": project.record("rec/ben.wav", 1)}
    for name, own in turns.items():
        named = [turn._replace(speaker=f"{turn.speaker}_{name}") for turn in own]
        write_rttm(Path(f"notes/{name}.rttm"), {name: named})
    project.write("lab.csv", "recording,child\nana,A\nben,B\nana2,A\n")
    return project


def test_one_file_serves_a_lab_family_by_family(lab):
    printed = lab.enrol("rec", "--annotations", "notes", "--recordings", "lab.csv").out
    assert [line.split()[0] for line in printed.splitlines()] == [
        *("A/FAT_ana", "A/MOT_ana", "B/FAT_ben", "B/MOT_ben")
    ]
    lab.record("rec/ana2.wav", 1, day=1)  # Ben's parents are visiting.
    assert "give the lab's table" in lab.attempt("rec", "--voices", "voices.json").err
    lab.diarize("rec", "--voices", "voices.json", "--recordings", "lab.csv")
    assert {turn.speaker for turn in lab.turns("ben")} & {"MOT_ben", "FAT_ben"}
    assert not {turn.speaker for turn in lab.turns("ana2")} & {"MOT_ben", "FAT_ben"}
    write_rttm(Path("more.rttm"), {"ben": [lab.turns("ben")[0]._replace(speaker="Visitor")]})
    lab.enrol("rec/ben.wav", "--annotations", "more.rttm")
    assert "1 to diarize" in lab.diarize("rec", "--voices", "voices.json").err


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("fate", ["stays", "moves", "goes"])
def test_excluded_samples_go_and_stay_away(lab, version, fate):
    lab.enrol("rec/ana.wav", "--annotations", "notes/ana.rttm")
    if version == 1:
        as_format_1()
    if fate != "stays":
        shutil.move("rec", "moved")
    if fate == "goes":
        Path("moved/ana.wav").rename("../elsewhere.wav")
    audio = "rec" if fate == "stays" else "moved"
    lab.enrol(audio, "--annotations", "notes/ben.rttm", *lab.naps("ana,0,6"))
    if fate != "goes":
        lab.enrol(audio, "--annotations", "notes/ana.rttm")
    assert min(own["start"] for own in samples() if own["name"].endswith("ana")) >= 6
    assert min(own["start"] for own in samples() if own["name"].endswith("ben")) < 6


def test_a_files_own_exclusion_can_be_lifted(lab):
    given = "rec/ana.wav", "--annotations", "notes/ana.rttm"
    lab.enrol(*given, *lab.naps("ana,0,6"))
    lab.enrol(*given, "--lift", "naps.csv")
    assert min(own["start"] for own in samples()) < 6


def test_a_withdrawal_from_the_output_folder_reaches_the_voices(lab):
    lab.enrol("rec/ana.wav", "--annotations", "notes/ana.rttm")
    lab.diarize("rec/ana.wav", "--voices", "voices.json")
    shutil.rmtree("rec")
    assert "removed" in lab.succeed("withdraw", "o", *lab.naps("ana,0,6")).err
    assert min(own["start"] for own in samples()) >= 6


def test_names_given_by_ear_are_enrolled_without_what_was_withdrawn_since(lab):
    lab.diarize("rec", "--recordings", "lab.csv")
    for name, family in (("ana", "A"), ("ben", "B")):
        marks = [[name, turn.start, turn.end] for turn in lab.turns(name)]
        voice = {"label": "FA1", "name": "MOT", "voice_type": None, "speech_s": 9, "marks": marks}
        saved = {"format_version": 1, "family": family, "saved": "2024", "voices": [voice]}
        lab.write(f"names/{name}.names.json", json.dumps(saved | {"turns": str(Path.cwd() / "o")}))
    lab.succeed("withdraw", "o", *lab.naps("ana,0,6"))
    assert lab.enrol("o", "--names", "names").out.split()[::3] == ["A/MOT", "B/MOT"]
    assert min(own["start"] for own in samples() if own["family"] == "A") >= 6


def test_voices_of_another_network_are_heard_again_or_left_whole(lab):
    lab.enrol("rec/ana.wav", "--annotations", "notes/ana.rttm")
    expected = samples()
    as_format_1(network="0" * 64)
    stored = json.loads(Path("voices.json").read_text())
    stored["samples"] = [sample | {"vector": [0.0, 1.0]} for sample in stored["samples"]]
    Path("voices.json").write_text(text := json.dumps(stored))
    lab.diarize("rec/ana.wav", "--voices", "voices.json")
    assert {turn.speaker for turn in lab.turns("ana")} & {"MOT_ana", "FAT_ana"}
    Path("rec/ana.wav").rename("../away.wav")
    command = "enrol", "rec", "--annotations", "notes/ben.rttm", "--out", "voices.json"
    assert "cannot be converted without " + str(Path.cwd() / "rec/ana.wav") in lab.run(*command).err
    assert Path("voices.json").read_text() == text
    Path("../away.wav").rename("rec/ana.wav")
    lab.enrol("rec", "--annotations", "notes/ben.rttm")
    for before, after in zip(expected, samples(), strict=False):
        assert after["vector"] == pytest.approx(before["vector"], abs=1e-3)


def test_a_rerun_without_the_voices_keeps_the_names_and_still_withdraws(lab):
    lab.enrol("rec/ana.wav", "--annotations", "notes/ana.rttm")
    lab.diarize("rec/ana.wav", "--voices", "voices.json")
    assert "was made with --voices" in lab.attempt("rec/ana.wav", *lab.naps("ana,0,2")).err
    assert {turn.speaker for turn in lab.turns("ana")} & {"MOT_ana", "FAT_ana"}
    assert min(turn.start for turn in lab.turns("ana")) >= 2


def test_a_new_folder_takes_the_exclusions_of_the_voices_until_they_are_lifted(lab):
    lab.enrol("rec/ana.wav", "--annotations", "notes/ana.rttm", *lab.naps("ana,0,6"))
    turns = api.diarize("rec/ana.wav", voices="voices.json", config="quick.toml")
    lab.diarize("rec/ana.wav", "--voices", "voices.json")
    assert min(turn.start for turn in (*turns, *lab.turns("ana"))) >= 6
    lab.diarize("rec/ana.wav", "--voices", "voices.json", "--lift", "naps.csv")
    assert lab.summary("excluded_s") == {"ana": "0"}
