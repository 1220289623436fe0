"""Excel's and LibreOffice's workbooks, as the text that each cell would have in a CSV file."""

import datetime
from pathlib import Path

from daylong.errors import InputError

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def read_sheets(path: Path) -> list[list[list[str]]]:
    """Return the rows of each sheet, from its first row on."""
    from python_calamine import CalamineError, load_workbook

    try:
        with load_workbook(path) as book:
            sheets = [book.get_sheet_by_name(name) for name in book.sheet_names]
            grids = [sheet.to_python(skip_empty_area=False) for sheet in sheets]
    except (CalamineError, OSError) as error:
        problem = f"cannot be read as a workbook ({error}); check the path, or save it again"
        raise InputError(problem, path) from None
    return [[list(map(_text, row)) for row in grid] for grid in grids]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return str(cell).strip()
