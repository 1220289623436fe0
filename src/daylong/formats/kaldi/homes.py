"""What a data directory's clips.csv says of each recording's family and home."""

import re
from pathlib import Path

from daylong.algorithms.neural.context import Home
from daylong.filenames import CLIPS_CSV
from daylong.formats.tables import Row, read_table


def read_families(data: Path) -> dict[str, str]:
    """Return the family of each recording that has one."""
    return {row["recording"]: row["family"] for row in _clips(data) if row.has("family")}


def read_homes(data: Path) -> dict[str, Home]:
    """Return the child's age and who lives there, as far as each recording's row gives them."""
    return {
        row["recording"]: Home(*(_number(row, column) for column in Home._fields))
        for row in _clips(data)
    }


def _number(row: Row, column: str) -> float | None:
    """Return None for text: in a lab's own table, the column `mother` may hold her name."""
    return float(row[column]) if re.fullmatch(r"\d{1,3}(\.\d+)?", row[column]) else None


def _clips(data: Path) -> list[Row]:
    return read_table(data / CLIPS_CSV, ["recording"]) if (data / CLIPS_CSV).exists() else []
