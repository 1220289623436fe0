"""Our stages against Kaldi's programs, on synthetic speech. Each reads the other's archives."""

import json
import os
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from archives import read_archive, read_scp

from daylong.algorithms.ivector.calibration import AhcSettings, PairScoreSettings
from daylong.algorithms.ivector.gmm import Aligner, Gmm
from daylong.algorithms.signal.features import FbankSettings, MfccSettings, log_mel
from daylong.algorithms.signal.frames import FrameSettings, model_frames
from daylong.algorithms.signal.vad import VadSettings
from daylong.formats.annotations import read_rttm
from daylong.formats.kaldi.datadir import DataDir, Recording
from daylong.formats.kaldi.scores import factor_locations, load_scores
from daylong.formats.kaldi.scp import read_pairs
from daylong.formats.models.parts import load_part
from daylong.formats.settings import read_kaldi_options
from daylong.stages.ivector.features import make_mfcc
from daylong.stages.ivector.ivectors import extract_ivectors
from daylong.stages.ivector.pair_scores import score_pairs
from daylong.stages.ivector.rttm import make_rttm


@pytest.fixture
def kaldi(program, system, tmp_path, monkeypatch):
    """Run a shell line in the current directory, a fresh one in which `exp` is the system."""
    path = os.pathsep.join([str(Path(program("compute-mfcc-feats")).parent), os.environ["PATH"]])
    monkeypatch.chdir(tmp_path)
    Path("exp").symlink_to(system.exp)

    def run(line):
        command = ["bash", "-o", "pipefail", "-c", line]
        subprocess.run(command, check=True, env=os.environ | {"PATH": path})

    return run


@pytest.fixture
def wavs(system, kaldi):
    """Write `data`: two clips as WAV, with their speech as segments."""
    speech = DataDir.read(system.exp / "speech")
    names = sorted(speech.recordings)[:2]
    for name in names:
        soundfile.write(f"{name}.wav", *soundfile.read(speech.recordings[name].audio))
    recordings = {name: Recording(f"{name}.wav") for name in names}
    # Kaldi truncates times in float32; these are whole samples either way.
    segments = [
        s._replace(start=s.start // 0.125 * 0.125, end=s.end // 0.125 * 0.125)
        for s in speech.segments
        if s.recording in names and s.duration > 0.3
    ]
    DataDir(recordings, segments).write(Path("data"))
    kaldi("extract-segments scp:data/wav.scp data/segments ark:audio")


def assert_close(ours, archive, atol):
    ours, theirs = dict(ours), dict(read_archive(Path(archive)))
    assert ours.keys() == theirs.keys() and ours  # noqa: PT018
    for key in ours:
        np.testing.assert_allclose(ours[key], theirs[key], atol=atol)


def test_the_conf_file_holds_the_defaults(root):
    assert MfccSettings(**read_kaldi_options(root / "conf/mfcc.conf")) == MfccSettings()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"snip_edges": True, "window_type": "hamming", "use_energy": False, "high_freq": -400},
        {"frame_length": 40, "frame_shift": 12.5, "cepstral_lifter": 0, "window_type": "blackman"},
    ],
)
def test_mfcc(kaldi, wavs, system, root, options):
    flags = " ".join(f"--{k.replace('_', '-')}={str(v).lower()}" for k, v in options.items())
    conf = shlex.quote(str(root / "conf/mfcc.conf"))
    kaldi(f"compute-mfcc-feats --config={conf} --dither=0 {flags} ark:audio ark:theirs")
    settings = MfccSettings(dither=0, **options)
    make_mfcc(Path("data"), Path("ours"), settings, VadSettings(), system.jobs)
    assert_close(read_scp(Path("ours/feats.scp")), "theirs", 5e-3)


def test_filterbank(kaldi, wavs):
    options = "--dither=0 --num-mel-bins=80 --snip-edges=false"
    kaldi(f"compute-fbank-feats {options} scp:data/wav.scp ark:theirs")
    audio = read_pairs(Path("data/wav.scp")).items()
    ours = ((name, log_mel(soundfile.read(path)[0], FbankSettings())) for name, path in audio)
    assert_close(ours, "theirs", 5e-3)


def test_deltas_and_sliding_cmn(kaldi, system):
    kaldi(
        "add-deltas --delta-window=3 scp:exp/mfcc/feats.scp ark:- |"
        " apply-cmvn-sliding --center=true --cmn-window=300 ark:- ark:theirs"
    )
    cepstra = dict(read_scp(Path("exp/mfcc/feats.scp")))
    assert min(map(len, cepstra.values())) < 300 < max(map(len, cepstra.values()))
    assert_close(
        ((k, model_frames(v, FrameSettings())) for k, v in cepstra.items()), "theirs", 1e-4
    )


@pytest.mark.parametrize("context", [0, 3])
def test_vad(kaldi, system, context):
    settings = VadSettings(energy_threshold=9, frames_context=context)
    make_mfcc(Path("exp/speech"), Path("ours"), MfccSettings(), settings, system.jobs)
    options = f"--vad-energy-threshold=9 --vad-frames-context={context}"
    kaldi(f"compute-vad {options} scp:ours/feats.scp ark:theirs")
    ours = dict(read_scp(Path("ours/vad.scp")))
    assert 0.1 < np.concatenate(list(ours.values())).mean() < 0.95
    assert_close(ours, "theirs", 0)


