"""Hold a data directory to Kaldi's rules, and mend one that breaks them.

One rule is ours: a recording may have no segment.
"""

import logging
import shutil
from collections.abc import Collection, Mapping
from itertools import count, pairwise
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.kaldi.datadir import DataDir, invert
from daylong.formats.kaldi.scp import read_pairs, write_pairs
from daylong.formats.kaldi.side_files import UTTERANCE_TABLES
from daylong.formats.text import read_lines

log = logging.getLogger(__name__)

_RECORDING_TABLES = ("reco2dur", "reco2channel", "reco2num_spk", "reco2file_and_channel")
_SPEAKER_TABLES = ("spk2gender", "cmvn.scp")
_TABLES = (
    *("wav.scp", "segments", "utt2spk", "spk2utt"),
    *(*UTTERANCE_TABLES, *_RECORDING_TABLES, *_SPEAKER_TABLES),
)
_FIX = "run utils/fix_data_dir.py"


def validate(directory: Path) -> DataDir:
    """Return the directory, unmeasured, or refuse its first fault."""
    data = DataDir.read(directory, measure=False)
    speakers = {segment.utterance: segment.speaker for segment in data.segments}
    for name in ("utt2spk", "spk2utt"):
        if not (directory / name).exists():
            raise InputError(f"is missing; {_FIX}", directory / name)
    for name in (name for name in _TABLES if (directory / name).exists()):
        table = _read_sorted(directory / name)
        if name in UTTERANCE_TABLES:
            _check_keys(directory / name, table, speakers)
        elif name in _SPEAKER_TABLES:
            _check_keys(directory / name, table, set(speakers.values()))
        elif name == "spk2utt" and table != invert(speakers):
            raise InputError(f"is not the inverse of utt2spk; {_FIX}", directory / name)
    if any(a > b for a, b in pairwise(speakers[utterance] for utterance in sorted(speakers))):
        log.warning("%s: Kaldi's scripts need utterance ids that start with speaker ids", directory)
    return data


def fix(directory: Path) -> None:
    """Sort the tables, and drop rows that repeat a key or lack a counterpart, after a backup."""
    tables = {
        name: _first_rows(directory / name) for name in _TABLES if (directory / name).exists()
    }
    if "wav.scp" not in tables:
        raise InputError("no wav.scp is there; name a data directory", directory)
    spans = tables.get("segments", {name: name for name in tables["wav.scp"]})
    recording_of = {utterance: span.split()[0] for utterance, span in spans.items() if span}
    tables.setdefault("utt2spk", recording_of)
    by_utterance = [name for name in ("segments", "utt2spk", *UTTERANCE_TABLES) if name in tables]
    utterances = {key for key, name in recording_of.items() if name in tables["wav.scp"]}
    utterances = utterances.intersection(*(tables[name] for name in by_utterance))
    if spans and not utterances:
        raise InputError("its tables share no utterance; check their first fields", directory)

    speakers = {utterance: tables["utt2spk"][utterance] for utterance in utterances}
    tables["spk2utt"] = invert(speakers)
    recordings = set(tables["wav.scp"]) if "segments" in tables else utterances
    backup = _back_up(directory)
    for name, table in tables.items():
        if name in by_utterance:
            kept: Collection[str] = utterances
        else:
            kept = recordings if name in ("wav.scp", *_RECORDING_TABLES) else tables["spk2utt"]
        if dropped := [key for key in table if key not in kept]:
            log.warning(
                "%s: dropped %d rows, such as %s", directory / name, len(dropped), dropped[0]
            )
        write_pairs(directory / name, {key: row for key, row in table.items() if key in kept})
    log.info("%s: kept %d of %d utterances; see %s", directory, len(utterances), len(spans), backup)


def _read_sorted(path: Path) -> dict[str, str]:
    table, content = read_pairs(path), path.read_bytes()
    if any(a > b for a, b in pairwise(table)):
        raise InputError(f"is not sorted as Kaldi sorts (LC_ALL=C); {_FIX}", path)
    if b"\r" in content or content.startswith(b"\xef\xbb\xbf") or content[-1:] not in b"\n":
        raise InputError(f"is not plain lines that each end in a newline; {_FIX}", path)
    return table


def _check_keys(path: Path, table: Mapping[str, str], keys: Collection[str]) -> None:
    if odd := table.keys() ^ keys:
        raise InputError(f"'{min(odd)}' is in only one of this table and utt2spk; {_FIX}", path)


def _first_rows(path: Path) -> dict[str, str]:
    table: dict[str, str] = {}
    for number, line in read_lines(path):
        key, *rest = line.split(maxsplit=1)
        if not rest and path.name != "text":
            log.warning("%s:%d: dropped, as '%s' has no value", path, number, key)
        elif table.setdefault(key, "".join(rest)) != "".join(rest):
            log.warning("%s:%d: dropped, as '%s' has an earlier row", path, number, key)
    return table


def _back_up(directory: Path) -> Path:
    folders = (directory / ".backup" / str(number) for number in count(1))
    backup = next(folder for folder in folders if not folder.exists())
    backup.mkdir(parents=True)
    for name in (name for name in _TABLES if (directory / name).exists()):
        shutil.copyfile(directory / name, backup / name)
    return backup
