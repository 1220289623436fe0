"""The packaged model through the command, on one simulated home and one real conversation."""

import json
import os

import numpy as np
import pytest
import soundfile

from daylong.algorithms.scoring import one_speaker, pool, score_clips
from daylong.api import Hints, InputError, diarize, enrol
from daylong.formats.annotations import read_annotations, read_rttm, write_rttm
from daylong.formats.audio.reader import AudioReader
from daylong.turns import Turn, VoiceType, intersect, union

CLIPS = [f"h0f0_clip{number}" for number in range(4)]


@pytest.fixture(scope="module")
def home(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    for name in CLIPS:
        soundfile.write(
            folder / f"{name}.wav", *soundfile.read(shared_data / f"homes/audio/{name}.opus")
        )
    truth = read_rttm(shared_data / "homes/ref.rttm")
    return [folder / f"{name}.wav" for name in CLIPS], {name: truth[name] for name in CLIPS}


def found_in(folder):
    return {name: own.turns for name, own in read_annotations(folder).items()}


def der(truth, found, **options):
    return pool(score_clips(truth, found, **options).values()).der


def test_a_family_is_told_apart_from_raw_audio(daylong, home, tmp_path):
    files, truth = home
    assert daylong("diarize", *files, "--out", tmp_path, "--one-family", "--nj", 1).status == 0

    def end_to_end(clips):
        shifted = ((1000 * i, turn) for i, name in enumerate(CLIPS) for turn in clips[name])
        return {"all": [t._replace(start=t.start + by, end=t.end + by) for by, t in shifted]}

    joined = end_to_end(truth)
    assert der(joined, end_to_end(found_in(tmp_path))) < 0.65 * der(joined, one_speaker(joined))


def test_adults_in_a_real_meeting_are_told_apart_and_not_taken_for_children(shared_data):
    turns = diarize(shared_data / "conversations/audio/ES2004a_948s.flac")
    truth = read_rttm(shared_data / "conversations/ref.rttm")["ES2004a_948s"]
    assert der({"": truth}, {"": turns}) < 32  # one speaker: 62
    assert {turn.voice_type for turn in turns} <= {VoiceType.WOMAN, VoiceType.MAN}


def test_campplus_beside_our_network_tells_adults_apart(shared_data, tmp_path):
    if not (network := os.environ.get("DAYLONG_CAMPPLUS")):
        pytest.skip("needs DAYLONG_CAMPPLUS, from python -m benchmarks.peers.campplus")
    (tmp_path / "swap.toml").write_text(f"embedding.source = '{network}'")
    audio = shared_data / "conversations/audio/ES2004a_948s.flac"
    turns = diarize(audio, config=tmp_path / "swap.toml")
    truth = read_rttm(shared_data / "conversations/ref.rttm")["ES2004a_948s"]
    assert der({"": truth}, {"": turns}) < 32


def test_given_speech_counts_only_as_its_union(home, tmp_path):
    files, truth = home
    turns = truth[CLIPS[1]]
    write_rttm(tmp_path / "labelled.rttm", {CLIPS[1]: turns})
    write_rttm(tmp_path / "plain.rttm", {CLIPS[1]: [Turn(*span, "x") for span in union(turns)]})
    found = diarize(files[1], Hints(speech=tmp_path / "labelled.rttm"))
    assert found == diarize(files[1], Hints(speech=tmp_path / "plain.rttm"))
    np.testing.assert_allclose(union(found), union(turns), atol=1e-6)


def test_an_excluded_stretch_is_never_read(home, tmp_path, monkeypatch):
    (tmp_path / "naps.uem").write_text(f"{CLIPS[0]} 1 17.5 40.25\n")
    reads, read = [], AudioReader.read
    monkeypatch.setattr(AudioReader, "read", lambda *args: reads.append(args[1:]) or read(*args))
    found = diarize(home[0][0], Hints(exclude=tmp_path / "naps.uem"))
    assert not intersect(reads + found, [(17.5, 40.25)])
    assert found[0].end < 17.5 < 40.25 < found[-1].start


def test_a_given_count_and_given_types_are_kept(home, tmp_path):
    files, truth = home
    assert len({turn.speaker for turn in diarize(files[1], Hints(num_speakers=2))}) == 2
    typed = [turn._replace(speaker=turn.voice_type.value) for turn in truth[CLIPS[1]]]
    write_rttm(tmp_path / "vtc.rttm", {CLIPS[1]: typed})
    found = diarize(files[1], Hints(types=tmp_path / "vtc.rttm"))
    for kind in VoiceType:
        ours, theirs = (union(t for t in side if t.voice_type is kind) for side in (found, typed))
        np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_enrolled_people_are_named_in_other_clips(daylong, home, shared_data, tmp_path):
    files, truth = home
    notes, voices = tmp_path / "notes.rttm", tmp_path / "voices.json"
    write_rttm(notes, truth)
    for file in (files[0], files[1], files[1], files[2]):
        assert daylong("enrol", file, "--annotations", notes, "--out", voices).status == 0
    samples = json.loads(voices.read_text())["samples"]
    places = [(sample["audio"], sample["start"]) for sample in samples]
    assert len(set(places)) == len(places)
    assert len(dict(places)) == 3
    later, well_enrolled = "h0f0_clip4", ("h0f0_FA1", "h0f0_CHI")  # The man has only two samples.
    found = diarize(shared_data / f"homes/audio/{later}.opus", voices=voices)
    truth = read_rttm(shared_data / "homes/ref.rttm")[later]
    theirs = ({later: [t for t in side if t.speaker in well_enrolled]} for side in (truth, found))
    assert der(*theirs, by_name=True) < 30


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("SPEAKER", "not a file of voices"),
        ('{"format_version": 3}', "later daylong"),
    ],
)
def test_a_wrong_file_of_voices_is_refused_at_once(daylong, tmp_path, content, cause):
    (tmp_path / "voices.json").write_text(content)
    (audio := tmp_path / "a.wav").write_text("never decoded")
    outcome = daylong(
        "diarize", audio, "--out", tmp_path / "out", "--voices", tmp_path / "voices.json"
    )
    assert (outcome.status, cause in outcome.err) == (1, True)


