from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from daylong.algorithms.neural import agglomeration
from daylong.algorithms.neural.agglomeration import (
    Clusters,
    Spreads,
    agglomerate,
    same_speaker,
)
from daylong.algorithms.neural.evidence import Links

SPREADS = Spreads(noise=0.42, drift=0.14, separation=0.6, dimensions=10)


def points(seed, count):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(3, 16))[rng.integers(3, size=count)] + rng.normal(size=(count, 16))
    return Clusters.singletons(vectors / 6, rng.uniform(0.2, 1, count))


def literal_agglomerate(clusters, links):
    labels = np.arange(len(links))
    while labels.max():
        merged, members = clusters.merged(labels), np.eye(labels.max() + 1)[labels]
        scores = same_speaker(merged, merged, SPREADS)
        scores += agglomeration._limited(members.T @ links @ members)
        i, j = max(combinations(range(len(scores)), 2), key=scores.__getitem__)
        if scores[i, j] < 0:
            break
        labels = np.unique(np.where(labels == j, i, labels), return_inverse=True)[1]
    return labels


@given(st.integers(0, 1000), st.integers(1, 20))
def test_running_updates_match_recomputing_everything(seed, count):
    links = Links(np.random.default_rng(seed).normal(size=(3, count))).among(np.arange(count))
    found = agglomerate(points(seed, count), SPREADS, links)
    np.testing.assert_array_equal(found, literal_agglomerate(points(seed, count), links))


def test_the_score_is_a_ratio_of_two_gaussians():
    dim = int(SPREADS.dimensions)
    pair = Clusters.singletons(np.random.default_rng(0).normal(size=(2, dim)) / 5, np.full(2, 0.5))
    same = 4 * SPREADS.noise + SPREADS.drift
    logs = [
        norm.logpdf(pair.means[0], pair.means[1], np.sqrt(spread / dim)).sum()
        for spread in (same, same + SPREADS.separation)
    ]
    assert same_speaker(pair, pair, SPREADS)[0, 1] == pytest.approx(logs[0] - logs[1])


@given(st.integers(0, 1000))
def test_merging_in_two_steps_is_merging_in_one(seed):
    halves = points(seed, 12).merged(np.arange(12) % 4).merged(np.arange(4) % 2)
    for stepwise, direct in zip(halves, points(seed, 12).merged(np.arange(12) % 2), strict=True):
        np.testing.assert_allclose(stepwise, direct)


@given(st.integers(1, 9), st.integers(1, 12))
def test_a_band_of_links_multiplies_like_its_matrix(count, reach):
    rng = np.random.default_rng(count)
    links, columns = Links(rng.normal(size=(reach, count))), rng.normal(size=(count, 2))
    np.testing.assert_allclose(links @ columns, links.among(np.arange(count)) @ columns)
