"""Excel's and LibreOffice's workbooks, as the text that each cell would have in a CSV file."""

import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from daylong.errors import InputError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def read_sheets(path: Path) -> list[list[list[str]]]:
    """Return the rows of each sheet, from its first row on."""
    from python_calamine import CalamineError, load_workbook

    try:
        with load_workbook(path) as book:
            shows_merges = path.suffix.lower() != ".ods"  # The library cannot read those of ODS.
            return [
                _rows(book.get_sheet_by_name(name, load_merged_cells=shows_merges), shows_merges)
                for name in book.sheet_names
            ]
    except (CalamineError, OSError) as error:
        problem = f"cannot be read as a workbook ({error}); check the path, or save it again"
        raise InputError(problem, path) from None


def _rows(sheet: CalamineSheet, shows_merges: bool) -> list[list[str]]:
    """A cell that is merged downwards, as a family's over its children, counts in each row."""
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    merged = sheet.merged_cell_ranges if shows_merges else None
    for (top, column), (bottom, _) in merged or ():
        for row in rows[top + 1 : bottom + 1]:
            if any(row) and column < len(row):
                row[column] = rows[top][column]
    return rows


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return str(cell).strip()
