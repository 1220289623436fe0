"""Where the marks of a plot of estimates go, as percentages of its width."""

import math
from collections.abc import Iterable
from typing import NamedTuple

_MARGIN = 7  # percent, left for the outer ticks' labels


class Axis(NamedTuple):
    ticks: list[float]

    @classmethod
    def over(cls, values: Iterable[float]) -> Axis:
        """Return an axis of at most five round steps that holds zero and the values."""
        known = [0, *(value for value in values if math.isfinite(value))]
        low, high = min(known), max(known)
        least = (high - low or 1) / 4
        unit = 10 ** math.floor(math.log10(least))
        step = next(unit * times for times in (1, 2, 2.5, 5, 10) if unit * times >= least)
        first = math.floor(low / step)
        last = max(math.ceil(high / step), first + 2)
        return cls([round(number * step, 12) for number in range(first, last + 1)])

    def at(self, value: float) -> str:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return f"{_MARGIN + (100 - 2 * _MARGIN) * share:.2f}%"
