"""Corpora as they are distributed. Each preparer is a module of this package, which has:

Options                                       a frozen dataclass: `options` in a regime
prepare(source, options) -> Contents
downloads(folder, options) -> [Download]      if the corpus is open

The `WRITERS` make audio of their own, so they take `(corpus, out, options)` instead.
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from daylong.errors import InputError
from daylong.formats.settings import suggest

OPENSLR = "https://www.openslr.org/resources"
WRITERS = ("demo", "aclew", "synthetic_music")
FETCHED_IN_PARTS = ("librispeech", "ami")  # the others are one archive, whatever the options
PREPARERS = (
    *WRITERS,
    *("librispeech", "ami", "switchboard_cellular", "paidologos", "musan", "rirs_noises"),
    *("speechocean", "commonvoice", "an4", "donateacry", "esc10"),
)


class Download(NamedTuple):
    url: str
    checksum: str | None = None  # such as "md5:...", where one has been published
    subfolder: str = ""


def preparer(name: str) -> ModuleType:
    if name not in PREPARERS:
        raise InputError(f"there is no preparer '{name}'; {suggest(name, PREPARERS)}")
    return import_module(f"{__name__}.{name}")


def locate(source: Path, pattern: str) -> list[Path]:
    """Return what a corpus's layout promises, in `source` or in folders up to two levels down."""
    for depth in range(3):
        matches = source.glob("*/" * depth + pattern)
        if found := sorted(path for path in matches if not path.name.startswith(".")):
            return found
    raise InputError(f"holds no {pattern}; name the corpus's folder as it was unpacked", source)
