"""The files that a data directory may hold beside those of `DataDir`, as rows by key."""

import unicodedata
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from daylong.filenames import CLIPS_CSV, EXCLUDE_UEM, REF_RTTM, REF_UEM, SPEAKERS_CSV, SPEECH_RTTM
from daylong.formats import tables
from daylong.formats.annotations import read_rttm, read_uem, write_rttm, write_uem
from daylong.formats.annotations.annotation import recording_id
from daylong.formats.kaldi import scp

CONTENTS = "reco2content"  # the digest of each original that wav.scp names a decoded copy of
UTTERANCE_TABLES = (
    *("feats.scp", "vad.scp", "vectors.scp", "labels", "text"),
    *("utt2dur", "utt2num_frames", "utt2lang", "utt2uniq", "utt2parent"),
)
_ALIASES = {
    **dict.fromkeys(["clip", "recording_id", "recording_filename"], "recording"),
    **dict.fromkeys(["child_dob", "dob", "date_of_birth"], "birth_date"),
    **{"speaker_id": "speaker", "child_id": "child", "family_id": "family"},
    **{"gender": "sex", "date_iso": "date", "age_in_months": "age_months"},
}


class SideFile(NamedTuple):
    key: Literal["recording", "speaker"]
    read: Callable[[Path], dict[str, Any]]
    write: Callable[[Path, dict[str, Any]], None]
    may_be_partial: bool = False  # whether a key without a row means something harmless


def read_keyed(path: Path, key: str) -> dict[str, tables.Row]:
    """Return a spreadsheet's rows by the id in their column `key`."""
    rows: dict[str, tables.Row] = {}
    for row in tables.read_table(path, [key], _ALIASES):
        name = recording_id(row.text(key))
        if name in rows:
            raise row.error(f"{name} is listed twice; keep one row")
        rows[name] = row
    for column in ("family", "child"):
        tables.require_one_spelling(rows.values(), column)
    return rows


def read_columns(path: Path, key: str) -> dict[str, dict[str, str]]:
    return {name: other_cells(row, key) for name, row in read_keyed(path, key).items()}


def other_cells(row: tables.Row, key: str) -> dict[str, str]:
    return {name: row[name] if row.has(name) else "" for name in row.cells if name not in (key, "")}


def sampling_kind(row: tables.Row) -> str:
    """Return the row's kind of sampling in one spelling, as any other would count as selected."""
    typed = row["sampling"] if row.has("sampling") else ""
    return unicodedata.normalize("NFKC", typed).casefold().strip(" .")


def write_columns(path: Path, rows: Mapping[str, Mapping[str, str]], key: str) -> None:
    names = sorted(rows)
    columns = list(dict.fromkeys(column for name in names for column in rows[name]))
    tables.write_csv(path, [key, *columns], ([n, *map(rows[n].get, columns)] for n in names))


def _spreadsheet(key: Literal["recording", "speaker"]) -> SideFile:
    return SideFile(key, partial(read_columns, key=key), partial(write_columns, key=key), True)


SIDE_FILES = {
    **dict.fromkeys([REF_RTTM, SPEECH_RTTM], SideFile("recording", read_rttm, write_rttm)),
    REF_UEM: SideFile("recording", read_uem, write_uem),
    EXCLUDE_UEM: SideFile("recording", read_uem, write_uem, may_be_partial=True),
    CONTENTS: SideFile("recording", scp.read_pairs, scp.write_pairs, may_be_partial=True),
    "reco2file_and_channel": SideFile("recording", scp.read_pairs, scp.write_pairs),
    **dict.fromkeys(
        ["spk2gender", "cmvn.scp"], SideFile("speaker", scp.read_pairs, scp.write_pairs)
    ),
    CLIPS_CSV: _spreadsheet("recording"),
    SPEAKERS_CSV: _spreadsheet("speaker"),
}
