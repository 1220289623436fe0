"""Stage 9 of a neural regime: sort each recording's pieces into fine clusters."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from daylong.algorithms.neural.clustering import Clustered, cluster
from daylong.algorithms.neural.evidence import pick_samples, quality, unit_length
from daylong.algorithms.neural.speaker_settings import SpeakerSettings
from daylong.algorithms.neural.xvectors import EmbeddingSettings
from daylong.formats.kaldi.datadir import DataDir, Recording
from daylong.formats.kaldi.electronic import pass_on_electronic
from daylong.formats.kaldi.pieces import LABELLED, NETWORK, load_pieces, read_pieces, save_clustered
from daylong.formats.kaldi.splitting import recording_blocks
from daylong.formats.models.pretrained import Embedder, find_pretrained, open_pretrained
from daylong.runner import Jobs, stage, write_text

_BLOCK_SECONDS = 3600.0


def cluster_speakers(
    vectors: Path,
    out: Path,
    settings: SpeakerSettings,
    jobs: Jobs,
    embedding: EmbeddingSettings = EmbeddingSettings(),  # noqa: B008
) -> None:
    """Write the pieces again, with their clusters as `labels` and, for stage 10, as arrays.

    If `embedding` names a second network, it hears a sample of each cluster.
    """
    # `source` is kept out of the record: it does not change the result, and may be a private path.
    pathless = replace(embedding, source="")
    _cluster_speakers(vectors, find_pretrained(embedding), out, settings, pathless, jobs)


@stage(9, since="0.2.0", vectors=6)
def _cluster_speakers(
    vectors: Path,
    network: Path | None,
    out: Path,
    settings: SpeakerSettings,
    embedding: EmbeddingSettings,
    jobs: Jobs,
) -> None:
    data = read_pieces(vectors)
    blocks, seconds = recording_blocks(data, _BLOCK_SECONDS)
    task = partial(_clusterer, network, settings, embedding)
    parts = jobs.map(task, blocks, out, "speakers", weights=seconds, suffix=".json", keep=True)
    data.tables["labels"], index = {}, {}
    for part in parts:
        file = part.with_suffix(".npy").relative_to(out.resolve()).as_posix()
        for (name, labels), offset in json.loads(part.read_bytes()):
            data.tables["labels"] |= labels
            index[name] = file, offset, len(labels)
    write_text(out / LABELLED, json.dumps(index))
    write_text(out / NETWORK, (vectors / NETWORK).read_text())
    pass_on_electronic(vectors, out)
    data.write(out)


def _clusterer(
    network: Path | None, settings: SpeakerSettings, embedding: EmbeddingSettings
) -> Callable[[DataDir, Path], None]:
    embedder = network and open_pretrained(network, embedding)

    def write(block: DataDir, path: Path) -> None:
        tables = {}

        def recordings() -> Iterator[Clustered]:
            for name, segments in block.by_recording().items():
                if not segments:
                    continue
                recording = block.recordings[name]
                count = recording.num_speakers if settings.known_count else None
                found = cluster(load_pieces(block, segments), settings, count or 1)
                labels = zip(segments, found.clusters.tolist(), strict=True)
                tables[name] = {segment.utterance: str(label + 1) for segment, label in labels}
                if embedder:
                    rows = pick_samples(
                        found.clusters, quality(found.speech, settings), embedding.sample
                    )
                    found = found._replace(second=_listen(embedder, recording, found, rows))
                yield found

        offsets = save_clustered(path.with_suffix(".npy"), recordings())
        path.write_text(json.dumps(list(zip(tables.items(), offsets, strict=True))), "utf-8")

    return write


def _listen(
    embedder: Embedder, recording: Recording, found: Clustered, rows: np.ndarray
) -> np.ndarray:
    """Return a unit vector for each cluster, from the audio of its pieces among `rows`."""
    signals: list[list[np.ndarray]] = [[] for _ in range(found.clusters.max() + 1)]
    with recording.open() as audio:
        for row in rows:  # in time order, which a piped recording needs
            signals[found.clusters[row]].append(audio.read(*found.speech.spans[row].tolist()))
    return unit_length(np.array([embedder(own) for own in signals]))
