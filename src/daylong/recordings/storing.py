"""A recording as JSON, in a file that may be moved or copied with the rest of its project."""

import datetime as dt
import os
import posixpath
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from daylong.formats.audio.finding import absolute
from daylong.recordings.identity import identify
from daylong.recordings.recording import Facts, Recording
from daylong.runner.fingerprints import size_in, stamp
from daylong.turns import union

_NO_FACTS = vars(Facts())


def to_row(recording: Recording) -> dict[str, Any]:
    optional = {
        "content": recording.content,
        "earlier_paths": list(dict.fromkeys(map(str, recording.earlier_paths))),
        "earlier_contents": recording.earlier_contents,
        "table": {
            key: value for key, value in vars(recording.facts).items() if value != _NO_FACTS[key]
        },
        "pauses": recording.pauses,
        "noted_start": recording.noted_start and recording.noted_start.isoformat(),
    }
    always = {
        "audio": recording.audio and str(recording.audio),
        "stamp": recording.stamp,
        "withdrawn": recording.excluded,
    }
    return always | {key: value for key, value in optional.items() if value}


def from_row(name: str, row: dict[str, Any], then: str | None, now: Path) -> Recording:
    """Return the recording of a row that was written in the folder `then` and is read in `now`."""
    start = row.get("noted_start")
    recording = Recording(
        name,
        Path(row["audio"]) if row["audio"] else None,
        row.get("stamp", ""),
        row.get("content", ""),
        list(map(Path, row.get("earlier_paths", ()))),
        row.get("earlier_contents", []),
        excluded=union(row.get("withdrawn") or ()),
        facts=Facts(**row.get("table", {})),
        pauses=[(at, length) for at, length in row.get("pauses", ())],
        noted_start=dt.datetime.fromisoformat(start) if start else None,
    )
    if recording.audio and (then != str(now) or not recording.content):
        _find_again(recording, recording.audio, then, now)
    return recording


def _find_again(recording: Recording, old: Path, then: str | None, now: Path) -> None:
    """Find the file in a project that may have moved, and give one of format 1 its `content`."""
    audio, folder = moved_with(old, then, now), moved_with(old.parent, then, now)
    size = size_in(recording.stamp)
    places = [audio]
    if audio == old and folder != old.parent:  # It may have been renamed there.
        alike = _files_by_size(folder, stamp(folder)).get(size, [])
        places = [
            *(path for path in alike if recording.content or stamp(path) == recording.stamp),
            old,
        ]
    for place in places:
        if place == old and recording.content:
            return
        seen, content = stamp(place), identify(place)
        is_as_long = size in (None, size_in(seen))
        if content and (content == recording.content if recording.content else is_as_long):
            recording.earlier_paths += [old] if place != old else []
            recording.audio, recording.stamp, recording.content = place, seen, content
            return


@lru_cache(maxsize=1)
def _files_by_size(folder: Path, size_and_date: str) -> dict[int | None, list[Path]]:
    """The folder's stamp is an argument so that a change in it renews the cache."""
    files = defaultdict(list)
    for path in sorted(folder.glob("*")):
        files[size_in(stamp(path))].append(path)
    return files


def moved_with(path: Path, then: str | None, now: Path) -> Path:
    """Return where a file is, given that a folder of its project has gone from `then` to `now`.

    Files of format 1 do not say where they were, so the end of the path is looked for nearby.
    """
    if then == str(now):
        return path
    if then is None:
        parts = () if path.exists() else path.parts[1:]
        bases = [now, *now.parents][:2]
        places = [base.joinpath(*parts[n:]) for base in bases for n in range(len(parts))]
    else:
        # The folder may have been written on a system that spells paths in another way.
        old, folder = (text.replace("\\", "/") for text in (str(path), then))
        places = [absolute(now / posixpath.relpath(f"/{old}", f"/{folder}"))]
    return next(filter(os.path.exists, places), path)
