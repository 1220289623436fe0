"""The `daylong` commands as Python functions, with the same results.

from daylong.api import diarize, to_pyannote

turns = diarize("day.wav")
annotation = to_pyannote(turns, uri="day")
"""

from daylong.api.diarizing import diarize, diarize_files, enrol, to_pyannote
from daylong.diarize.inputs import Hints
from daylong.diarize.results import Outcome
from daylong.errors import InputError
from daylong.turns import Sound, Turn, VoiceType

__all__ = [
    "Hints",
    "InputError",
    "Outcome",
    "Sound",
    "Turn",
    "VoiceType",
    "diarize",
    "diarize_files",
    "enrol",
    "to_pyannote",
]
