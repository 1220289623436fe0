"""The stretches of electronic sound that stage 2 finds. They are nobody's, so are not pieces."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from daylong.formats.annotations.rttm import read_uem, write_uem
from daylong.turns import ELECTRONIC_SPEAKER, Sound, Span, Turn, union

_FILE = "electronic.uem"


def write_electronic(speech: Path, stretches: Mapping[str, Iterable[Span]]) -> None:
    if joined := {name: spans for name, own in stretches.items() if (spans := union(own))}:
        write_uem(speech / _FILE, joined)


def read_electronic(speech: Path) -> dict[str, list[Turn]]:
    """Return the electronic sound of the recordings that have any, given stage 2's directory."""
    stretches = read_uem(speech / _FILE) if (speech / _FILE).exists() else {}
    return {
        name: [Turn(*span, ELECTRONIC_SPEAKER, sound=Sound.ELECTRONIC) for span in spans]
        for name, spans in stretches.items()
    }


def pass_on_electronic(source: Path, out: Path) -> None:
    """Carry the stretches into the next stage's directory."""
    if (source / _FILE).exists():
        write_electronic(out, read_uem(source / _FILE))
