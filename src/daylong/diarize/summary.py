"""summary.csv, the table of outcomes that people keep open in a spreadsheet."""

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.outputs import is_ours, write_outputs
from daylong.formats.tables import csv_text
from daylong.recordings.record import Outcome

_COLUMNS = (
    *("audio", "status", "duration_s", "excluded_s"),
    *("speech_s", "speakers", "turns", "family", "error"),
)

log = logging.getLogger(__name__)


class Summary:
    def __init__(self, folder: Path, inputs: Collection[Path]) -> None:
        self._path, self._spare = folder / "summary.csv", folder / "summary.new.csv"
        self._inputs, self._has_warned = inputs, False

    def write(self, outcomes: Mapping[str, Outcome]) -> None:
        """Write the summary or, if Excel has locked it or someone has saved it, a spare one."""
        text = _text(outcomes)
        try:
            write_outputs({self._path: text}, self._inputs)
        except PermissionError, InputError:
            if not self._has_warned:
                log.warning("%s: is open or was edited; see %s", self._path, self._spare.name)
            self._has_warned = True
            with suppress(PermissionError, InputError):
                write_outputs({self._spare: text}, self._inputs)
        else:
            with suppress(PermissionError):
                if is_ours(self._spare):
                    self._spare.unlink(missing_ok=True)


def _text(outcomes: Mapping[str, Outcome]) -> str:
    signs = sorted({sign for outcome in outcomes.values() for sign in outcome.signs})
    rows = (
        [name, *(getattr(outcome, column) for column in _COLUMNS), *map(outcome.signs.get, signs)]
        for name, outcome in sorted(outcomes.items())
    )
    return csv_text(["recording", *_COLUMNS, *signs], rows)
