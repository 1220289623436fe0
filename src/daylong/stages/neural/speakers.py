"""Stage 9 of a neural regime: Bayesian clustering of each recording's pieces."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from daylong.algorithms.neural.agglomeration import SpeakerSettings
from daylong.algorithms.neural.speakers import Listener
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.pieces import (
    LABELLED,
    NETWORK,
    load_pieces,
    pass_on_electronic,
    read_pieces,
    save_labelled,
)
from daylong.formats.kaldi.splitting import recording_blocks
from daylong.runner import Jobs, stage, write_text

_BLOCK_SECONDS = 3600.0


@stage(9, since="0.2.0", vectors=6)
def cluster_speakers(vectors: Path, out: Path, settings: SpeakerSettings, jobs: Jobs) -> None:
    """Write the pieces again, with `labels` and, for stage 10, as whole recordings."""
    data = read_pieces(vectors)
    blocks, seconds = recording_blocks(data, _BLOCK_SECONDS)
    task = partial(_clusterer, settings)
    parts = jobs.map(task, blocks, out, "speakers", weights=seconds, suffix=".json", keep=True)
    data.tables["labels"], index = {}, {}
    for part in parts:
        file, row = part.with_suffix(".npy").relative_to(out.resolve()).as_posix(), 0
        for name, labels in json.loads(part.read_bytes()).items():
            data.tables["labels"] |= labels
            index[name] = file, row, len(labels)
            row += len(labels)
    write_text(out / LABELLED, json.dumps(index))
    write_text(out / NETWORK, (vectors / NETWORK).read_text())
    pass_on_electronic(vectors, out)
    data.write(out)


def _clusterer(settings: SpeakerSettings) -> Callable[[DataDir, Path], None]:
    def write(block: DataDir, path: Path) -> None:
        labelled, tables = [], {}
        for name, segments in block.by_recording().items():
            if segments:
                heard = load_pieces(block, segments)
                count = block.recordings[name].num_speakers if settings.known_count else None
                labels = Listener(heard, settings).find_speakers(count)
                labelled.append((heard, labels))
                tables[name] = {
                    s.utterance: str(k + 1) for s, k in zip(segments, labels, strict=True)
                }
        save_labelled(path.with_suffix(".npy"), labelled)
        path.write_text(json.dumps(tables), "utf-8")

    return write
