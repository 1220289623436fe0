"""Run real Kaldi: its i-vector recipe through the peer scripts, and its scoring and clustering."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, WORK, Cost, conda_forge, measure
from daylong.algorithms.ivector.gmm import Gmm
from daylong.algorithms.ivector.plda import Plda, Whitening
from daylong.formats.kaldi.archive import write_archive
from daylong.formats.kaldi.scp import read_pairs, write_pairs
from daylong.formats.models.parts import PLDA, UBM, load_part
from daylong.runner import write_text

SCRIPTS = DATA.parent / "peers"


def require() -> None:
    """Find Kaldi on the PATH or in $KALDI_BIN, or else install conda-forge's with micromamba."""
    own = (WORK / "kaldi").resolve()
    programs = Path(os.environ.get("KALDI_BIN", own / "bin")).resolve()
    os.environ["PATH"] += f"{os.pathsep}{programs}{os.pathsep}{own / 'bin'}"
    if not shutil.which("ivector-extract") and shutil.which("micromamba"):
        conda_forge(own, "kaldi=5.5.1172=cpu*")
    if not (shutil.which("ivector-extract") and shutil.which("time") and SCRIPTS.is_dir()):
        sys.exit(f"error: needs Kaldi and GNU time on PATH, and {SCRIPTS}; see docs/benchmarks.md")


def train(data: Path, model: Path, components: int, rank: int) -> dict[str, float]:
    """Return the CPU seconds of each stage. A finished training in `model` is not repeated."""
    if "plda" not in _stage_seconds(model):
        shutil.rmtree(model, ignore_errors=True)
        _run_script("kaldi_train.sh", data, model, components, rank)
    return _stage_seconds(model)


def stand_in(ours: Path, model: Path) -> None:
    """Make a model that takes as long to run as a trained one, in seconds rather than minutes.

    It has our model's UBM, whitening and PLDA, and a random T-matrix of the same size. So frames
    meet as many components, and the turns mean nothing.
    """
    gmm, whitening = load_part(ours / UBM, Gmm).diagonal(), load_part(ours / PLDA, Whitening)
    parts = {
        "WEIGHTS": gmm.weights,
        "MEANS_INVVARS": gmm.means / gmm.covariances,
        "INV_VARS": 1 / gmm.covariances,
    }
    body = "".join(f"<{name}> {_as_text(part)}" for name, part in parts.items())
    write_text(model / "ubm.txt", f"<DiagGMM>\n{body}</DiagGMM>\n")
    write_text(model / "mean.vec", _as_text(whitening.centre))
    write_text(model / "transform.mat", _as_text(whitening.rotation))
    _write_plda(model / "plda", load_part(ours / PLDA, Plda))
    shutil.copy("conf/mfcc.conf", model)
    rank = len(whitening.centre)
    for command in (
        "gmm-global-copy ubm.txt final.dubm",
        "gmm-global-to-fgmm final.dubm final.ubm",
        f"ivector-extractor-init --use-weights=false --ivector-dim={rank} final.ubm final.ie",
    ):
        measure(command.split(), cwd=model)


def diarize(model: Path, data: Path, out: Path) -> dict[str, float]:
    """Write `out/rttm.calibrated`, and return the CPU seconds of each stage."""
    _run_script("kaldi_diarize.sh", model, data, out)
    return _stage_seconds(out)


def cluster(
    vectors: dict[str, np.ndarray], plda: Plda, threshold: float, out: Path
) -> tuple[list[Cost], dict[str, str]]:
    """Score and cluster one recording's whitened vectors; return both costs, and the labels."""
    write_archive(out / "vectors", vectors.items())
    write_pairs(out / "reco2utt", {"day": " ".join(vectors)})
    _write_plda(out / "plda", plda)
    commands = (
        "ivector-plda-scoring-dense --target-energy=0.1 plda ark:reco2utt ark:vectors ark:scores",
        f"agglomerative-cluster --threshold={threshold} ark:scores ark:reco2utt ark,t:labels",
    )
    costs = [measure(command.split(), cwd=out) for command in commands]
    (out / "scores").unlink()
    return costs, read_pairs(out / "labels")


def _write_plda(path: Path, plda: Plda) -> None:
    write_text(path, f"<Plda> {''.join(map(_as_text, (plda.mean, *plda.diagonalise())))}</Plda>\n")


def _as_text(array: np.ndarray) -> str:
    rows = "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(array))
    return f"[ {rows} ]\n"


def _run_script(script: str, *arguments: object) -> None:
    settings = {"WHITEN": "train", "THRESHOLDS": ""}
    command = [str(SCRIPTS / script), *map(str, arguments)]
    subprocess.run(command, env=os.environ | settings, check=True)


def _stage_seconds(directory: Path) -> dict[str, float]:
    times = directory / "times.tsv"
    rows = [line.split("\t") for line in times.read_text().splitlines()] if times.exists() else []
    return {stage: float(seconds) for stage, seconds, *_ in rows if stage != "sweep"}
