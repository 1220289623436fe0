"""Where a model keeps its syllable network."""

from pathlib import Path

from daylong.formats.models.directory import PACKAGED

SYLLABLES = "syllables.onnx"


def find_syllable_network(model: Path) -> Path:
    """Return the model's own, or else the packaged one, which works beside any other networks."""
    return model / SYLLABLES if (model / SYLLABLES).exists() else PACKAGED / SYLLABLES
