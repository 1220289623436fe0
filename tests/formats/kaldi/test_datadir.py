import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from daylong.errors import InputError
from daylong.formats.audio.finding import find_audio, name_recordings
from daylong.formats.audio.reader import Pipe
from daylong.formats.kaldi.datadir import DataDir, Recording, Segment, new_segment
from daylong.formats.kaldi.datadir_checks import fix, validate
from daylong.formats.kaldi.splitting import recording_blocks, utterance_blocks
from daylong.runner.codec import decode, encode

TABLES = {
    "wav.scp": "quiet b.wav\nr /my audio/a.wav\n",
    "reco2dur": "quiet 5\nr 10\n",
    "segments": "ann-1 r 0 1.5\nann-2 r 4 -1\nbob-1 r 1 3\n",
    "utt2spk": "ann-1 ann\nann-2 ann\nbob-1 bob\n",
    "spk2utt": "ann ann-1 ann-2\nbob bob-1\n",
    "text": "ann-1 hello\nann-2\nbob-1 good day\n",
    "spk2gender": "ann f\nbob m\n",
}


def directory(path, **changes):
    for name, text in (TABLES | changes).items():
        if text is not None:
            (path / name).write_bytes(text.encode())
    return path


def test_round_trip_keeps_a_recording_without_segments(tmp_path):
    data = DataDir.read(directory(tmp_path), "text")
    assert data.by_recording() == {
        "quiet": [],
        "r": [
            Segment("ann-1", "r", 0, 1.5, "ann"),
            Segment("bob-1", "r", 1, 3, "bob"),
            Segment("ann-2", "r", 4, 10, "ann"),
        ],
    }
    data.recordings["é"] = Recording(Pipe("sox a.sph -t wav - | cat"), 1 / 16000, 1, 3)
    data.write(tmp_path / "copy")
    assert DataDir.read(tmp_path / "copy", "text") == data == decode(encode(data))
    validate(tmp_path / "copy")


def test_without_segments_each_recording_is_an_utterance(tmp_path):
    data = DataDir.read(directory(tmp_path, segments=None, utt2spk=None))
    assert data.segments == [
        Segment("quiet", "quiet", 0, 5, "quiet"),
        Segment("r", "r", 0, 10, "r"),
    ]


@pytest.mark.skipif(os.name == "nt", reason="Windows allows none of these names")
@pytest.mark.parametrize(
    "name", ["rm x |", "a| ", "a\nb rm x |", "a\r", "caf\udce9", "a%20 '$JOB'"]
)
def test_a_file_name_stays_a_file_name(tmp_path, name):
    recordings = {"r": Recording(str(tmp_path / name), 1.0)}
    DataDir(recordings).write(tmp_path)
    assert DataDir.read(tmp_path).recordings == recordings


