import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daylong.formats.annotations import read_annotations
from daylong.lab import exchanges
from daylong.lab.counts import MEASURES
from daylong.lab.totals import summed, totals_by_period
from daylong.turns import (
    Sound,
    Turn,
    aclew_voice_type,
    merge_voices,
    overlaps,
    solo_turns,
    total_duration,
)

NAMES = {"C": "KCHI", "A": "FA1", "M": "MA1", "O": "UC1"}
CHILDPROJECT_TYPES = {"KCHI": "CHI", "OCH": "OCH", "FEM": "FEM", "MAL": "MAL", "None": "NA"}
CHILDPROJECT_COUNTS = """
import json, sys, pandas
from ChildProject.pipelines.metricsFunctions import simple_CTC, voc_dur_speaker, voc_speaker
for line in sys.stdin:
    order = ["segment_onset", "segment_offset", "speaker_type"]
    table = pandas.DataFrame(json.loads(line), columns=order).sort_values(order)
    table["duration"] = table.segment_offset - table.segment_onset
    found = {"CHI childproject_ctc": float(simple_CTC(table, 1)[1])}
    for kind in ("CHI", "OCH", "FEM", "MAL"):
        found[kind + " vocalizations"] = voc_speaker(table, 1, speaker=kind)[1]
        found[kind + " speech_s"] = voc_dur_speaker(table, 1, speaker=kind)[1] / 1000
    print(json.dumps(found))
"""


def turn(start, end, speaker, **details):
    return Turn(start, end, speaker, aclew_voice_type(speaker), **details)


def total(turns, measure, group="KCHI"):
    return summed(totals_by_period(turns, []).values()).of(group)[MEASURES.index(measure)]


@pytest.mark.parametrize(
    ("speakers", "lena", "childproject"),
    [
        ("CA", 1, 1),
        ("AC", 1, 1),
        ("CAC", 1, 2),
        ("CACA", 2, 3),
        ("CCAA", 1, 1),
        ("COA", 0, 1),
        ("AM", 0, 0),
        ("CO", 0, 1),
        ("ACCM", 2, 2),
    ],
)
def test_conversational_turns(speakers, lena, childproject):
    turns = [turn(2 * i, 2 * i + 1.5, NAMES[letter]) for i, letter in enumerate(speakers)]
    assert (total(turns, "lena_ctc"), total(turns, "childproject_ctc")) == (lena, childproject)


@pytest.mark.parametrize(
    ("measure", "speaker", "start", "expected"),
    [
        ("childproject_ctc", "FA1", 2.299, 1),
        ("childproject_ctc", "FA1", 2.3, 0),
        ("childproject_ctc", "FA1", 0.5, 1),
        ("lena_ctc", "FA1", 6.299, 1),
        ("lena_ctc", "FA1", 6.3, 0),
        ("lena_cvc", "KCHI", 1.599, 1),
        ("lena_cvc", "KCHI", 1.6, 2),
    ],
)
def test_the_limits_on_gaps_are_strict(measure, speaker, start, expected):
    assert total([turn(0, 1.3, "KCHI"), turn(start, 9, speaker)], measure) == expected


def test_lena_does_not_count_overlapped_speech():
    turns = [turn(0, 5, "FA1"), turn(2, 3, "KCHI")]
    assert [total(turns, m) for m in ("lena_cvc", "lena_ctc", "vocalizations")] == [0, 0, 1]


def test_cries_are_speech_time_but_not_lena_counts():
    cry, reply = turn(0, 2, "KCHI", sound=Sound.CRY), turn(2.5, 4, "FA1")
    measures = ("speech_s", "vocalizations", "childproject_ctc", "cry_s", "lena_cvc", "lena_ctc")
    assert [total([cry, reply], measure) for measure in measures] == [2, 1, 1, 2, 0, 0]


def test_a_cry_does_not_part_a_call_from_its_response_but_does_overlap():
    call, cry = turn(0, 1, "KCHI", sound=Sound.SPEECH), turn(2, 3, "KCHI", sound=Sound.CRY)
    assert total([call, cry, turn(4, 5, "FA1")], "lena_ctc") == 1
    assert total([call, cry, turn(2, 3, "FA1")], "lena_ctc") == 0


