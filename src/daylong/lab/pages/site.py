"""Write the days' pages, what they play, and their index."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from daylong.errors import InputError
from daylong.formats.outputs import check_outputs, write_outputs
from daylong.lab.days import Labelled, join_days
from daylong.lab.pages.day import day_page, day_title
from daylong.lab.pages.flags import Flag, probe, sound_flags, turn_flags
from daylong.lab.pages.hours import Hours
from daylong.lab.pages.index import index_page, index_row
from daylong.lab.pages.listening import Listening, prepare_listening
from daylong.lab.pages.looks import file_stems
from daylong.recordings import register
from daylong.runner.progress import progress

INDEX = "index.html"
COPIES = "listening_copies"

log = logging.getLogger(__name__)


def write_pages(
    recordings: Sequence[Labelled], source: Path, out: Path, copies: bool
) -> list[Path]:
    """Write a page for each day into a folder, with an index; or one day's to an .html file.

    `source` is where the turns came from, in which a later withdrawal looks for these files.
    """
    days, is_folder = join_days(recordings), out.suffix.lower() != ".html"
    if is_folder:
        paths = [out / f"{stem}.html" for stem in file_stems([day_title(day) for day in days])]
    elif len(days) > 1:
        raise InputError("would hold several days; name a folder", out)
    else:
        paths = [out]
    folder, index = paths[0].parent, [out / INDEX] if is_folder else []
    check_outputs([*paths, *index])
    by_name, rows, unchecked = {rec.name: rec for rec in recordings}, [], 0
    stems = dict(zip(by_name, file_stems(list(by_name)), strict=True))
    with progress("Making pages", len(days)) as advance:
        for path, day in zip(paths, days, strict=True):
            sounds, flags = {}, list[Flag]()
            for name in dict.fromkeys(part.name for _, part in day.parts):
                recording = by_name[name]
                listening, signs, faults = _examine(
                    recording, folder / COPIES / stems[name], copies
                )
                if listening.played and listening.played != recording.audio:
                    register(source, {listening.played: [name]})
                sounds[name] = _for_player(recording, listening, folder)
                flags += [*turn_flags(recording), *sound_flags(name, signs), *faults]
                unchecked += not (signs or listening.seekable)
            hours = Hours(day)
            write_outputs({path: day_page(day, hours, sounds, flags, INDEX if index else None)})
            register(source, {path: sounds})
            rows.append(index_row(day, hours, flags, _link(path, folder)))
            advance(1)
    for path in index:
        write_outputs({path: index_page(rows, unchecked)})
        register(source, {path: by_name})
    return [*paths, *index]


def _examine(
    recording: Labelled, copy_stem: Path, may_copy: bool
) -> tuple[Listening, Mapping[str, float], list[Flag]]:
    """Return what to play, and its signs of faults. A bad file costs only its own day's sound."""
    try:
        listening = prepare_listening(recording, copy_stem, may_copy)
        signs = probe(recording, listening.seekable) if listening.seekable else recording.signs
    except InputError as error:
        log.warning("%s", error)
        return Listening(), recording.signs, [Flag("bad audio", str(error))]
    return listening, signs, []


def _for_player(recording: Labelled, listening: Listening, folder: Path) -> dict[str, Any]:
    return {
        "url": _link(listening.played, folder) if listening.played else None,
        "length": listening.length,
        "problem": f"The audio of {recording.name} {listening.problem}",
        "choices": [choice._asdict() for choice in listening.choices],
    }


def _link(path: Path, folder: Path) -> str:
    """A relative link survives a move of the whole project, as from a cluster to a laptop."""
    path, folder = path.resolve(), folder.resolve()
    if path.anchor != folder.anchor:
        return path.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(path, folder)).as_posix()))
