"""How long a recording is, without decoding a day of MP3 where that can be helped."""

import math
from pathlib import Path

import soundfile

from daylong.errors import InputError
from daylong.formats.audio.reader import AudioReader
from daylong.formats.text import MAX_SECONDS
from daylong.recordings.recording import WHOLE, Recording

_HEADER_ERROR = 1.05  # by which an MP3's header may overstate its length


def length_past(recording: Recording, seconds: float) -> float:
    """Return the length, as exactly as is needed to tell whether it exceeds `seconds`.

    It is infinite if it is not known.
    """
    if recording.duration or not (recording.audio and recording.has_audio):
        return recording.duration or recording.facts.duration or math.inf
    if (rough := rough_length(recording.audio)) > _HEADER_ERROR * seconds:
        return rough
    try:
        recording.duration = exact_length(recording.audio)
    except InputError:  # Diarizing will report the fault. The exclusions wait for a good file.
        return math.inf
    return recording.duration


def rough_length(audio: Path) -> float:
    """Return the length that the header gives, or 0."""
    try:
        length = soundfile.info(audio).duration
    except soundfile.LibsndfileError, UnicodeError:
        return 0.0
    return length if length <= MAX_SECONDS else 0.0


def exact_length(audio: Path) -> float:
    with AudioReader(audio, excluded=WHOLE) as reader:  # Its temporary copy is only silence.
        return reader.duration