@pytest.mark.parametrize("samples", [np.zeros(160_000), np.full(1, 0.1), np.full(500, 0.1)])
def test_silence_and_scraps_hold_nobody(tmp_path, samples):
    soundfile.write(tmp_path / "a.wav", samples, 16000)
    assert diarize(tmp_path / "a.wav") == []


def test_enrolling_another_person_from_the_same_audio_keeps_the_first(home, tmp_path):
    for turns in ([Turn(1, 3, "MOT"), Turn(1.001, 1.5, "SIB")], [Turn(21, 27, "FAT")]):
        write_rttm(tmp_path / "notes.rttm", {CLIPS[0]: turns})
        people = enrol(home[0][0], tmp_path / "notes.rttm", tmp_path / "voices.json")
    assert people == pytest.approx({"FAT": 6, "MOT": 1.5}, abs=0.3)


@pytest.mark.parametrize(
    ("option", "turn", "cause"),
    [
        ("types", Turn(1, 2, "Anna"), "no voice type for Anna"),
        ("speech", Turn(1000, 2000, "FA1"), "goes on at 1000.0 s"),
    ],
)
def test_given_turns_that_would_be_lost_are_refused(home, tmp_path, option, turn, cause):
    write_rttm(tmp_path / "given.rttm", {CLIPS[0]: [turn]})
    with pytest.raises(InputError, match=cause):
        diarize(home[0][0], Hints(**{option: tmp_path / "given.rttm"}))


def test_no_copy_keeps_turns_that_were_excluded_later(daylong, home, tmp_path):
    (tmp_path / "naps.uem").write_text(f"{CLIPS[0]} 1 0 30\n")
    command = ["diarize", home[0][0], "--out", tmp_path / "out", "--nj", 1]
    exclude, vtc = ["--exclude", tmp_path / "naps.uem"], ["--format", "vtc"]
    for options in (vtc, exclude, exclude + vtc):
        assert daylong(*command, *options).status == 0
    assert read_rttm(tmp_path / f"out/vtc/{CLIPS[0]}.rttm")[CLIPS[0]][0].start >= 30
