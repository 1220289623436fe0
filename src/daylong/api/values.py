"""The types that the functions take, return and raise."""

from daylong.diarize.inputs import Hints
from daylong.errors import InputError
from daylong.recordings.record import Outcome
from daylong.turns import Sound, Turn, VoiceType

__all__ = ["Hints", "InputError", "Outcome", "Sound", "Turn", "VoiceType"]
