import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import expit

from daylong.algorithms.ivector import ahc
from daylong.algorithms.ivector.plda import PairScores, Plda, pair_scores


def scores_of(count, seed=0):
    rng = np.random.default_rng(seed)
    vectors = 2 * rng.normal(size=(4, 6))[rng.integers(4, size=count)] + rng.normal(size=(count, 6))
    return pair_scores(vectors, Plda(np.zeros(6), np.diag(np.arange(1.0, 7)), np.eye(6)))


def pairs_of(scores):
    return (scores.left.astype(float) @ scores.right.T)[np.triu_indices(len(scores.left), 1)]


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


@given(st.integers(2, 300), st.integers(0, 99))
def test_it_matches_scipy_on_the_full_matrix(count, seed):
    scores = scores_of(count, seed)
    dendrogram, expected = ahc.average_linkage(scores), linkage(99 - pairs_of(scores), "average")
    np.testing.assert_allclose(dendrogram.scores, 99 - expected[:, 2], atol=1e-4)
    assert same_partition(dendrogram.cut(0), fcluster(expected, 99, "distance"))
    assert same_partition(dendrogram.cut_into(3), fcluster(expected, 3, "maxclust"))


@pytest.mark.parametrize("distance", [0.3, 0.7, 0.8])
@pytest.mark.parametrize("most_dense", [2000, 60])
def test_the_papers_scale_averages_distances(distance, most_dense, monkeypatch):
    monkeypatch.setattr(ahc, "_MAX_DENSE", most_dense)
    scores = scores_of(150)
    expected = fcluster(linkage(expit(-pairs_of(scores)), "average"), distance, "distance")
    assert same_partition(ahc.Clustering(scores).cut(f"paper:{distance}"), expected)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=150))
def test_ties_and_single_items(kinds):
    units = np.eye(4)[kinds]
    dendrogram = ahc.average_linkage(PairScores(units, units))
    first_seen = list(dict.fromkeys(kinds))
    assert dendrogram.cut(1).tolist() == [first_seen.index(kind) for kind in kinds]
    assert not dendrogram.cut(0).any()
    assert dendrogram.cut_into(999).tolist() == list(range(len(kinds)))


def test_an_item_of_size_three_counts_as_three():
    left, right = scores_of(12)
    sizes = np.arange(1, 13)
    dendrogram = ahc.average_linkage(PairScores(left, right), sizes)
    last = dendrogram.cut_into(2) == 0
    mean = np.average((left @ right.T)[last][:, ~last], weights=np.outer(sizes[last], sizes[~last]))
    assert dendrogram.scores[-1] == pytest.approx(mean, abs=1e-5)


def test_no_score_matrix_is_held():
    scores = scores_of(10_000)
    tracemalloc.start()
    ahc.average_linkage(scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # The matrix alone would be 400 MB.
