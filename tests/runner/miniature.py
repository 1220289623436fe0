"""The recipe's scripts and `daylong diarize`, run in one process on a tiny corpus.

As a script, inside a mount namespace: miniature.py DIR runs them on a disk that keeps filling up.
"""

import runpy
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).resolve().parents[2]
REGIME = f"""
extends = "{ROOT}/conf/paper.toml"
corpora.train = {{ prepare = "demo", options = {{ part = "train", speakers = 12 }} }}
corpora.test = {{ prepare = "demo", options = {{ part = "test", families = 1, clips = 2 }} }}
roles = {{ train = ["train"], test = ["test"] }}
augment.speeds = [1.0]
ubm = {{ components = 8, sample_frames = 2000, iterations = 2 }}
ivector = {{ rank = 6, iterations = 3 }}
"""
STEPS = """
prepare_data train @data
prepare_data test @test
augment_data @data @augmented
find_speech @test @speech
make_mfcc @augmented @features
make_mfcc @speech @test_features
train_ubm @features @ubm
train_ivector_extractor @features @ubm @extractor
extract_ivectors --training @features @extractor @examples
extract_ivectors @test_features @extractor @vectors
train_plda @examples @plda
export_ivector_model @extractor @plda @model
score_pairs @vectors @plda @scores
cluster_ahc @scores @labels
make_rttm @labels @turns
score @test @turns @der
"""


def run_all(folder):
    """Return the first failing status, or 0. The regime's file lies beside the folder."""
    regime = folder.with_suffix(".toml")
    regime.write_text(REGIME)
    # Several shards, so that an EM pass can be left half done.
    with patch("daylong.formats.kaldi.features._SHARD_SECONDS", 40.0):
        for name, *words in map(str.split, STEPS.strip().splitlines()):
            arguments = (word.replace("@", f"{folder}/") for word in words)
            if status := _call(ROOT / "steps" / f"{name}.py", "--config", regime, *arguments):
                return status
    audio = [line.split(maxsplit=1)[1] for line in (folder / "test/wav.scp").open()]
    options = ["--model", folder / "model", "--speech", folder / "test/ref.rttm", "--nj", 1]
    command = ["diarize", *map(str.strip, audio), *options, "--out", folder / "diarized"]
    with patch("daylong.diarize.folder._SECONDS_NOT_WORTH_RESUMING", 0):
        return _call(ROOT / "src/daylong/__main__.py", *command)


def results(folder):
    """Return the bytes of all that a user would keep."""
    patterns = ("model/*.npz", "turns/rttm", "der/*.csv", "diarized/*.rttm", "*/blocks/*/*.ark")
    files = [file for pattern in patterns for file in folder.glob(pattern)]
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def _call(script, *arguments):
    with patch("sys.argv", [str(script), *map(str, arguments)]):
        try:
            runpy.run_path(str(script), run_name="__main__")
        except SystemExit as stop:
            return stop.code
    return 0


def run_on_a_growing_disk(folder):
    """Give the run a little more room each time it fails; leave its results in `kept`."""
    disk, kilobytes = folder / "disk", 64
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64k", "tmpfs", disk], check=True)
    while run_all(disk):
        kilobytes += 1500 if not (disk / "features/feats.scp").exists() else 40
        assert kilobytes < 100_000, "more room does not help"
        subprocess.run(["mount", "-o", f"remount,size={kilobytes}k", disk], check=True)
    subprocess.run(["cp", "-r", disk, folder / "kept"], check=True)


if __name__ == "__main__":
    run_on_a_growing_disk(Path(sys.argv[1]))
