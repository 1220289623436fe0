"""Keep the people whom a regime learns from apart from those on whom it is tested."""

from collections.abc import Iterable
from pathlib import Path

from daylong.errors import InputError
from daylong.filenames import CLIPS_CSV
from daylong.formats.kaldi.scp import read_pairs
from daylong.formats.kaldi.side_files import read_keyed
from daylong.formats.text import some


def check_apart(test: Path, learnt_from: Iterable[Path]) -> None:
    """Refuse prepared data directories that share a family, a speaker or an audio file."""
    tested = _members(test)
    for other in learnt_from:
        for kind, members in _members(other).items():
            if shared := sorted(members & tested[kind]):
                raise InputError(
                    f"shares the {kind} {some(shared)} with {other}, which is learnt from; "
                    "keep each on one side, or rename namesakes",
                    test,
                )


def _members(directory: Path) -> dict[str, set[str]]:
    clips = directory / CLIPS_CSV
    rows = read_keyed(clips, "recording").values() if clips.exists() else ()
    return {
        "family": {row["family"] for row in rows if row.has("family")},
        "speaker": set(read_pairs(directory / "utt2spk").values()),
        "audio": set(read_pairs(directory / "wav.scp").values()),
    }
