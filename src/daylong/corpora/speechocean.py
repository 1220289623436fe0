"""speechocean762 (Zhang et al., 2021): Mandarin speakers reading English, half of them children."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from daylong.corpora import OPENSLR, Download, locate
from daylong.corpora.contents import Contents
from daylong.errors import InputError
from daylong.formats.kaldi.scp import read_pairs

_CHECKSUM = "sha256:876c34b828c2ebcc35ba2ff1ba5947d50e6b0162fc4a4af91db0942422b3bdd5"


@dataclass(frozen=True)
class Options:
    part: Literal["train", "test"] = "train"


def downloads(folder: Path, options: Options) -> Iterator[Download]:
    yield Download(f"{OPENSLR}/101/speechocean762.tar.gz", _CHECKSUM)


def prepare(source: Path, options: Options) -> Contents:
    """The corpus's own wav.scp is not the user's, so its entries count as file names only."""
    part = locate(source, f"{options.part}/spk2age")[0].parent
    names = ("wav.scp", "utt2spk", "spk2gender", "spk2age")
    audio, speakers, sexes, ages = (read_pairs(part / name) for name in names)
    contents = Contents()
    for utterance, speaker in speakers.items():
        if utterance not in audio:
            raise InputError(f"lacks {utterance}; unpack the corpus again", part / "wav.scp")
        contents.add_utterance(f"so{speaker}", utterance, part.parent / audio[utterance])
        contents.describe(f"so{speaker}", sexes.get(speaker, ""), ages.get(speaker, ""))
    return contents