def test_posteriors(kaldi, system):
    gmm = load_part(system.exp / "ubm/ubm.npz", Gmm)
    parts = {
        "WEIGHTS": [gmm.weights],
        "MEANS_INVVARS": gmm.means / gmm.covariances,
        "INV_VARS": 1 / gmm.covariances,
    }
    rows = {
        name: "\n".join(" ".join(map(str, row)) for row in part) for name, part in parts.items()
    }
    body = "".join(f"<{name}> [ {text} ]\n" for name, text in rows.items())
    Path("ubm").write_text(f"<DiagGMM>\n{body}</DiagGMM>\n")
    kaldi(
        "add-deltas --delta-order=1 --delta-window=3 scp:exp/mfcc/feats.scp ark:frames &&"
        " gmm-global-get-post --n=20 --min-post=0.025 ubm ark:frames ark:- |"
        " post-to-feats --post-dim=16 ark:- ark:theirs"
    )
    ours = Aligner(gmm, 0.025).align(np.vstack([v for _, v in read_archive(Path("frames"))]))[0]
    differences = abs(ours.toarray() - np.vstack([v for _, v in read_archive(Path("theirs"))]))
    # A share on the edge of the pruning may fall on either side.
    assert differences.max() < 0.06
    assert np.mean(differences.max(axis=1) < 1e-3) > 0.99


def test_kaldis_compressed_features_give_our_vectors(kaldi, system):
    shutil.copytree("exp/speech", "theirs")
    kaldi("copy-feats --compress scp:exp/mfcc/feats.scp ark,scp:theirs/ark,theirs/feats.scp")
    arguments = (Path("exp/extractor"), Path("vectors"), system.config.windows, 0.01, system.jobs)
    extract_ivectors(Path("theirs"), *arguments)
    kaldi("copy-vector scp:exp/vectors/vectors.scp ark:expected")
    assert_close(read_scp(Path("vectors/vectors.scp")), "expected", 0.1)


@pytest.mark.parametrize("energy", [0.1, 0.5, 1.0])
def test_whitening_plda_scores_and_clusters(kaldi, system, energy):
    """Kaldi trains its own back end on our examples."""
    whiten = (
        "ivector-subtract-global-mean mean scp:exp/{0}/vectors.scp ark:- |"
        " transform-vec pca ark:- ark:- | ivector-normalize-length ark:- ark:{0}"
    )
    for line in [
        "ivector-mean scp:exp/examples/vectors.scp mean",
        "est-pca --read-vectors --normalize-variance scp:exp/examples/vectors.scp pca",
        *map(whiten.format, ["examples", "vectors"]),
        "ivector-compute-plda ark:exp/examples/spk2utt ark:examples plda",
        f"ivector-plda-scoring-dense --target-energy={energy} plda ark:exp/vectors/spk2utt"
        " ark:vectors ark:scores.ark",
    ]:
        kaldi(line)
    scores = Path("scores")
    score_pairs(
        Path("exp/vectors"), Path("exp/plda"), scores, PairScoreSettings(energy), system.jobs
    )
    locations = factor_locations(scores)
    matrices = (left @ right.T for left, right in load_scores(locations.values()))
    assert_close(zip(locations, matrices, strict=True), "scores.ark", 2e-3)

    calibrated = json.loads((scores / "calibration.json").read_bytes())["calibrated"]
    Path("counts").write_text("".join(f"{name} 3\n" for name in locations))
    for option, settings in [
        ("--threshold=0.2", AhcSettings(0.2)),
        (f"--threshold={calibrated}", AhcSettings()),
        ("--reco2num-spk-rspecifier=ark,t:counts", AhcSettings(num_speakers=3)),
    ]:
        kaldi(f"agglomerative-cluster {option} ark:scores.ark ark:scores/spk2utt ark,t:theirs")
        system.cluster(scores, Path(), settings)
        ours, theirs = read_pairs(Path("labels/labels")), read_pairs(Path("theirs"))
        for windows in DataDir.read(scores).by_recording().values():
            pairs = {(ours[window.utterance], theirs[window.utterance]) for window in windows}
            assert len(pairs) == len(dict(pairs)) == len({label for _, label in pairs})


def test_rttm_boundaries(kaldi, system, shared_data, program):
    """Kaldi's binaries write no RTTM, so the peer recipe is run whole, for its windows too."""
    program("time")
    peers = shlex.quote(str(shared_data.parent / "peers"))
    for source, name in [("train", "examples"), ("speech", "clips")]:
        data = DataDir.read(system.exp / source)
        for key, recording in data.recordings.items():
            soundfile.write(f"{key}.wav", *soundfile.read(recording.audio))
        wavs = {key: Recording(f"{key}.wav") for key in data.recordings}
        replace(data, recordings=wavs).write(Path(name))
    kaldi(f"{peers}/kaldi_train.sh examples model 4 4")
    kaldi(f"WHITEN=train THRESHOLDS= KEEP_TMP=1 {peers}/kaldi_diarize.sh model clips theirs")

    windows, ours = read_pairs(Path("theirs/tmp/windows")), read_pairs(Path("exp/vectors/segments"))
    assert list(windows.values()) == list(ours.values())
    labelled = shutil.copytree("clips", Path("labelled"), ignore=shutil.ignore_patterns("*2*"))
    shutil.copy("theirs/tmp/windows", labelled / "segments")
    shutil.copy("theirs/tmp/labels", labelled)
    make_rttm(labelled, Path("turns"))
    turns = read_rttm(Path("turns/rttm"))
    for name, expected in read_rttm(Path("theirs/rttm.calibrated")).items():
        assert [t.speaker for t in turns[name]] == [f"speaker{t.speaker}" for t in expected]
        np.testing.assert_allclose(
            [t[:2] for t in turns[name]], [t[:2] for t in expected], atol=2e-3
        )
