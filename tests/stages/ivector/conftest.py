from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from daylong.config import Corpus, load_config
from daylong.formats.annotations import read_rttm
from daylong.formats.kaldi.datadir import DataDir, new_segment
from daylong.runner.jobs import make_jobs
from daylong.stages.common.prepare import prepare_data
from daylong.stages.ivector.ahc import cluster_ahc
from daylong.stages.ivector.extractor import train_extractor
from daylong.stages.ivector.features import make_mfcc
from daylong.stages.ivector.ivectors import extract_ivectors
from daylong.stages.ivector.pair_scores import score_pairs
from daylong.stages.ivector.plda import train_plda
from daylong.stages.ivector.rttm import make_rttm
from daylong.stages.ivector.ubm import train_ubm
from daylong.turns import union

REGIME = """
ubm = { components = 16, sample_frames = 10_000, iterations = 3, subsample = 1 }
ivector = { rank = 12, iterations = 3 }
frames = { cmn_window = 0, delta_order = 1 }
pair_scores.target_energy = 1
"""


class System(SimpleNamespace):
    """A small trained system under `exp`. Keyword arguments replace tables of its settings."""

    def train(self, features: Path, out: Path, **tables):
        config = replace(self.config, **tables)
        train_ubm(features, out / "ubm", config.frames, config.ubm, self.jobs)
        train_extractor(features, out / "ubm", out / "extractor", config.ivector, self.jobs)
        windows, examples = config.windows, out / "examples"
        extract_ivectors(features, out / "extractor", examples, windows, 0.01, self.jobs, True)
        train_plda(examples, out / "plda", config.plda)

    def diarize(self, speech: Path, out: Path, model=None, **tables):
        config, model, jobs = replace(self.config, **tables), model or self.exp, self.jobs
        make_mfcc(speech, out / "mfcc", config.mfcc, config.vad, jobs)
        windows = config.windows
        extract_ivectors(out / "mfcc", model / "extractor", out / "vectors", windows, 0.01, jobs)
        score_pairs(out / "vectors", model / "plda", out / "scores", config.pair_scores, jobs)
        return self.cluster(out / "scores", out, config.ahc)

    def cluster(self, scores: Path, out: Path, settings, tuned=None):
        cluster_ahc(scores, out / "labels", settings, self.jobs, tuned)
        make_rttm(out / "labels", out / "turns")
        return read_rttm(out / "turns/rttm")


@pytest.fixture(scope="session")
def system(tmp_path_factory):
    exp, jobs = tmp_path_factory.mktemp("paper") / "a folder", make_jobs()
    parts = {
        "train": {"speakers": 30, "utterances": 3},
        "test": {"families": 2, "clips": 2, "seconds": 25},
    }
    for part, options in parts.items():
        prepare_data(Corpus(prepare="demo", options={"part": part, **options}), exp / part, jobs)
    refs = read_rttm(exp / "test/ref.rttm")
    speech = [new_segment(name, *span) for name in refs for span in union(refs[name])]
    DataDir(DataDir.read(exp / "test").recordings, speech).write(exp / "speech")
    (exp / "regime.toml").write_text(REGIME)
    system = System(exp=exp, config=load_config(exp / "regime.toml"), jobs=jobs, refs=refs)
    make_mfcc(exp / "train", exp / "features", system.config.mfcc, system.config.vad, jobs)
    system.train(exp / "features", exp)
    system.turns = system.diarize(exp / "speech", exp)
    return system
