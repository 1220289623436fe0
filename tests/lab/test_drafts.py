from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daylong.lab.days import Labelled
from daylong.lab.drafts import make_drafts, round_by_chance
from daylong.lab.sampling import Request


def day(name, child, seconds):
    return Labelled(name, [], [(0, seconds)], seconds, child=child)


LAB = [day("a1", "a", 9000), day("a2", "a", 3000), day("b", "b", 6000), day("c", "c", 130)]


def drafts(*requests, seed=0):
    return make_drafts(LAB, requests, for_whole_lab=True, taken={}, blank=True, seed=seed)


def test_a_budget_is_even_over_children_as_far_as_they_have_room():
    counts = {name: len(own.stretches) for name, own in drafts(Request("random", 18, 60)).items()}
    assert counts == {"a1": 6, "a2": 2, "b": 8, "c": 2}


def test_weighted_clips_add_up_to_each_recording_even_if_it_often_gets_none():
    seconds = Counter()
    for seed in range(400):
        found = drafts(Request("random", 2, 30), Request("periodic", 2, 10), seed=seed)
        assert sum(len(own.stretches) for own in found.values()) == 4
        for name, own in found.items():
            seconds[name] += sum((b - a) * weight for (a, b), weight in own.weights.items()) / 400
    assert seconds == pytest.approx({own.name: own.duration for own in LAB}, rel=0.2)


@given(st.lists(st.floats(0, 9), min_size=1), st.integers(0, 99))
def test_rounding_keeps_the_sum_and_moves_no_quota_far(quotas, seed):
    quotas = np.array([*quotas, np.ceil(sum(quotas)) - sum(quotas)])
    counts = round_by_chance(quotas, np.random.default_rng(seed))
    assert counts.sum() == round(quotas.sum())
    assert np.abs(counts - quotas).max() < 1
