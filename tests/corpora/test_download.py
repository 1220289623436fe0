import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import soundfile

from daylong.config import Corpus, load_config
from daylong.corpora import Download, ami, librispeech, preparer
from daylong.corpora.download import fetch
from daylong.errors import InputError
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.settings import from_table
from daylong.runner.jobs import make_jobs
from daylong.stages.common.prepare import prepare_data

CONTENT = np.random.default_rng(0).bytes(5000)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if site.has_ranges else 0
        site.starts.append(start)
        if site.refusals:
            status, headers = site.refusals.pop(0)
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            return self.end_headers()
        body = site.files.get(self.path.rpartition("/")[2])
        if body is None or start >= len(body):
            return self.send_error(404 if body is None else 416)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(body) - start)
        self.end_headers()
        self.wfile.write(body[start : site.breaks_at.pop(0) if site.breaks_at else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.starts, server.breaks_at, server.has_ranges = {}, [], [], True
        server.refusals, server.pauses = [], []
        monkeypatch.setattr("daylong.corpora.download.sleep", server.pauses.append)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def tarred(files):
    with tarfile.open(mode="w:gz", fileobj=(buffer := io.BytesIO())) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def audio(format):
    soundfile.write(buffer := io.BytesIO(), np.zeros(16000), 16000, format=format)
    return buffer.getvalue()


def offer(site, name, content):
    site.files[name] = content
    return Download(f"{site.url}/{name}", f"md5:{hashlib.md5(content).hexdigest()}")


@pytest.mark.parametrize(("has_ranges", "starts"), [(True, [0, 1000, 3000]), (False, [0, 0, 0])])
@pytest.mark.parametrize(("name", "pack"), [("a.tar.gz", tarred), ("a.zip", zipped)])
def test_a_broken_connection_is_taken_up_again(site, tmp_path, name, pack, has_ranges, starts):
    item = offer(site, name, pack({"corpus/a": CONTENT}))
    site.breaks_at, site.has_ranges = [1000, 3000], has_ranges
    fetch(item, tmp_path)
    fetch(item, tmp_path)
    assert (tmp_path / "corpus/a").read_bytes() == CONTENT
    assert site.starts == starts


def test_a_later_run_resumes_and_nothing_partial_shows(site, tmp_path):
    item = offer(site, "a.wav", CONTENT)._replace(checksum=None)
    site.breaks_at = [2000] * 7
    with pytest.raises(InputError, match="cannot be downloaded"):
        fetch(item, tmp_path)
    assert not (tmp_path / "a.wav").exists()
    fetch(item, tmp_path)
    assert (site.starts[-1], (tmp_path / "a.wav").read_bytes()) == (2000, CONTENT)


def test_a_run_killed_before_unpacking_downloads_no_more(site, tmp_path):
    item = offer(site, "a.zip", zipped({"a": CONTENT}))
    (tmp_path / ".a.zip.part").write_bytes(site.files["a.zip"])
    fetch(item, tmp_path)
    assert (tmp_path / "a").read_bytes() == CONTENT
    assert site.starts == [len(site.files["a.zip"])]


def test_a_damaged_download_is_discarded(site, tmp_path):
    item = offer(site, "a.zip", good := zipped({"a": CONTENT}))
    site.files["a.zip"] = zipped({"a": CONTENT[::-1]})
    with pytest.raises(InputError, match="its md5 is not"):
        fetch(item, tmp_path)
    assert not any(tmp_path.iterdir())
    site.files["a.zip"] = good
    fetch(item, tmp_path)
    assert (tmp_path / "a").read_bytes() == CONTENT


def test_a_missing_file_is_not_asked_for_again(site, tmp_path):
    with pytest.raises(InputError, match="404"):
        fetch(Download(f"{site.url}/gone.zip"), tmp_path)
    assert site.starts == [0]


def test_pauses_grow_until_the_download_is_given_up(site, tmp_path):
    site.refusals = [(503, {})] * 10
    with pytest.raises(InputError, match="503"):
        fetch(offer(site, "a.wav", CONTENT), tmp_path)
    assert site.pauses == pytest.approx([2, 4, 8, 16, 32], rel=0.25)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(
    ("headers", "least", "most"),
    [
        ({"Retry-After": "120"}, 120, 120),
        (
            {"Retry-After": "Sun, 06 Nov 1994 08:50:07 GMT", "Date": "Sun Nov  6 08:49:37 1994"},
            30,
            30,
        ),
        ({"Retry-After": "Sun, 06 Nov 1994 08:50:07 GMT"}, 1.5, 2),
        ({"Retry-After": "soon"}, 1.5, 2),
    ],
)
def test_the_pause_that_a_server_asks_for_is_kept(site, tmp_path, status, headers, least, most):
    site.refusals = [(status, headers)]
    fetch(offer(site, "a.wav", CONTENT), tmp_path)
    (pause,) = site.pauses
    assert least <= pause <= most
    assert (tmp_path / "a.wav").read_bytes() == CONTENT


def test_a_very_long_pause_is_left_to_the_user(site, tmp_path):
    site.refusals = [(429, {"Retry-After": "7200"})]
    with pytest.raises(InputError, match="asks for a pause of 120 minutes"):
        fetch(offer(site, "a.wav", CONTENT), tmp_path)
    assert (site.starts, site.pauses) == ([0], [])


def test_an_archive_stays_inside_its_folder(site, tmp_path):
    with pytest.raises(InputError, match="outside"):
        fetch(offer(site, "a.tar.gz", tarred({"../a": CONTENT})), tmp_path / "in")
    assert not (tmp_path / "a").exists()


def test_stage_0_fetches_librispeech_once(site, tmp_path, monkeypatch):
    files = {
        "LibriSpeech/dev-clean/84/1/84-1-0.flac": audio("FLAC"),
        "LibriSpeech/SPEAKERS.TXT": b"",
    }
    item = offer(site, "dev-clean.tar.gz", tarred(files))
    monkeypatch.setattr(librispeech, "OPENSLR", site.url)
    monkeypatch.setitem(librispeech._CHECKSUMS, "dev-clean", item.checksum)
    corpus = Corpus(prepare="librispeech", options={"parts": ["dev-clean"]})
    for _ in range(2):
        prepare_data(corpus, tmp_path / "libri", make_jobs())
    assert list(DataDir.read(tmp_path / "libri").recordings) == ["ls0084-1-0"]
    assert site.starts == [0]


def test_two_parts_of_one_archive_share_its_download(site, tmp_path, monkeypatch):
    files = {f"musan/{part}/a/{part}.wav": audio("WAV") for part in ("noise", "speech")}
    item = offer(site, "musan.tar.gz", tarred(files))
    monkeypatch.setattr(preparer("musan"), "downloads", lambda *_: [item])
    for part in ("noise", "speech"):
        prepare_data(Corpus(prepare="musan", options={"part": part}), tmp_path / part, make_jobs())
        assert list(DataDir.read(tmp_path / part).recordings) == [f"musan-{part}"]
    assert site.starts == [0]


def test_stage_0_fetches_only_the_meetings_of_a_part(site, tmp_path, monkeypatch):
    meeting = '<meeting observation="{}"><speaker nxt_agent="A" global_name="FEE013"/></meeting>'
    segment = '<segment transcriber_start="0" transcriber_end="1"/>'
    bodies = {"corpusResources/meetings.xml": meeting.format("ES2004a") + meeting.format("ES2002a")}
    bodies |= {f"segments/{name}.A.segments.xml": segment for name in ("ES2004a", "ES2002a")}
    files = {name: f"<nite:root>{body}</nite:root>" for name, body in bodies.items()}
    item = offer(site, "manual.zip", zipped(files))._replace(subfolder="annotations")
    offer(site, "ES2004a.Mix-Headset.wav", audio("WAV"))
    monkeypatch.setattr(ami, "_SITE", site.url)
    monkeypatch.setattr(ami, "_ANNOTATIONS", item)
    prepare_data(Corpus(prepare="ami", options={"part": "test"}), tmp_path / "ami", make_jobs())
    assert list(DataDir.read(tmp_path / "ami").recordings) == ["ES2004a"]


def test_the_open_regime_can_download_all_its_corpora(root, tmp_path):
    for corpus in load_config(root / "conf/open.toml").corpora.values():
        module = preparer(corpus.prepare)
        first = next(module.downloads(tmp_path, from_table(module.Options, corpus.options)))
        assert corpus.source is None
        assert first.url.startswith("https://")
        assert first.checksum


def test_a_closed_corpus_asks_for_its_source(tmp_path):
    with pytest.raises(InputError, match="name its folder as `source`"):
        prepare_data(Corpus(prepare="paidologos"), tmp_path / "out", make_jobs())
