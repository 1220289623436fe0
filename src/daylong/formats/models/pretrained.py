"""A pretrained speaker network, fed as its makers feed it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from daylong.algorithms.neural.xvectors import EmbeddingSettings, embed_together
from daylong.formats.models.networks import NetworkError, find_network, open_session

Embedder = Callable[[Sequence[np.ndarray]], np.ndarray]


def find_pretrained(settings: EmbeddingSettings) -> Path | None:
    if not settings.source:
        return None
    return find_network(settings.source, settings.file, settings.sha256)


def open_pretrained(path: Path, settings: EmbeddingSettings) -> Embedder:
    """Return the function from some pieces' samples to one vector."""
    session = open_session(path)
    source, result = session.get_inputs()[0].name, session.get_outputs()[-1].name
    # WeSpeaker's own exports have these names. Others' say so in their metadata or their folder.
    labels = [*session.get_modelmeta().custom_metadata_map.values(), *path.parts[-5:]]
    is_wespeaker = (source, result) == ("feats", "embs") or "wespeaker" in " ".join(labels).lower()
    embedder = partial(
        embed_together,
        lambda batch: session.run([result], {source: batch})[0],
        settings=settings.filterbanks(is_wespeaker),
    )
    try:
        sizes = {embedder([np.ones(n, np.float32)]).size for n in (8000, 16000)}
    except Exception:  # ONNX Runtime's errors share no other base.
        sizes = set()
    if len(sizes) != 1:
        shape = f"(batch, any frames, {settings.num_mel_bins})"
        raise NetworkError(f"does not turn filterbanks {shape} into a vector; name another", path)
    return embedder
