import numpy as np
import pytest

from daylong.algorithms.estimation.correction import (
    Clips,
    Days,
    corrected_mean,
    corrected_slope,
    day_rates,
)

RATE, SLOPE = 8.0, -1.0


def survey(human, automatic, day, minute, family=None, weight=1.0, learnt=False):
    """Counts are (n_days, n_minutes, n_measures); each clip is a minute."""
    family = np.arange(len(human)) if family is None else family
    days = Days(automatic.mean(axis=1), np.ones(len(human)), family, family)
    same = np.ones(len(day))
    sides = (1.0 * side[day, minute] for side in (human, automatic))
    return days, Clips(*sides, day, weight * same, learnt * same > 0)


def simulated(rng, families, recall=0.7, mistaken=1.0, clips=5, annotated=1.0, spread=0.25):
    """Return fifty studies as columns. The classifier hears siblings as adults."""
    siblings = np.arange(families) % 4 - 1.5
    siblings -= siblings.mean()
    drawn = rng.permutation(families)[: max(5, round(annotated * families))]
    homes = rng.gamma(spread**-2, spread**2, (families, 1, 50))
    shape = (families, 12, 50)
    human = rng.poisson((RATE + SLOPE * siblings[:, None, None]) * homes * rng.gamma(1, 1, shape))
    extra = mistaken * (siblings[:, None, None] + 1.5) * rng.gamma(1, 1, shape)
    automatic = rng.binomial(human, recall) + rng.poisson(extra)
    data = survey(human, automatic, drawn.repeat(clips), np.tile(range(clips), len(drawn)))
    return *data, np.c_[np.ones(families), siblings]


def covers(fit, truth):
    return np.mean((fit.low <= truth) & (truth <= fit.high))


def width(fit):
    return np.mean(fit.high - fit.low)


def deaf(days, clips):
    return days._replace(automatic=0 * days.automatic), clips._replace(automatic=0 * clips.human)


@pytest.mark.parametrize("families", [6, 20, 60])
@pytest.mark.parametrize("design", [{}, {"annotated": 0.5}, {"clips": 1}], ids=str)
def test_intervals_cover_with_a_biased_classifier(families, design):
    rng = np.random.default_rng(families)
    studies = [simulated(rng, families, **design) for _ in range(12)]
    slopes = np.mean([covers(corrected_slope(*study, 1), SLOPE) for study in studies])
    means = np.mean([covers(corrected_mean(*study[:2]), RATE) for study in studies])
    assert 0.92 <= slopes <= 0.98
    assert 0.92 <= means <= 0.98


def test_a_slope_is_covered_when_only_homes_with_siblings_have_their_speech():
    rng, siblings = np.random.default_rng(5), np.array([0, 0, 1, 1, 2, 3])
    human = rng.poisson(2 * siblings[:, None, None] * rng.gamma(9, 1 / 9, (6, 8, 1500)))
    data = survey(human, 0 * human, np.arange(6).repeat(4), np.tile(range(4), 6))
    assert 0.92 <= covers(corrected_slope(*data, np.c_[np.ones(6), siblings], 1), 2) <= 0.98


def test_the_slope_loses_the_classifiers_bias():
    days, clips, design = simulated(np.random.default_rng(0), 60, annotated=0.5)
    assert np.linalg.lstsq(design, days.automatic)[0][1].mean() > 0
    assert corrected_slope(days, clips, design, 1).estimate.mean() == pytest.approx(SLOPE, abs=0.15)


@pytest.mark.parametrize("families", [6, 20, 60])
@pytest.mark.parametrize(("recall", "mistaken", "most"), [(0.95, 0.1, 0.7), (0.0, 3.0, 1.15)])
def test_a_good_classifier_narrows_intervals_and_a_useless_one_costs_little(
    families, recall, mistaken, most
):
    rng = np.random.default_rng(1)
    days, clips, design = simulated(rng, families, recall, mistaken, clips=2, spread=0.15)
    alone = deaf(days, clips)
    assert width(corrected_mean(days, clips)) < most * width(corrected_mean(*alone))
    slopes = [width(corrected_slope(*data, design, 1)) for data in ((days, clips), alone)]
    assert slopes[0] < most * slopes[1]


