"""Find the output folders that annotations came from, whose later withdrawals hold for them too.

`sample` and `convert` leave a hidden note of the output folder beside their files.
"""

import json
from pathlib import Path

from daylong.filenames import FOLDER_RECORD
from daylong.formats.audio.finding import absolute
from daylong.recordings.record import output_folder
from daylong.recordings.storing import moved_with
from daylong.runner import write_text

NOTE = ".daylong-origins"


def origins_of(path: Path) -> list[Path]:
    """Return the output folder that holds `path`, or else those that its files were made from."""
    if folder := output_folder(path):
        return [folder]
    notes = path.rglob(NOTE) if path.is_dir() else path.parent.glob(NOTE)
    return list(dict.fromkeys(folder for note in sorted(notes) for folder in _read(note)))


def note_origin(place: Path, folder: Path) -> None:
    """Note in the folder `place` that files there were made from the output folder."""
    known = _read(place / NOTE) if (place / NOTE).exists() else []
    if folder not in known and folder != output_folder(place):
        note = {"here": str(absolute(place)), "origins": list(map(str, [*known, folder]))}
        write_text(place / NOTE, json.dumps(note) + "\n")


def _read(note: Path) -> list[Path]:
    try:
        content, now = json.loads(note.read_bytes()), absolute(note.parent)
        folders = [moved_with(Path(path), content["here"], now) for path in content["origins"]]
    except ValueError, KeyError, TypeError:
        return []
    return [folder for folder in folders if (folder / FOLDER_RECORD).is_file()]
