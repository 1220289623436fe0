"""Fetching and feeding pretrained networks, with a stand-in for the hub on the loopback address."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import soundfile

from daylong.algorithms.neural.xvectors import LARGE, EmbeddingSettings
from daylong.algorithms.scoring import score
from daylong.formats.annotations import read_rttm
from daylong.formats.models.networks import NetworkError, find_network
from daylong.formats.models.pretrained import open_pretrained
from daylong.turns import crop

COMMIT, FILE = "c" * 40, "voxceleb_CAM++.onnx"
SOUND = [np.random.default_rng(0).normal(size=8000).astype(np.float32)]


def spread_network(path, source="feats", result="embs"):
    """Write a network whose vector is each filter's variance."""
    parser = pytest.importorskip("onnx.parser", reason="needs the train extra")
    model = parser.parse_model(f"""<ir_version: 8, opset_import: ["" : 13]>
        spread (float[B, T, 80] {source}) => (float[B, 80] {result}) {{
            squares = Mul({source}, {source})
            {result} = ReduceMean<axes = [1], keepdims = 0>(squares)
        }}""")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(model.SerializeToString())
    return path


@pytest.mark.parametrize(
    ("folder", "names", "window"),
    [
        ("any", ("feats", "embs"), "hamming"),
        ("WeSpeaker-resnet34", ("input_features", "last_hidden_state"), "hamming"),
        ("any", ("feature", "embedding"), "povey"),
    ],
)
def test_each_maker_gets_its_own_window_unasked(tmp_path, folder, names, window):
    path = spread_network(tmp_path / folder / "model.onnx", *names)
    vectors = {
        asked: open_pretrained(path, EmbeddingSettings(window_type=asked))(SOUND)
        for asked in ("", "hamming", "povey")
    }
    np.testing.assert_array_equal(vectors[""], vectors[window])
    assert not np.allclose(vectors["hamming"], vectors["povey"])


def test_a_socks_proxy_is_named_as_the_cause(monkeypatch):
    def needs_socks(*args, **options):
        raise ImportError("Using SOCKS proxy, but the 'socksio' package is not installed.")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", needs_socks)
    with pytest.raises(NetworkError, match="SOCKS proxy; run `pip install socksio`"):
        find_network("nobody/nothing", "model.onnx")


@pytest.fixture
def hub(tmp_path):
    """Serve the test copy of CAM++ as the large model; yield the environment and the requests."""
    if not (network := os.environ.get("DAYLONG_CAMPPLUS")):
        pytest.skip("needs DAYLONG_CAMPPLUS, from python -m benchmarks.peers.campplus")
    content, requests = Path(network).read_bytes(), []
    entry = {"type": "file", "path": FILE, "size": len(content), "oid": "0" * 40}
    about = {"id": LARGE["source"], "sha": COMMIT, "siblings": [{"rfilename": FILE}]}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            listing = json.dumps([entry] if "/tree/" in self.path else about).encode()
            body = listing if self.path.startswith("/api/") else content
            self.send_response(200 if LARGE["source"] in self.path else 404)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", len(body))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        own = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        own["HF_HUB_ETAG_TIMEOUT"] = "2000000000"  # as a user writes "for ever"
        address = f"http://127.0.0.1:{server.server_port}"
        yield own | {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path / "cache")}, requests
        server.shutdown()


def test_the_large_model_is_fetched_once_and_parts_three_mothers(hub, shared_data, tmp_path, root):
    environment, requests = hub
    audio = soundfile.read(shared_data / "people/audio/three_mothers.opus", 200 * 16000)
    soundfile.write(tmp_path / "a.wav", *audio)
    command = [sys.executable, "-m", "daylong", "diarize", tmp_path / "a.wav", "--model", "large"]
    command += ["--config", root / "conf/fast.toml", "--nj", "1", "--out", tmp_path / "out"]
    subprocess.run(command, env=environment, check=True)
    truth = crop(read_rttm(shared_data / "people/ref.rttm")["three_mothers"], [(0, 200)])
    result = score(truth, read_rttm(tmp_path / "out/a.rttm")["a"])
    assert result.percent(result.confusion) < 20  # one speaker: 47
    assert requests
    requests.clear()
    subprocess.run(command, env=environment, check=True)
    assert not requests