def test_tables_are_in_the_order_of_sort(tmp_path, program):
    names = ["b", "B", "é", "a-1", "a", "a_1", "z", "a1", "\U0001f600", "\uff41"]  # fmt: skip
    segments = [Segment(name, "r", 0, 1, name) for name in names]
    DataDir({"r": Recording("a.wav", 1.0)}, segments).write(tmp_path)
    subprocess.run([program("sort"), "-c", tmp_path / "utt2spk"], env={"LC_ALL": "C"}, check=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"wav.scp": None}, "no wav.scp"),
        ({"wav.scp": "r a.wav\nr b.wav\n"}, "wav.scp:2: 'r' is listed twice"),
        ({"wav.scp": "quiet b.wav\nr\n"}, "wav.scp:2: 'r' has no value"),
        ({"segments": "ann-1 r 2 1\n"}, "segments:1: a segment starts"),
        ({"segments": "ann-1 r nan 1\n"}, "segments:1: a segment starts"),
        ({"segments": "ann-1 r 1\n"}, "segments:1: a segment has four fields"),
        ({"segments": "ann-1 other 0 1\n"}, "wav.scp: 'other' is in segments but not here"),
        ({"segments": "ann-1 r 0 1\n"}, "segments: 'ann-2' is in utt2spk but not here"),
        ({"utt2spk": "ann-1 ann\n"}, "utt2spk: 'ann-2' is in segments but not here"),
        ({"reco2num_spk": "r 0\n"}, "reco2num_spk:1: .*from 1"),
        ({"reco2dur": "r -1\n"}, "reco2dur:1: a duration is"),
    ],
)
def test_faults_name_their_place(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        DataDir.read(directory(tmp_path, **changes))


@pytest.mark.parametrize(
    "changes",
    [
        {"utt2spk": "bob-1 bob\nann-1 ann\nann-2 ann\n"},
        {"utt2spk": "\ufeff" + TABLES["utt2spk"].replace("\n", "\r\n")},
        {"utt2spk": TABLES["utt2spk"][:-1]},
        {"utt2spk": TABLES["utt2spk"] + "bob-1 bob\nbob-2 bob\n"},
        {"spk2utt": "ann ann-1\nbob ann-2 bob-1\n"},
        {"spk2utt": None},
        {"spk2gender": TABLES["spk2gender"] + "cat f\n"},
        {"text": TABLES["text"] + "bob-2 extra\n"},
        {"segments": TABLES["segments"] + "bob-2 gone 0 1\n"},
    ],
)
def test_fix_mends_what_validate_refuses(tmp_path, changes):
    with pytest.raises(InputError):
        validate(directory(tmp_path, **changes))
    fix(tmp_path)
    validate(tmp_path)
    for name, text in TABLES.items():
        assert (tmp_path / name).read_text() == text
    for name, text in changes.items():
        assert text is None or (tmp_path / ".backup/1" / name).read_bytes() == text.encode()


def test_fix_drops_an_utterance_everywhere_but_never_all(tmp_path):
    fix(directory(tmp_path, text="ann-1 hello\n"))
    assert [segment.utterance for segment in validate(tmp_path).segments] == ["ann-1"]
    assert (tmp_path / "spk2gender").read_text() == "ann f\n"
    with pytest.raises(InputError, match="share no utterance"):
        fix(directory(tmp_path, text="other hello\n"))
    assert (tmp_path / "segments").read_text() == TABLES["segments"]


@given(st.lists(st.floats(0.01, 2000), min_size=1, max_size=8), st.randoms())
def test_blocks_cover_everything_once_whatever_the_order(durations, random):
    recordings = {f"r{index}": Recording("a.wav", length) for index, length in enumerate(durations)}
    segments = [
        new_segment(name, start, start + 40)
        for name, recording in recordings.items()
        for start in range(0, int(recording.duration) - 40, 50)
    ]
    tables = {"text": {segment.utterance: segment.recording for segment in segments}}
    data = DataDir(recordings, segments, tables)
    shuffled = DataDir(
        dict(reversed(recordings.items())), random.sample(segments, len(segments)), tables
    )
    for cut in (utterance_blocks, recording_blocks):
        blocks, _ = cut(data)
        assert blocks == cut(shuffled)[0]
        assert [segment for block in blocks for segment in block.segments] == segments
        assert {k: v for block in blocks for k, v in block.tables["text"].items()} == tables["text"]
    assert [name for block in blocks for name in block.recordings] == list(recordings)


def test_recordings_with_one_name_stay_apart(tmp_path):
    names = ["a/day.wav", "b/Day.WAV", "b/my day.mp3", "b/my day.flac", "c/x/n.wav", "d/x/n.wav"]
    for name in [*names, "solo.opus", "a/._day.wav", ".trash/old.wav", "a/notes.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = find_audio(tmp_path)
    assert list(name_recordings(found + found)) == [
        *("a_day", "b_Day", "c_x_n", "d_x_n", "my_day_flac", "my_day_mp3", "solo")
    ]
