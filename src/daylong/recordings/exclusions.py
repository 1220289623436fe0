"""Place a list of withdrawn stretches in the lab's recordings, or stop: a slip would be a leak."""

from collections.abc import Sequence
from pathlib import Path

from daylong.formats.annotations import read_stretches
from daylong.recordings.catalogue import Catalogue
from daylong.recordings.recording import Recording
from daylong.turns import union


def exclude_from(path: Path, catalogue: Catalogue, given: Sequence[Recording]) -> None:
    for name, spans in read_stretches(path, [own.name for own in given]).items():
        own = catalogue.recordings[name]
        own.excluded = union([*own.excluded, *spans])
