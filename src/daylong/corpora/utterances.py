"""Check a corpus's times against its audio, and find where one person speaks alone."""

import math
import re

from daylong.corpora.contents import OVERSHOOT, Contents
from daylong.errors import InputError
from daylong.formats.annotations.speaker_names import is_speaker_tier, tier_name
from daylong.formats.kaldi.datadir import Recording, Segment, new_segment
from daylong.formats.text import to_id
from daylong.turns import Turn, VoiceType, aclew_voice_type, crop, intersect, solo_turns, subtract

_SHORTEST_UTTERANCE = 0.2
_NUMBERED_SPEAKER = re.compile(r"(s|sp|spk|spkr|speaker)?[ _-]?(\d{1,2}|[a-z])", re.IGNORECASE)
_CODES = dict(zip(VoiceType, ("CHI", "UC0", "FA0", "MA0"), strict=True))


def settle_times(contents: Contents) -> None:
    """Cut everything to the measured audio, less what is excluded, and make the utterances."""
    if contents.turns:
        contents.data.segments = []
    else:
        pieces = (_allowed(contents, segment) for segment in contents.data.segments)
        contents.data.segments = [piece for segments in pieces for piece in segments]
    for name, turns in sorted(contents.turns.items()):
        stretches = contents.stretches.get(name, [(0.0, math.inf)])
        stretches = [(start, _end(contents, name, start, end)) for start, end in stretches]
        stretches = subtract(stretches, contents.excluded.get(name, ()))
        if turns:
            last = max(turn.end for turn in turns)
            check_inside(name, contents.data.recordings[name], 0.0, last, contents.overshoot)
        contents.stretches[name], contents.turns[name] = stretches, crop(turns, stretches)
        contents.data.segments += _single_speaker_stretches(contents, name)


def check_inside(
    name: str, recording: Recording, start: float, end: float, overshoot: float = OVERSHOOT
) -> None:
    """Refuse a stretch that lies outside its audio. An infinite `end` stands for the audio's."""
    if start >= recording.duration or recording.duration + overshoot < end < math.inf:
        raise InputError(
            f"lasts {recording.duration:.2f} s, but a segment or annotation of {name} reaches "
            f"{end if end < math.inf else start:.2f} s; correct it, or check the audio",
            str(recording.audio),
        )


def _end(contents: Contents, name: str, start: float, end: float) -> float:
    recording = contents.data.recordings[name]
    check_inside(name, recording, start, end, contents.overshoot)
    return min(end, recording.duration)


def _allowed(contents: Contents, segment: Segment) -> list[Segment]:
    name = segment.recording
    span = segment.start, _end(contents, name, segment.start, segment.end)
    holes = contents.excluded.get(name)
    if holes and intersect([span], holes):
        parts = ((a, b) for a, b in subtract([span], holes) if b - a >= _SHORTEST_UTTERANCE)
        return [new_segment(name, *part, segment.speaker) for part in parts]
    return [segment if span[1] == segment.end else segment._replace(end=span[1])]


def _single_speaker_stretches(contents: Contents, name: str) -> list[Segment]:
    segments, family = [], contents.clips.get(name, {}).get("family")
    for turn in solo_turns(contents.turns[name]):
        if turn.duration >= _SHORTEST_UTTERANCE:
            speaker = _speaker_id(turn, name, family)
            if described := contents.speakers.get(to_id(turn.speaker)):
                contents.speakers.setdefault(speaker, described)
            segments.append(new_segment(name, turn.start, turn.end, speaker))
    return segments


def _speaker_id(turn: Turn, recording: str, family: str | None) -> str:
    """Return an id that no other person has, ending in an ACLEW code if the voice type is known.

    A role such as `FA1` or `MOT` is one person within a family, and `spk1` within a recording.
    """
    name = tier_name(turn)
    if is_speaker_tier(name):
        name = f"{family or recording}_{name}"
    elif _NUMBERED_SPEAKER.fullmatch(name):
        name = f"{recording}_{name}"
    if turn.voice_type and aclew_voice_type(name) != turn.voice_type:
        name += f"_{_CODES[turn.voice_type]}"
    return to_id(name)
