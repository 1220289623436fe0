"""Tables as spreadsheets save them, and CSV that a spreadsheet opens safely."""

import csv
import datetime
import io
import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from typing import NamedTuple

from daylong.errors import InputError
from daylong.formats.text import (
    checked_time,
    parse_date,
    parse_number,
    parse_seconds,
    plain_name,
    read_text,
)
from daylong.formats.workbooks import is_workbook, read_sheets
from daylong.runner.files import write_text

log = logging.getLogger(__name__)


SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 20
# A spreadsheet runs a cell that starts like this, unless an apostrophe goes before it.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.I)
_MISSING = {"", "NA", "N/A", "#N/A", "<NA>"}


class Header(NamedTuple):
    line: int
    separator: str  # empty in a workbook
    columns: list[str]
    headings: list[str]  # the columns as the file spells them


@dataclass(frozen=True, slots=True)
class Row:
    """One row's cells by column. A cell that cannot be read names its file, line and column."""

    cells: Mapping[str, str]
    path: Path
    line: int
    header: Header

    def __getitem__(self, column: str) -> str:
        """Return the cell's text, which is empty if the table has no such column."""
        return self.cells.get(column, "")

    def has(self, column: str) -> bool:
        """Say whether the cell holds something other than `NA`."""
        return self[column].upper() not in _MISSING

    def text(self, column: str) -> str:
        return self.parse(column, str)

    def number(self, column: str) -> float:
        return self._quantity(column, parse_number)

    def seconds(self, column: str) -> float:
        return self._quantity(column, lambda text: checked_time(parse_seconds(text)))

    def milliseconds(self, column: str) -> float:
        """Return, in seconds, a time that is written in milliseconds."""
        return self._quantity(column, _from_milliseconds, whole=True)

    def date(self, column: str) -> datetime.date:
        return self.parse(column, parse_date)

    def parse[T](self, column: str, parser: Callable[[str], T]) -> T:
        """Return the value of a cell that must be filled."""
        if not self[column]:
            raise self.error(f"{self.heading(column)} is empty; fill it in or delete the row")
        try:
            return parser(self[column])
        except ValueError as error:
            raise self.error(f"{self.heading(column)}: {error}") from None

    def error(self, message: str) -> InputError:
        return InputError(message, self.path, self.line)

    def _quantity(self, column: str, parser: Callable[[str], float], whole: bool = False) -> float:
        """Refuse `1,200` where a thousands mark is at least as likely as a decimal one."""
        grouped = self.header.separator and THOUSANDS.fullmatch(self[column])
        if grouped and (whole or grouped[1] == self.header.separator):
            problem = f"{self[column]!r} could be thousands or decimals; write no thousands mark"
            raise self.error(f"{self.heading(column)}: {problem}")
        return self.parse(column, parser)

    def heading(self, column: str) -> str:
        return dict(zip(self.header.columns, self.header.headings, strict=True)).get(column, column)


class Sheet:
    """The cells of a text file, whose separator is not known yet, or of one sheet of a workbook."""

    def __init__(self, path: Path, content: str | list[list[str]]) -> None:
        self.path, self._content = path, content
        self.separators = list(SEPARATORS) if isinstance(content, str) else [""]

    def rows(self, separator: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
        """Yield the line number and the cells of each row that is not empty."""
        if isinstance(self._content, str):
            return split_rows(self._content, self.path, separator, strict)
        return ((line, cells) for line, cells in enumerate(self._content, start=1) if any(cells))

    def header(
        self, fits: Callable[[set[str]], bool], aliases: Mapping[str, str] | None = None
    ) -> Header | None:
        """Return the first row whose columns fit, under the separator that gives it most."""
        candidates = []
        for separator in self.separators:
            # Strict parsing waits until the separator is known: a wrong one misplaces quotes.
            for line, cells in islice(self.rows(separator, strict=False), _MAX_TITLE_ROWS):
                columns = [(aliases or {}).get(name, name) for name in map(column_name, cells)]
                if fits(set(columns)):
                    candidates.append(Header(line, separator, columns, cells))
                    break
        return max(candidates, key=lambda candidate: len(candidate.columns), default=None)

    def below(self, header: Header) -> list[Row]:
        for name in filter(None, header.columns):
            if header.columns.count(name) > 1:
                raise InputError(f"has two columns for {name}; rename one", self.path, header.line)
        rows = [row for row in self.rows(header.separator) if row[0] > header.line]
        if rows and _TOTAL.fullmatch(rows[-1][1][0]):
            log.warning("%s:%d: left out as a row of totals", self.path, rows.pop()[0])
        return [_row(header, cells, self.path, line) for line, cells in rows]


def open_sheets(path: Path) -> list[Sheet]:
    if is_workbook(path):
        return [Sheet(path, rows) for rows in read_sheets(path)]
    return [Sheet(path, read_text(path))]


def read_table(
    path: Path, required: Sequence[str], aliases: Mapping[str, str] | None = None
) -> list[Row]:
    """Return the filled rows below the first row that names all the required columns.

    Columns are known in lower case with underscores; `aliases` maps other names to those.
    A workbook gives the rows of every sheet that has such a header.
    """
    rows = find_table(path, set(required).issubset, aliases)
    if rows is None:
        raise InputError(f"has no header with {', '.join(required)}; name those columns", path)
    return rows


def find_table(
    path: Path, fits: Callable[[set[str]], bool], aliases: Mapping[str, str] | None = None
) -> list[Row] | None:
    """Do the work of `read_table`, returning None if no row's columns fit."""
    tables = [
        sheet.below(own) for sheet in open_sheets(path) if (own := sheet.header(fits, aliases))
    ]
    return list(chain(*tables)) if tables else None


def split_rows(
    text: str, path: Path, separator: str, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Yield the first line number and the stripped cells of each row that is not empty."""
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line, has_guards = 1, "'" in text
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            if has_guards:
                cells = list(map(unguarded, cells))
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"is not a table ({error}); check its quotes", path, line) from None


def column_name(text: str) -> str:
    """Return `Start time (s)` as `start_time_s`."""
    return re.sub(r"[\W_]+", "_", text.casefold()).strip("_")


def require_one_spelling(rows: Iterable[Row], column: str) -> None:
    """Refuse names that differ only in case or punctuation, which would split a child or family."""
    spellings: dict[str, str] = {}
    for row in (row for row in rows if row.has(column)):
        name = plain_name(row[column])
        other = spellings.setdefault(column_name(unicodedata.normalize("NFKC", name)), name)
        if other != name:
            remedy = "spell them alike, or further apart"
            raise row.error(f"the {column} {name} may be {other}; {remedy}")


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return CSV in which text cannot run as a formula. None and NaN become empty cells."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([_guarded(cell) for cell in row] for row in (columns, *rows))
    return text.getvalue()


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_text(path, csv_text(columns, rows))


def _row(header: Header, cells: list[str], path: Path, line: int) -> Row:
    if any(cells[len(header.columns) :]):
        raise InputError(
            f"has {len(cells)} cells under {len(header.columns)} column names; "
            "put quotes around a cell that holds the separator",
            path,
            line,
        )
    return Row(
        dict(zip(header.columns, chain(cells, repeat("")), strict=False)), path, line, header
    )


def _from_milliseconds(text: str) -> float:
    return checked_time(parse_number(text) / 1000)


def _guarded(cell: object) -> object:
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) else cell
    return None if cell != cell else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
