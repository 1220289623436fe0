"""Clustering, naming and overlap, on pieces whose vectors and cues are made up."""

import numpy as np
import pytest

from daylong.algorithms.neural import pieces
from daylong.algorithms.neural.agglomeration import (
    Clusters,
    SpeakerSettings,
    recognise,
    same_speaker,
    sum_by,
)
from daylong.algorithms.neural.evidence import Pieces
from daylong.algorithms.neural.people import Enrolled, Heard, identify
from daylong.algorithms.neural.refinement import make_turns, score_people, within_types
from daylong.algorithms.neural.speakers import Listener
from daylong.algorithms.neural.voice_types import fit_correction, type_features, type_probabilities
from daylong.turns import Turn, VoiceType, merge_turns

SETTINGS = SpeakerSettings()
VOICES = np.random.default_rng(0).normal(size=(10, 128))
TYPE_OF = np.array([0, 2, 2, 3, 1, 0, 1, 2, 3, 1])  # 0 and 5 are the key child, talking and crying
KEY_CHILD, OTHER_CHILD, WOMAN, MAN = VoiceType


def hear(who, seed=0):
    """Return a second of speech from each voice in turn, one every two seconds."""
    who, rng = np.array(who), np.random.default_rng(seed)
    cues = np.zeros((len(who), pieces.N_CUES))
    cues[np.arange(len(who)), TYPE_OF[who]] = cues[:, pieces.SPEECH] = 1
    starts = 2.0 * np.arange(len(who))
    vectors = VOICES[who] + 0.7 * rng.normal(size=(len(who), 128))
    return Pieces(np.column_stack([starts, starts + 1]), cues, vectors)


def diarize(recordings, enrolled=(), count=None, typed=None):
    listeners = [Listener(heard, SETTINGS) for heard in recordings]
    labels = [listener.find_speakers(count) for listener in listeners]
    if enrolled:
        known = Clusters.joined(voice.cluster for voice in enrolled)
        labels = [own.regroup(found, known) for own, found in zip(listeners, labels, strict=True)]
    summaries = [
        Heard(own.points.merged(found), sum_by(found, own.heard.type_shares), bool(count))
        for own, found in zip(listeners, labels, strict=True)
    ]
    people, results = identify(summaries, enrolled, SETTINGS), []
    for listener, rows, found in zip(listeners, people.rows, labels, strict=True):
        found, scores = score_people(listener, people, rows[found], bool(count))
        heard = listener.heard
        parts = (
            within_types(heard, people, scores, typed)
            if typed
            else make_turns(heard, people, found, scores)
        )
        results.append(merge_turns(parts))
    return results


def woman(name, heard):
    return Enrolled.from_pieces(name, WOMAN, heard, SETTINGS)


def names(turns):
    return [turn.speaker for turn in turns]


@pytest.mark.parametrize(("voices", "count"), [(1, 1), (1, 40), (3, 40), (10, 120), (7, 4000)])
def test_one_setting_finds_one_voice_or_ten_in_a_minute_or_hours(voices, count):
    who = np.arange(count) % voices
    labels = Listener(hear(who), SETTINGS).find_speakers()
    assert labels.max() + 1 == len(set(zip(who, labels, strict=True))) == voices


@pytest.mark.parametrize("count", [1, 2, 4, 6])
def test_a_given_count_is_the_number_of_names(count):
    [turns] = diarize([hear([0, 1, 3, 5] * 8)], count=count)
    assert len(set(names(turns))) == count


def test_names_follow_type_and_talk_and_the_key_child_is_one_person():
    [turns] = diarize([hear([2, 1, 1, 3, 4, 0, 5] * 6)])
    assert names(turns)[:7] == ["FA2", "FA1", "FA1", "MA1", "UC1", "KCHI", "KCHI"]
    assert all(0.5 < turn.confidence <= 1 for turn in turns)


