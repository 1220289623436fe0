"""Progress: a bar on a terminal, and an occasional plain line in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_LINES = 10.0

log = logging.getLogger(__name__)


@contextmanager
def progress(label: str, total: float, done: float = 0) -> Iterator[Callable[[float], object]]:
    """Yield a function to call with each further amount of work done."""
    if sys.stderr is not None and sys.stderr.isatty():
        from tqdm import tqdm

        layout = "{l_bar}{bar}| {elapsed}<{remaining}"
        with tqdm(desc=label, total=total, initial=done, leave=False, bar_format=layout) as bar:
            yield bar.update
        return

    last_line = time.monotonic()

    def advance(amount: float) -> None:
        nonlocal done, last_line
        done += amount
        if amount > 0 and time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            log.info("%s: %.0f%%", label, 100 * done / total)
            last_line = time.monotonic()

    yield advance
