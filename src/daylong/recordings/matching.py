"""Pair the rows of the lab's table with recordings."""

from collections.abc import Iterable, Sequence

from daylong.formats.text import some
from daylong.recordings.recording import Recording
from daylong.recordings.references import References, split_reference
from daylong.recordings.table import Entry


def match_rows(entries: Sequence[Entry], pool: Sequence[Recording]) -> dict[Recording, Entry]:
    """Return the row of each recording that has one. Surer kinds of match go first."""
    rows: dict[Recording, Entry] = {}

    def unclaimed(pairs: Iterable[tuple[Entry, Recording | None]]) -> list[Entry]:
        return [e for e, rec in pairs if rec is None or rows.setdefault(rec, e) is not e]

    def by_reference(entry: Entry) -> Recording | None:
        found = [rec for rec in references.candidates(entry.facts.reference) if rec not in rows]
        if len(found) > 1:
            names = some(sorted(str(rec.audio or rec.name) for rec in found))
            problem = f"{entry.facts.reference} could be any of {names}"
            raise entry.row.error(f"{problem}; write the file's path with its folder")
        return found[0] if found else None

    def by_base_name(entry: Entry) -> Recording | None:
        """The table's folders may be another machine's, unless its file is really there."""
        found = references.candidates(entry.id)
        is_another = any(rec.has_audio for rec in found) and entry.audio.is_file()
        return found[0] if len(found) == 1 and not is_another else None

    by_path, by_id = {rec.audio: rec for rec in pool}, {rec.name: rec for rec in pool}
    references = References(pool)
    left = unclaimed((entry, by_path.get(entry.audio)) for entry in entries)
    left = unclaimed((entry, None if _has_folder(entry) else by_id.get(entry.id)) for entry in left)
    if len(rows) < len(pool):
        left.sort(key=lambda entry: -len(entry.facts.reference))
        left = unclaimed((entry, by_reference(entry)) for entry in left)
        unclaimed((entry, by_base_name(entry)) for entry in left)
    return rows


def _has_folder(entry: Entry) -> bool:
    return len(split_reference(entry.facts.reference)[0]) > 1
