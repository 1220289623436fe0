"""Keep Python's garbage collector from slowing down the work on millions of turns."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def rare_collections() -> Iterator[None]:
    """Look for reference cycles less often within this block or decorated function.

    Turns form no cycles, but the collector would scan them again and again as more are made.
    """
    before = gc.get_threshold()
    # Of calls that overlap in several threads, only the first changes and restores the setting.
    if not 0 < before[0] < _ALLOCATIONS_BETWEEN_COLLECTIONS:
        yield
        return
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*before)