@given(
    st.lists(st.tuples(st.integers(0, 90), st.integers(1, 9), st.sampled_from([*NAMES.values()])))
)
def test_lena_vocalizations_are_the_solo_turns_joined(rows):
    turns = [turn(start / 10, (start + length) / 10, name) for start, length, name in rows]
    line = exchanges.lena_vocalizations(exchanges.Timeline.of(turns), np.ones(len(turns), bool))
    found = [(a, b, line.voices[voice][0]) for a, b, voice in zip(*line[:3], strict=True)]
    assert found == [own[:3] for own in merge_voices(solo_turns(turns), 0.299)]


def test_a_turn_across_the_hour_counts_once_and_shares_its_time():
    hours = totals_by_period([turn(3599, 3602, "FA1")], [])
    assert MEASURES[:2] == ("speech_s", "vocalizations")
    assert {hour: own.of("FEM")[:2].tolist() for hour, own in hours.items()} == {
        0: [1, 1],
        1: [2, 0],
    }


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9), st.sampled_from("abc"))))
def test_overlaps_match_a_count_of_speakers_in_every_second(rows):
    turns = [Turn(start, start + length, name) for start, length, name in rows]
    busy = [len({t.speaker for t in turns if t.start <= s < t.end}) > 1 for s in range(50)]
    assert total_duration(overlaps(turns)) == sum(busy)


def test_counts_equal_those_of_childproject(program, shared_data):
    rng = np.random.default_rng(0)
    speakers = rng.choice([*NAMES.values(), "nobody"], 500).tolist()
    crowded = [  # on a coarse grid, so that ties and gaps of exactly a second are common
        turn(start / 2, (start + rng.integers(1, 4)) / 2, speaker)
        for start, speaker in zip(rng.integers(0, 900, 500), speakers, strict=True)
    ]
    files = ("rttm/vtc_12h.rttm", "lena/example.its", "elan/VanFJ11-0GS0.eaf")
    real = (read_annotations(shared_data / "formats" / name).popitem()[1].turns for name in files)
    days = [crowded, *real]
    rows = (
        [(round(t.start * 1e3), round(t.end * 1e3), CHILDPROJECT_TYPES[str(t[3])]) for t in turns]
        for turns in days
    )
    python = Path(program("child-project")).resolve().with_name("python")
    answer = subprocess.check_output(
        [python, "-c", CHILDPROJECT_COUNTS], input="\n".join(map(json.dumps, rows)), text=True
    )
    for turns, line in zip(days, answer.splitlines(), strict=True):
        theirs = json.loads(line)
        ours = {
            f"{name} {measure}": total(turns, measure, group)
            for group, name in CHILDPROJECT_TYPES.items()
            for measure in MEASURES[:3]
        }
        assert theirs["CHI childproject_ctc"] > 0
        assert {key: ours[key] for key in theirs} == pytest.approx(theirs)


def test_an_its_file_gives_lenas_own_totals(shared_data):
    path = shared_data / "formats/lena/example.its"
    segments = [segment.attrib for segment in ElementTree.parse(path).iter("Segment")]
    near = [own for own in segments if own["spkr"] == "CHN"]
    responses = {
        float(own["startTime"].strip("PTS"))
        for own in segments
        if {"TIFR", "TIMR"} & {*own.get("conversationInfo", "").split("|")}
    }
    turns = read_annotations(path)["example"].turns
    assert total(turns, "lena_cvc") == sum(int(own["childUttCnt"]) for own in near) == 479
    assert total(turns, "lena_ctc") == len(responses) == 204
    words = sum(float(own.get("femaleAdultWordCnt", 0)) for own in segments)
    assert total(turns, "words", "FEM") == pytest.approx(words)
    line = exchanges.Timeline.of(turns)
    clear = exchanges.lena_vocalizations(line, exchanges.is_speech(turns, is_lenas=True))
    assert len(responses & {*exchanges.lena_exchanges(clear).responses.start}) >= 200
