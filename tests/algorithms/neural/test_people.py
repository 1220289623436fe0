"""Clustering, naming and overlap, on pieces whose vectors and cues are made up."""

from dataclasses import replace

import numpy as np
import pytest

from daylong.algorithms.neural import pieces
from daylong.algorithms.neural.clustering import cluster
from daylong.algorithms.neural.context import Home, at_home, voice_type, within_sentences
from daylong.algorithms.neural.evidence import Pieces
from daylong.algorithms.neural.family import Family, Told
from daylong.algorithms.neural.recognition import Known, classify
from daylong.algorithms.neural.scales import Variation, find_originals
from daylong.algorithms.neural.speaker_settings import SpeakerSettings
from daylong.algorithms.neural.turn_details import finish_turns, with_electronic
from daylong.turns import Sound, Turn, VoiceType

SETTINGS = SpeakerSettings()
VOICES = np.random.default_rng(0).normal(size=(10, 128))
TYPE_OF = np.array([0, 2, 2, 3, 1, 0, 1, 2, 3, 1])  # 0 and 5 are the key child, talking and crying
KEY_CHILD, OTHER_CHILD, WOMAN, MAN = VoiceType


def hear(who, seed=0, voices=VOICES, run=1):
    """Return `run` touching pieces of a second from each voice in turn, with pauses between."""
    who, rng = np.repeat(who, run), np.random.default_rng(seed)
    cues = np.zeros((len(who), pieces.N_CUES))
    cues[np.arange(len(who)), TYPE_OF[who]] = cues[:, pieces.SPEECH] = 1
    starts = 1.0 * (np.arange(len(who)) + np.arange(len(who)) // run)
    vectors = voices[who] + 0.7 * rng.normal(size=(len(who), 128))
    return Pieces(np.column_stack([starts, starts + 1]), cues, vectors)


def diarize(recordings, enrolled=None, remembered=None, settings=SETTINGS, **told):
    found = [cluster(speech, settings, told.get("n_speakers") or 1) for speech in recordings]
    family = Family(settings, None, enrolled, remembered)
    spoken = family.diarize(found.__getitem__, [Told(**told)] * len(found))
    return [finish_turns(own.parts, own.speech, False, None) for own in spoken]


def women(**samples):
    owners = np.repeat(np.arange(len(samples)), [len(own.spans) for own in samples.values()])
    return Known(Pieces.joined(samples.values()), owners, list(samples), [WOMAN] * len(samples))


def names(turns):
    return [turn.speaker for turn in turns]


def alike(share):
    """Return voices in which the second woman has this share of the first one's variance."""
    voices = VOICES.copy()
    voices[2] = share**0.5 * VOICES[1] + (1 - share) ** 0.5 * VOICES[2]
    return voices


@pytest.mark.parametrize(("voices", "count"), [(1, 1), (1, 40), (3, 40), (8, 120), (7, 1500)])
def test_one_setting_finds_one_voice_or_eight_in_a_minute_or_an_hour(voices, count):
    who = 1 + np.arange(count) % voices
    [turns] = diarize([hear(who, run=2)])
    assert len(set(names(turns))) == len(set(zip(who, names(turns), strict=True))) == voices


def test_scales_come_from_the_recording_so_a_recorder_that_crowds_voices_still_parts_them():
    [turns] = diarize([hear([1, 2, 7] * 60, voices=VOICES + 3, run=3)])
    assert len(set(names(turns))) == 3


def test_a_direction_in_which_one_voice_swings_makes_no_new_people():
    speech = hear([1, 2] * 150, run=3)
    swings = np.random.default_rng(1).normal(size=(900, 1))
    [turns] = diarize([speech._replace(vectors=speech.vectors + swings * VOICES[9])])
    assert set(names(turns)) == {"FA1", "FA2"}
    assert len(set(names(turns)[::2])) == 1


def test_a_sound_that_recurs_counts_once():
    once = hear([1, 2, 3] * 5, run=2)
    copies = Pieces.joined(once._replace(spans=once.spans + 50 * i) for i in range(9))
    copies.vectors[:] += 0.1 * np.random.default_rng(1).normal(size=copies.vectors.shape)
    assert find_originals(copies, SETTINGS).tolist() == list(range(30)) * 9
    noises = [Variation.of(own, SETTINGS).scales(SETTINGS).noise for own in (once, copies)]
    assert noises[1] == pytest.approx(noises[0], rel=0.1)
    assert names(diarize([copies])[0]) == names(diarize([once])[0]) * 9


def test_a_visitor_of_half_a_minute_is_found_in_over_an_hour_of_speech():
    who = np.tile([1, 0], 1200)
    who[1500:1530:2] = 2
    [turns] = diarize([hear(who, run=2)])
    np.testing.assert_array_equal(np.array(names(turns)) == "FA2", who == 2)


@pytest.mark.parametrize("count", [1, 2, 4, 6])
@pytest.mark.parametrize("enrolled", [None, women(MOT=hear([1] * 9, 9))])
def test_a_given_count_is_the_number_of_names(count, enrolled):
    [turns] = diarize([hear([0, 1, 3, 5] * 8)], enrolled, n_speakers=count)
    assert len(set(names(turns))) == count


def test_names_follow_type_and_talk_and_the_key_child_is_one_person():
    [turns] = diarize([hear([2, 1, 1, 3, 4, 0, 5] * 6)])
    assert names(turns)[:7] == ["FA2", "FA1", "FA1", "MA1", "UC1", "KCHI", "KCHI"]
    assert all(0.5 < turn.confidence <= 1 for turn in turns)


def test_a_family_shares_labels():
    first, second = diarize([hear([1, 1, 2] * 9), hear([2, 7] * 5, seed=1)])
    assert names(first)[:3] == ["FA1", "FA1", "FA2"]
    assert names(second)[:2] == ["FA2", "FA3"]


def test_a_later_recording_gets_the_remembered_labels_and_a_newcomer_none_of_them():
    before = women(FA1=hear([1] * 20, 8), FA2=hear([2] * 20, 9))
    [turns] = diarize([hear([7, 7, 2] * 12)], remembered=before)
    assert names(turns) == ["FA3", "FA3", "FA2"] * 12


def test_enrolled_people_keep_their_names_and_strangers_get_none_of_them():
    [turns] = diarize([hear([2, 1, 2] * 8)], women(FA1=hear([7] * 6, 8), MOT=hear([1] * 6, 9)))
    assert names(turns) == ["FA2", "MOT", "FA2"] * 8


def test_enrolled_voices_part_people_whom_clustering_merged():
    voices = alike(0.8)
    speech = hear([1, 1, 2] * 20, voices=voices, run=2)
    assert set(names(diarize([speech])[0])) == {"FA1"}
    known = women(GRM=hear([2] * 20, 8, voices), MOT=hear([1] * 20, 9, voices))
    truth = {True: "GRM", False: "MOT"}
    [turns] = diarize([speech], known)
    assert sum(t.duration for t in turns if t.speaker == truth[t.start % 9 >= 6]) >= 0.95 * 120


def test_the_classifier_is_scikit_learns_logistic_regression():
    from sklearn.linear_model import LogisticRegression

    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    points = (rng.normal(size=(3, 4))[labels] + 2 * rng.normal(size=(90, 4))) / 4
    padded = np.column_stack([points, np.ones(90)])
    peer = LogisticRegression(alpha=0.09, fit_intercept=False, tol=1e-9).fit(padded, labels)
    ours = classify(points, labels, np.ones(90), points)
    np.testing.assert_allclose(ours, peer.decision_function(padded), atol=0.02)


def test_the_household_guides_the_count_but_leaves_room_for_a_visitor():
    doubtful = hear([1, 2] * 40, voices=alike(0.55), run=2)
    home = Home(mother=True, father=False, siblings=0)
    strong = replace(SETTINGS, household_odds=10)
    assert len(set(names(diarize([doubtful], settings=strong)[0]))) == 2
    assert len(set(names(diarize([doubtful], settings=strong, home=home)[0]))) == 1
    assert len(set(names(diarize([hear([1, 2] * 40, run=2)], home=home)[0]))) == 2


def test_a_child_is_the_key_child_in_doubt_if_there_are_no_siblings():
    speech = hear([4] * 9)
    speech.cues[:, pieces.TYPES] = 0.4, 0.6, 0, 0
    assert set(names(diarize([speech])[0])) == {"UC1"}
    assert set(names(diarize([speech], home=Home(siblings=0))[0])) == {"KCHI"}


@pytest.mark.parametrize(
    ("months", "syllables", "kind"),
    [
        (9, 4, WOMAN),
        (9, 1, KEY_CHILD),
        (36, 4, KEY_CHILD),
        (None, 4, KEY_CHILD),
        (9, np.nan, KEY_CHILD),
    ],
)
def test_fluent_speech_is_not_an_infants(months, syllables, kind):
    speech = hear([0], run=2)
    speech.cues[:, pieces.TYPES], speech.cues[:, pieces.SYLLABLES] = (0.7, 0, 0.3, 0), syllables
    assert voice_type(at_home(speech, speech.type_shares, Home(months), SETTINGS).sum(0)) is kind


@pytest.mark.parametrize(("local", "kind"), [((1, 0, 0), WOMAN), ((0, 1, 0), KEY_CHILD)])
def test_a_high_stretch_inside_a_womans_sentence_is_hers(local, kind):
    speech = hear([1], run=3)
    speech.cues[:, pieces.LOCAL_SPEAKERS] = (1, 0, 0), local, (1, 0, 0)
    speech.cues[1, pieces.TYPES] = 1, 0, 0, 0
    assert voice_type(within_sentences(speech).type_shares[1]) is kind


def test_an_overlap_goes_to_both_neighbours():
    speech = hear([1, 3, 4] * 8 + [1, 1, 3])
    speech.spans[-2:] -= [[1], [2]]
    speech.cues[-2, [pieces.OVERLAP, 3]] = 1
    [turns] = diarize([speech])
    assert [turn[:3] for turn in turns[-2:]] == [(48, 50, "FA1"), (49, 51, "MA1")]


def test_another_systems_turns_and_types_are_kept():
    typed = [Turn(2 * i, 2 * i + 1, "FEM", WOMAN) for i in range(16)] + [Turn(0.5, 1, "MAL", MAN)]
    [turns] = diarize([hear([1, 2] * 8)], typed=typed)
    assert {(*t[:2], t.voice_type) for t in turns} == {(*t[:2], t.voice_type) for t in typed}
    assert set(names(turns)) == {"FA1", "FA2", "MA1"}


def test_a_given_count_keeps_a_familys_labels():
    talking, crying = diarize([hear([0, 1] * 8), hear([5, 1] * 8)], n_speakers=2)
    assert names(talking) == names(crying) == ["KCHI", "FA1"] * 8
    days = diarize([hear([1] * 12)] * 4, n_speakers=2)
    assert {name for turns in days for name in names(turns)} == {"FA1", "FA2"}


def test_an_absent_person_is_not_named_for_another_systems_turn():
    typed = [Turn(2 * i, 2 * i + 1, "MAL", MAN) for i in range(9)] + [Turn(0, 1, "FEM", WOMAN)]
    [turns] = diarize([hear([3] * 9)], women(MOT=hear([1] * 6)), typed=typed)
    assert set(names(turns)) == {"FA1", "MA1"}


def test_only_children_cry_and_adults_share_the_syllables_of_an_overlap():
    speech = hear([0], run=5)
    speech.cues[:, pieces.CRY], speech.cues[:, pieces.SYLLABLES] = (1, 0.4, 1, 0, 0), 4
    parts = [Turn(i, i + 1, "KCHI", KEY_CHILD) for i in range(4)]
    parts += [Turn(i, i + 1, "FA1", WOMAN) for i in (2, 3, 4)]
    turns = finish_turns(parts, speech, True, 0.5)
    assert [(*t[:3], t.sound, t.syllables, t.words) for t in turns] == [
        (0, 3, "KCHI", Sound.CRY, None, None),
        (2, 5, "FA1", Sound.SPEECH, 8, 4),
        (3, 4, "KCHI", Sound.SPEECH, None, None),
    ]


def test_a_voice_enrolled_as_electronic_joins_the_electronic_sound():
    mother, toy = Turn(0, 1, "MOT", WOMAN), Turn(1, 3, "EE2", WOMAN)
    nobody = Turn(1, 5, "EE1", sound=Sound.ELECTRONIC)
    assert with_electronic([mother, toy], [(2, 5)]) == [mother, nobody]


def test_hundreds_of_a_familys_clips_share_labels_even_if_some_hold_only_the_enrolled():
    plan = [[[1, 3], [2, 3], [7]][i % 3] * 3 for i in range(180)]
    clips = [hear(who, seed) for seed, who in enumerate(plan)]
    found = diarize(clips, women(GRM=hear([7] * 9, 999)))
    pairs = set(zip(np.concatenate(plan), np.concatenate([*map(names, found)]), strict=True))
    assert len(pairs) == len(dict(pairs)) == len({name for _, name in pairs}) == 4


def test_someone_who_only_speaks_over_another_is_a_second_person():
    speech = hear([1], run=12)
    speech.cues[5:7, pieces.OVERLAP] = 1
    [turns] = diarize([speech])
    assert [turn[:3] for turn in turns] == [(0, 12, "FA1"), (5, 7, "FA2")]


@pytest.mark.parametrize(("cry", "kind"), [(1, KEY_CHILD), (0, OTHER_CHILD)])
def test_crying_is_the_key_childs_in_doubt(cry, kind):
    speech = hear([4])
    speech.cues[:, pieces.TYPES], speech.cues[:, pieces.CRY] = (0.2, 0.8, 0, 0), cry
    assert voice_type(at_home(speech, speech.type_shares, Home(), SETTINGS)[0]) is kind
