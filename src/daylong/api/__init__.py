"""The `daylong` commands as Python functions, with the same results. Paths may be strings.

from daylong.api import diarize, to_pyannote

turns = diarize("day.wav")
annotation = to_pyannote(turns, uri="day")
"""

import lazy_loader

# The names are listed in __init__.pyi. Each is imported on first use, to keep start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
