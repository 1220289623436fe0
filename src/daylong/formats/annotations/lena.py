"""LENA's .its files. Only near speech is a person's; far speech, overlap and noise are not."""

import datetime as dt
import re
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

from daylong.formats.annotations.annotation import Annotation, Annotations, sole_recording
from daylong.formats.annotations.safe_xml import at, attribute, error_at, read_xml
from daylong.formats.annotations.speaker_names import KEY_CHILD, LENA_SPEAKERS
from daylong.formats.annotations.transcripts import with_parts
from daylong.formats.text import checked_span, checked_time, parse_date, parse_number
from daylong.turns import Sound, Span, Turn

_PART = re.compile(r"start((Utt|Cry|Vfx)\d*)")
_SOUNDS = {"Utt": Sound.SPEECH, "Cry": Sound.CRY, "Vfx": Sound.VEGETATIVE}
_WORD_COUNTS = ("femaleAdultWordCnt", "maleAdultWordCnt")
_CLOCK_STEP = 2.0  # seconds: clock times are whole seconds, so a shorter pause is rounding


def read(path: Path) -> Annotations:
    annotation, starts = Annotation(people=set(LENA_SPEAKERS)), []
    root, stretches = read_xml(path, "ITS"), []
    for recording in root.iterfind("ProcessingUnit/Recording"):
        with at(path, recording):
            stretches.append(_span(recording))
            if clock := recording.get("startClockTime"):
                starts.append((stretches[-1][0], _clock(clock)))
                annotation.pauses = _pauses(starts)
        for segment in recording.iter("Segment"):
            with at(path, segment):
                label = attribute(segment, "spkr")
            try:
                annotation.turns.append(_turn(segment, label))
            except ValueError as error:
                annotation.faults.setdefault(label, error_at(path, segment, error))
    # Clock times are in UTC. The time of the upload is given locally too, which shows the zone.
    upload = root.find(".//TransferTime[@LocalTime][@UTCTime]")
    if starts and upload is not None:
        with at(path, upload):
            zone = _clock(upload.attrib["LocalTime"]) - _clock(upload.attrib["UTCTime"])
        time, began = min(starts)
        annotation.start = began + zone - dt.timedelta(seconds=time)
    annotation.reference = root.get("fileName", "")
    annotation.stretches = sorted(stretches) or None
    annotation.duration = max((end for _, end in stretches), default=None)
    return sole_recording(path, annotation)


def _turn(segment: Element, label: str) -> Turn:
    turn = Turn(*_span(segment), label, LENA_SPEAKERS.get(label))
    if turn.voice_type is None:
        return turn
    if counts := [segment.attrib[name] for name in _WORD_COUNTS if name in segment.attrib]:
        return turn._replace(words=sum(map(parse_number, counts)))
    parts = [
        (*_span(element, found[1]), _SOUNDS[found[2]])
        for element in segment.iter()  # Newer files have an element for each utterance.
        for found in filter(None, map(_PART.fullmatch, element.attrib))
    ]
    if turn.voice_type is not KEY_CHILD or not (parts or "childUttCnt" in segment.attrib):
        return turn
    count = int(parse_number(segment.get("childUttCnt", "0")))
    if count > 1 + 100 * turn.duration:
        raise ValueError(f"counts {count} utterances in {turn.duration:g} s; export the file again")
    if count and all(sound is not Sound.SPEECH for _, _, sound in parts):
        # The utterances are counted but not timed, so they share the segment.
        edges = [turn.start + turn.duration * n / count for n in range(count + 1)]
        parts += [(start, end, Sound.SPEECH) for start, end in pairwise(edges)]
    return with_parts(turn, parts)


def _pauses(starts: list[tuple[float, dt.datetime]]) -> list[tuple[float, float]]:
    """Return where the clock ran on between one recording and the next, and for how long."""
    gaps = (
        (time, checked_time((clock - clock_before).total_seconds() - (time - time_before)))
        for (time_before, clock_before), (time, clock) in pairwise(sorted(starts))
    )
    return [(time, round(gap, 2)) for time, gap in gaps if gap >= _CLOCK_STEP]


def _clock(text: str) -> dt.datetime:
    try:
        parse_date(text)  # which refuses absurd years
        return dt.datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        raise ValueError(f"{text!r} is not a date and time; export the file again") from None


def _span(element: Element, name: str = "Time") -> Span:
    start, end = attribute(element, f"start{name}"), attribute(element, f"end{name}")
    return checked_span(parse_number(start.strip("PTS")), parse_number(end.strip("PTS")))