def test_a_family_shares_labels():
    first, second = diarize([hear([1, 1, 2] * 9), hear([2, 7] * 5, seed=1)])
    assert names(first)[:3] == ["FA1", "FA1", "FA2"]
    assert names(second)[:2] == ["FA2", "FA3"]


def test_enrolled_people_keep_their_names_and_strangers_get_none_of_them():
    known = [woman(name, hear([who] * 6, 9)) for name, who in (("MOT", 1), ("FA1", 7))]
    [turns] = diarize([hear([2, 1, 2] * 8)], known)
    assert names(turns) == ["FA2", "MOT", "FA2"] * 8


def test_enrolled_voices_part_people_whom_clustering_merged():
    known = Clusters.joined(woman("", hear([who] * 9, 9)).cluster for who in (1, 2))
    labels = Listener(hear([1, 1, 2] * 8), SETTINGS).regroup(np.zeros(24, int), known)
    assert labels.tolist() == [0, 0, 1] * 8


def test_a_briefly_enrolled_name_goes_to_only_one_of_two_who_could_fit():
    heard, sample = hear([1, 2] * 12), hear([1], 9)
    sample = sample._replace(vectors=sample.vectors + 0.7 * VOICES[2], spans=sample.spans / 2)
    [turns] = diarize([heard], [woman("MOT", sample)])
    assert names(turns) == ["MOT", "FA1"] * 12


@pytest.mark.parametrize(("distance", "row"), [(0.2, 0), (0.3, -1)])
def test_a_name_needs_better_than_even_odds(distance, row):
    known, speaker = (
        Clusters(np.array([50.0]), np.array([30.0]), np.array([[mean]]), np.array([20.0]))
        for mean in (0, distance**0.5)
    )
    assert same_speaker(speaker, known, SETTINGS) > SETTINGS.threshold
    assert recognise(speaker, known, SETTINGS) == [row]


def test_an_overlap_goes_to_both_neighbours():
    heard = hear([1, 3, 4] * 8 + [1, 1, 3])
    heard.spans[-2:] -= [[1], [2]]
    heard.cues[-2, [pieces.OVERLAP, 3]] = 1
    [turns] = diarize([heard])
    assert [turn[:3] for turn in turns[-2:]] == [(48, 50, "FA1"), (49, 51, "MA1")]


def test_another_systems_turns_and_types_are_kept():
    typed = [Turn(2 * i, 2 * i + 1, "FEM", WOMAN) for i in range(16)] + [Turn(0.5, 1, "MAL", MAN)]
    [turns] = diarize([hear([1, 2] * 8)], typed=typed)
    assert {(*t[:2], t.voice_type) for t in turns} == {(*t[:2], t.voice_type) for t in typed}
    assert set(names(turns)) == {"FA1", "FA2", "MA1"}


def test_a_correction_learns_what_the_network_gets_wrong():
    who = np.arange(200) % 5
    truth = np.where(who == 2, 1, TYPE_OF[who])  # a girl, whom the network takes for a woman
    correction = fit_correction(type_features(hear(who)), truth, np.ones(200))
    fresh = type_features(hear(who, seed=1))
    assert np.mean(type_probabilities(fresh, None).argmax(1) == truth) == 0.8
    assert np.mean(type_probabilities(fresh, correction).argmax(1) == truth) > 0.97


def test_a_given_count_keeps_a_familys_labels():
    talking, crying = diarize([hear([0, 1] * 8), hear([5, 1] * 8)], count=2)
    assert names(talking) == names(crying) == ["KCHI", "FA1"] * 8
    days = diarize([hear([1] * 12)] * 4, count=2)
    assert {name for turns in days for name in names(turns)} == {"FA1", "FA2"}


def test_an_absent_person_is_not_named_for_another_systems_turn():
    typed = [Turn(2 * i, 2 * i + 1, "MAL", MAN) for i in range(9)] + [Turn(0, 1, "FEM", WOMAN)]
    [turns] = diarize([hear([3] * 9)], [woman("MOT", hear([1] * 6))], typed=typed)
    assert set(names(turns)) == {"FA1", "MA1"}
