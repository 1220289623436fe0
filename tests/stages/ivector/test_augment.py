import numpy as np
import pytest

from daylong.algorithms.simulation.augmentation import AugmentSettings
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.splitting import read_segments
from daylong.runner.jobs import make_jobs
from daylong.stages.ivector.augment import augment_data


def test_each_speed_is_a_new_speaker_whatever_the_jobs(recipe, tmp_path):
    source, copies = DataDir.read(recipe.test_set), []
    for nj in (1, 2):
        settings = AugmentSettings(speeds=(1.0, 1.25))
        augment_data(recipe.test_set, [], [], tmp_path / str(nj), settings, make_jobs("local", nj))
        copies.append(DataDir.read(tmp_path / str(nj)))
    speakers = {segment.speaker for segment in source.segments}
    assert {s.speaker for s in copies[0].segments} == speakers | {f"sp1.25-{s}" for s in speakers}
    original, copied = (sum(s.duration for s in data.segments) for data in (source, copies[0]))
    assert copied == pytest.approx(1.8 * original, rel=0.01)
    np.testing.assert_equal(*([audio for _, audio in read_segments(data)] for data in copies))