def test_clips_that_the_classifier_learnt_count_by_their_annotation_alone():
    days, clips, _ = simulated(np.random.default_rng(2), 20)
    memorized = clips._replace(automatic=clips.human, learnt=~clips.learnt)
    found, alone = corrected_mean(days, memorized), corrected_mean(*deaf(days, clips))
    assert np.array(found) == pytest.approx(np.array(alone))


def test_intervals_cover_when_some_clips_were_memorized():
    rng, covered = np.random.default_rng(3), []
    for _ in range(20):
        days, clips, design = simulated(rng, 20)
        learnt = np.arange(len(clips.day)) % 5 < 3
        automatic = np.where(learnt[:, None], clips.human, clips.automatic)
        clips = clips._replace(automatic=automatic, learnt=learnt)
        covered.append(covers(corrected_slope(days, clips, design, 1), SLOPE))
    assert 0.92 <= np.mean(covered) <= 0.98


def test_clips_count_by_their_weights_and_a_day_without_any_has_no_rate():
    human = np.array([[1, 5], [7, 7]])[..., None]
    data = survey(human, 0 * human, np.array([0, 0]), [0, 1], weight=np.array([3, 1]))
    assert day_rates(*data).rates[:, 0] == pytest.approx([2, np.nan], nan_ok=True)


def test_what_no_clip_holds_may_still_occur_if_the_classifier_found_it():
    automatic = np.zeros((6, 10, 2))
    automatic[0, 9, 0] = 30
    fit = corrected_mean(*survey(0 * automatic, automatic, np.arange(6), 0))
    assert [*fit.estimate, *fit.low] == [0, 0, 0, 0]
    assert fit.high[0] > 0 == fit.high[1]


def test_the_floor_is_the_variance_left_with_everything_annotated():
    rng = np.random.default_rng(4)
    human = rng.normal(20, 1, (200, 1, 20)) + rng.normal(0, 4, (200, 100, 20))
    some = survey(human, 0 * human, np.arange(200).repeat(4), np.tile(range(4), 200))
    assert corrected_mean(*some).floor.mean() == pytest.approx(1 / (1 + 16 / 4), abs=0.04)


def peers_data(count):
    """The legacy generator never changes its numbers."""
    rng = np.random.RandomState(0)
    age = rng.uniform(6, 30, count)
    human = 100 + 2 * age[:, None] + rng.normal(0, 15, (count, 1)) + rng.normal(0, 20, (count, 4))
    automatic = 0.8 * human - age[:, None] + rng.normal(0, 8, (count, 1))
    return np.c_[np.ones(count), age], human[..., None], automatic[..., None]


def test_unannotated_families_help_as_in_ppi_python():
    """Version 0.2.3: ppi_mean_ci, and ppi_ols_ci with coord=1, both with alpha=0.05."""
    design, *counts = peers_data(1000)
    data = survey(*(side.mean(axis=1, keepdims=True) for side in counts), np.arange(200), 0)
    assert np.ravel(corrected_mean(*data)[1:3]) == pytest.approx([133.846, 137.918], abs=0.08)
    slope = corrected_slope(*data, design, 1)
    # Its interval pays for the classifier's bias in the slope, which ours fits away.
    assert 1.460 < slope.low < 2 < slope.high < 2.118 + 0.02


def test_annotations_alone_give_what_r_survey_gives():
    """Version 4.5: svymean and svyglm, with families as clusters and the design's df."""
    design, human, _ = peers_data(60)
    minute = np.tile(range(4), 60)
    data = survey(human, 0 * human, np.arange(60).repeat(4), minute, weight=1 + minute)
    assert np.ravel(corrected_mean(*data)[:2]) == pytest.approx([136.2807796, 131.326859])
    slope = corrected_slope(*data, design, 1)
    assert slope.estimate == pytest.approx(1.426286557)
    # Its sandwich has no correction for leverage.
    assert 1 < width(slope) / (2.125600473 - 0.7269726405) < 1.05
