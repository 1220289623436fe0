import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daylong.algorithms.neural import activity, pieces
from daylong.algorithms.neural.detection import Detector, second_opinion
from daylong.algorithms.neural.segmentation import activity_logits, segment
from daylong.algorithms.neural.speech import SpeechSettings
from daylong.turns import union


def segmentation_model(batch):
    """Stand in for the model: the first local speaker talks wherever a sample is not zero."""
    sounding = batch[:, 0, 495 + 270 * np.arange(589)] != 0
    return np.log(np.eye(7)[sounding.astype(int)] + 1e-9)


def activity_network(filterbanks):
    """Stand in for the network: a woman talks wherever there is sound."""
    logits = np.full((1, -(-filterbanks.shape[1] // 4), activity.N_OUTPUTS), -9.0)
    logits[filterbanks[:, ::4].max(2) > 0] = [-9, -9, 9, -9, 9, -9, -9, -9, -9, -9]
    return logits


def bursts(seconds, *spans, floor=0.0):
    rng = np.random.default_rng(0)
    samples = floor * rng.normal(size=round(16000 * seconds))
    for start, end in spans:
        part = samples[round(16000 * start) : round(16000 * end)]
        part += 0.1 * rng.normal(size=len(part))
    return samples.astype("f")


@given(st.floats(1, 45), st.sampled_from([2.5, 8, 10]))
def test_windows_cover_the_first_and_last_moments(seconds, shift):
    opinion = segment(
        segmentation_model, bursts(seconds, (0, 0.3), (seconds - 0.3, seconds)), shift
    )
    assert opinion.speech[:28].min() > 0.9
    assert opinion.speech[-28:-3].min() > 0.9
    assert opinion.speech[33:-33].max() < 0.1


@given(st.integers(1, 3000))
def test_windowing_the_activity_network_moves_no_frame(ticks):
    times = np.arange(ticks, dtype=float)[:, None]
    found = activity_logits(lambda batch: batch[:, ::4] + 1.5, times)
    assert found.shape == times.shape
    np.testing.assert_allclose(found[2:-2], times[2:-2])


@pytest.mark.parametrize(
    ("networks", "detector", "floor"),
    [
        ((segmentation_model, activity_network), "segmentation", 0),
        ((segmentation_model, None), "segmentation", 0),
        ((None, activity_network), "activity", 0),
        ((None, None), "energy", 0.002),
    ],
)
def test_each_detector_finds_the_bursts(networks, detector, floor):
    samples = bursts(25, (3, 4), (12, 17), floor=floor)
    found = Detector(*networks, SpeechSettings(detector=detector)).find(
        samples, 100, (102, 115), None
    )
    np.testing.assert_allclose(union(found.speech), [(103, 104), (112, 115)], atol=0.07)


@given(st.lists(st.integers(0, 8000), min_size=2, max_size=8, unique=True))
def test_pieces_tile_given_regions_exactly(milliseconds):
    edges = sorted(ms / 1000 for ms in milliseconds)
    regions = list(zip(edges[::2], edges[1::2], strict=False))
    detector = Detector(None, activity_network, SpeechSettings())
    spans = detector.find(bursts(8, (1, 3), (3.3, 7)), 0, (0, 8), regions).speech
    assert union(spans) == regions
    assert all(0 < end - start < 2 for start, end in spans)
    assert sum(b - a for a, b in spans) == pytest.approx(sum(b - a for a, b in regions))


def test_speech_is_cut_where_a_voice_changes_or_joins():
    cues = np.zeros((200, pieces.N_CUES))
    cues[:, pieces.SPEECH] = cues[70, pieces.CHANGE] = cues[120:160, pieces.OVERLAP] = 1
    assert pieces.cut(cues, SpeechSettings()) == [0, 70, 120, 160, 200]


def test_lengths_do_not_pile_up_at_the_shortest_piece():
    """Doubt fades slowly after speech starts, which is no reason to cut."""
    cues = np.zeros((120, pieces.N_CUES))
    cues[:, pieces.SPEECH] = np.linspace(0.5, 1, 120)
    assert pieces.cut(cues, SpeechSettings()) == [0, 120]


def test_outputs_are_found_by_name_and_electronic_sound_is_no_piece():
    def network(filterbanks):
        is_speech = activity_network(filterbanks)[..., activity.SPEECH]
        return np.stack([-is_speech, is_speech, is_speech], axis=2)

    detector = Detector(None, network, SpeechSettings(), ["electronic", "cry", "speech"])
    found = detector.find(bursts(8, (3, 5)), 0, (0, 8), None)
    np.testing.assert_allclose(union(found.speech), [(3, 5)], atol=0.05)
    np.testing.assert_allclose(found.electronic, [(0, 3), (5, 8)], atol=0.05)
    for cues in found.cues:
        assert cues[pieces.CRY] > 0.9
        assert cues[pieces.LAUGH] < 1e-6
        assert np.isnan(cues[pieces.SYLLABLES])


def test_a_piece_has_the_sum_of_its_syllables():
    def four_a_second(filterbanks):
        return np.full((1, -(-filterbanks.shape[1] // 2)), 0.08)

    detector = Detector(None, activity_network, SpeechSettings(), syllables=four_a_second)
    found = detector.find(bursts(8, (1, 7)), 0, (0, 8), [(2, 6)])
    assert sum(cues[pieces.SYLLABLES] for cues in found.cues) == pytest.approx(16)


@pytest.mark.parametrize(
    ("sounding", "asked"),
    [(["FEM"], True), (["MAL", "electronic"], True), (["KCHI"], False), (["electronic"], False)],
)
def test_the_slow_model_hears_adults_but_not_children_or_songs(sounding, asked):
    logits = np.full((2000, activity.N_OUTPUTS), -9.0)
    logits[1200:1800, [activity.OUTPUTS.index(name) for name in [*sounding, "speech"]]] = 9
    settings = SpeechSettings(least_worth=0.2)
    opinion = second_opinion(segmentation_model, np.zeros(320000, "f"), logits, settings)
    assert opinion.asked[[500, 1500]].tolist() == [False, asked]
    # It finds nobody, which counts only where it was asked.
    assert (pieces.votes(logits, opinion)[1500, 0] < 0) == asked


def test_the_slow_model_is_asked_in_doubt():
    logits = np.full((2000, activity.N_OUTPUTS), -9.0)
    logits[:1000, activity.SPEECH] = 0
    settings = SpeechSettings(least_worth=0.7)
    opinion = second_opinion(segmentation_model, np.zeros(320000, "f"), logits, settings)
    assert opinion.asked[[500, 1500]].tolist() == [True, False]
