"""A recording as JSON, in a file that may be moved or copied with the rest of its project."""

import datetime as dt
import os
import posixpath
from pathlib import Path
from typing import Any

from daylong.formats.audio.finding import absolute
from daylong.recordings.recording import Facts, Recording
from daylong.runner.fingerprints import stamp
from daylong.turns import union

_NO_FACTS = vars(Facts())


def to_row(own: Recording) -> dict[str, Any]:
    optional = {
        "content": own.content,
        "earlier_paths": list(dict.fromkeys(map(str, own.earlier_paths))),
        "earlier_contents": own.earlier_contents,
        "table": {key: value for key, value in vars(own.facts).items() if value != _NO_FACTS[key]},
        "pauses": own.pauses,
        "noted_start": own.noted_start and own.noted_start.isoformat(),
    }
    always = {"audio": own.audio and str(own.audio), "stamp": own.stamp, "withdrawn": own.excluded}
    return always | {key: value for key, value in optional.items() if value}


def from_row(name: str, row: dict[str, Any], then: str | None, now: Path) -> Recording:
    """Return the recording of a row that was written in the folder `then` and is read in `now`."""
    start = row.get("noted_start")
    own = Recording(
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
    if own.audio and (audio := moved_with(own.audio, then, now)) != own.audio:
        size = stamp(audio).partition(" ")[0]
        if not own.stamp or own.stamp.startswith(f"{size} "):  # or it is some other file
            own.earlier_paths.append(own.audio)
            own.audio, own.stamp = audio, stamp(audio)
    return own


def moved_with(path: Path, then: str | None, now: Path) -> Path:
    """Return where a file is, given that a folder of its project has gone from `then` to `now`.

    Files of format 1 do not say where they were, so the end of the path is looked for nearby.
    """
    if then == str(now):
        return path
    if then is None:
        parts = () if path.exists() else path.parts[1:]
        bases = [now, *now.parents][:3]
        places = [base.joinpath(*parts[n:]) for n in range(len(parts)) for base in bases]
    else:
        # The folder may have been written on a system that spells paths in another way.
        old, folder = (text.replace("\\", "/") for text in (str(path), then))
        places = [absolute(now / posixpath.relpath(f"/{old}", f"/{folder}"))]
    return next(filter(os.path.exists, places), path)
