"""Stage 6 of a neural regime: an x-vector for each piece of speech."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from daylong.algorithms.neural.xvectors import embed
from daylong.formats.kaldi.archive import write_archive
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.electronic import pass_on_electronic
from daylong.formats.kaldi.pieces import CUES, NETWORK, VECTORS
from daylong.formats.kaldi.splitting import read_segments, utterance_blocks
from daylong.formats.models.networks import XVECTOR, checksum, open_network
from daylong.runner import Jobs, final_path, stage, write_text


def extract_xvectors(speech: Path, model: Path, out: Path, jobs: Jobs) -> None:
    """Write the pieces again, with vectors.scp from the model's network."""
    _extract_xvectors(speech, model / XVECTOR, out, jobs)


@stage(6, since="0.2.0", speech=2, network=1)
def _extract_xvectors(speech: Path, network: Path, out: Path, jobs: Jobs) -> None:
    data = DataDir.read(speech, *([CUES] if (speech / CUES).exists() else []))
    blocks, seconds = utterance_blocks(DataDir(data.recordings, data.segments))
    task = partial(_extractor, network)
    data.tables[VECTORS] = {}
    for part in jobs.map(task, blocks, out, "xvectors", weights=seconds, suffix=".json", keep=True):
        data.tables[VECTORS] |= json.loads(part.read_bytes())
    write_text(out / NETWORK, checksum(network))
    pass_on_electronic(speech, out)
    data.write(out)


def _extractor(path: Path) -> Callable[[DataDir, Path], None]:
    network = open_network(path)

    def write(block: DataDir, part: Path) -> None:
        vectors = ((s.utterance, embed(network, audio)) for s, audio in read_segments(block))
        ark = part.with_suffix(".ark")
        part.write_text(json.dumps(write_archive(ark, vectors, final_path(ark))), "utf-8")

    return write
