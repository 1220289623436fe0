"""Tables of results, as the commands write and print them."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Table(NamedTuple):
    """None and NaN are empty cells."""

    columns: Sequence[str]
    rows: Sequence[tuple[Any, ...]]

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def only(self, columns: Sequence[str]) -> Table:
        places = [self.columns.index(name) for name in columns]
        return Table(columns, [tuple(row[place] for place in places) for row in self.rows])

    def aligned(self) -> str:
        """Return the table as text for a terminal."""
        is_text = [isinstance(cell, str) for cell in self.rows[0]]
        rows = [
            ["-" if cell is None or cell != cell else str(cell) for cell in row]
            for row in (self.columns, *self.rows)
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        layout = "  ".join(f"{{:{'><'[text]}{w}}}" for text, w in zip(is_text, widths, strict=True))
        return "\n".join(layout.format(*row) for row in rows)


def rounded(number: float, digits: int = 3) -> float:
    """Round, by default to milliseconds, and show a count without a decimal point."""
    number = round(float(number), digits)
    return int(number) if number.is_integer() else number


def brief(number: float) -> float:
    """Round for reading: to three significant digits, or to a whole number from 100."""
    return rounded(number, 0) if abs(number) >= 100 else rounded(float(f"{number:.3g}"), 10)
