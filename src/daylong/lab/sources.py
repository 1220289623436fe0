"""Read turns together with what is known of their recordings: audio, length, child and clock."""

import datetime as dt
import logging
from collections.abc import Collection
from pathlib import Path

from daylong.errors import InputError
from daylong.filenames import EXCLUDE_UEM
from daylong.formats.annotations import Annotations, childproject, read_coverage, read_stretches
from daylong.formats.annotations.annotation import recording_id
from daylong.formats.tables import Row, read_table, require_one_spelling
from daylong.formats.text import plain_name, some
from daylong.lab.days import Labelled
from daylong.turns import Span, crop, intersect, subtract

log = logging.getLogger(__name__)

_ALIASES = {
    "recording_filename": "recording",
    "recording_id": "recording",
    "child_id": "child",
    "date_iso": "date",
    "session_id": "session",
}
_OVERRUN = 1.0  # seconds by which a turn may pass a duration that was rounded


def describe_recordings(
    annotations: Annotations,
    source: Path,
    table: Path | None = None,
    audio: Path | None = None,
    uem: Path | None = None,
    exclude: Path | None = None,
) -> list[Labelled]:
    """Return the recordings of `annotations`, which were read from `source`.

    An output folder of `daylong diarize` or a ChildProject dataset gives what it knows unasked.
    """
    known = {
        name: Labelled(name, own.turns, [], own.duration or 0.0, audio=own.audio)
        for name, own in annotations.items()
    }
    excluded = [read_stretches(exclude, known)] if exclude else []
    folder = source if source.is_dir() else source.parent
    if (folder / "daylong.json").exists():
        _add_summary(known, folder / "summary.csv", whole=source.is_dir())
        if (folder / EXCLUDE_UEM).exists():
            excluded.append(read_coverage(folder / EXCLUDE_UEM))
    if table is None and source.is_dir() and (found := childproject.find_set(source)):
        table = found[0]
    if table:
        _add_table(known, table)
    if audio:
        _add_audio(known, audio)
    stretches = {name: annotations[name].stretches for name in known}
    if uem:
        stretches = {**read_coverage(uem, known)}
        _warn(f"{uem}: not listed, so left out", known.keys() - stretches.keys())
    recordings = [
        _bounded(own, stretches[name], [span for each in excluded for span in each.get(name, ())])
        for name, own in known.items()
        if name in stretches
    ]
    recordings.sort(key=lambda recording: recording.name)
    if not recordings:
        raise InputError("no recording is left to work on; check the path and the ids", source)
    return recordings


def _add_summary(known: dict[str, Labelled], path: Path, whole: bool) -> None:
    rows = {row["recording"]: row for row in read_table(path, ["recording", "audio", "status"])}
    unfinished = {name for name, row in rows.items() if row["status"] != "ok"}
    _warn(f"{path}: not diarized, so left out", unfinished if whole else unfinished & known.keys())
    for name in known.keys() & rows.keys():
        own, row = known.pop(name), rows[name]
        if name not in unfinished:
            known[name] = own._replace(audio=Path(row["audio"]), duration=row.number("duration_s"))


def _add_table(known: dict[str, Labelled], path: Path) -> None:
    if childproject.is_dataset(path):
        listed = childproject.read_recordings(path)
    else:
        listed = _read_recordings(path)
    rows = {row.id: row for row in listed}
    if missing := sorted(known.keys() - rows.keys()):
        raise InputError(f"has no row for {some(missing)}; add one for each recording", path)
    _warn(f"{path}: no turns were given for", rows.keys() - known.keys())
    for name, own in known.items():
        row = rows[name]
        start = (
            dt.datetime.combine(row.date, row.start_time) if row.date and row.start_time else None
        )
        known[name] = own._replace(
            child=row.child,
            day=row.session or str(row.date or name),
            start=start,
            duration=own.duration or row.duration or 0.0,
            audio=row.audio if row.audio.is_file() else own.audio,
        )
    untimed = [name for name, own in known.items() if own.start is None]
    _warn(f"{path}: no date and start_time, so not on the clock", untimed)


def _read_recordings(path: Path) -> list[childproject.Recording]:
    """Read a lab's own table, which may use ChildProject's names for the columns."""
    rows: dict[str, childproject.Recording] = {}
    table = read_table(path, ["recording", "child"], _ALIASES)
    require_one_spelling(table, "child")
    for row in table:
        name = recording_id(row.text("recording"))
        if name in rows:
            raise row.error(f"{name} has a row already; keep one")
        rows[name] = childproject.Recording(
            id=name,
            audio=path.parent / row["recording"],
            child=plain_name(row.text("child")),
            date=row.date("date") if row.has("date") else None,
            start_time=row.clock("start_time") if row.has("start_time") else None,
            duration=_duration(row),
            session=row["session"] if row.has("session") else None,
        )
    return list(rows.values())


def _duration(row: Row) -> float | None:
    if row.has("duration_s"):
        return row.seconds("duration_s")
    return row.milliseconds("duration") if row.has("duration") else None


def _add_audio(known: dict[str, Labelled], path: Path) -> None:
    from daylong.formats.audio.finding import find_audio, name_recordings
    from daylong.formats.audio.reader import AudioReader

    files = name_recordings(find_audio(path) if path.is_dir() else [path])
    if len(known) == 1 and not path.is_dir():
        files = dict.fromkeys(known, path)
    _warn(f"{path}: no audio for", known.keys() - files.keys())
    for name in known.keys() & files.keys():
        known[name] = known[name]._replace(audio=files[name])
        if not known[name].duration:
            with AudioReader(files[name]) as reader:
                known[name] = known[name]._replace(duration=reader.duration)


def _bounded(recording: Labelled, stretches: list[Span] | None, excluded: list[Span]) -> Labelled:
    """Settle the recording's length and the time that counts, and keep the turns inside it."""
    last = max((turn.end for turn in recording.turns), default=0.0)
    if recording.duration and last > recording.duration + _OVERRUN:
        raise InputError(
            f"{recording.name} lasts {recording.duration:g} s but has a turn at {last:g} s; check "
            "its audio, or its row (duration_s is in seconds, duration in milliseconds)"
        )
    duration = max(last, recording.duration or max((end for _, end in stretches or ()), default=0))
    whole = [(0.0, duration)]
    covered = subtract(whole if stretches is None else intersect(stretches, whole), excluded)
    turns = recording.turns
    if covered != whole:
        if outside := sum(end - start for start, end in subtract(turns, covered)):
            message = "%s: %.1f s of speech is excluded or outside the annotated stretches"
            log.info(message, recording.name, outside)
        turns = crop(turns, covered)
    measured = bool(recording.duration) or stretches is not None
    return recording._replace(turns=turns, covered=covered, duration=duration, measured=measured)


def _warn(problem: str, names: Collection[str]) -> None:
    if names:
        log.warning("%s: %s", problem, some(sorted(names)))
