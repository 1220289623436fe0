"""Paidologos (Edwards and Beckman, 2008): children of two to five repeating single words."""

import logging
import math
import re
from dataclasses import dataclass
from pathlib import Path

from daylong.corpora import locate
from daylong.corpora.contents import Contents
from daylong.formats.annotations import read_annotations
from daylong.formats.audio.finding import find_audio, name_recordings
from daylong.formats.text import read_text, some
from daylong.turns import Turn

log = logging.getLogger(__name__)

_CHILD = re.compile(r"^@ID:[^|]*\|[^|]*\|CHI\|(?P<years>\d*)[^|]*\|(?P<sex>\w*)", re.MULTILINE)
_ADULT_YEARS = 18
_BULLET = "\x15"


@dataclass(frozen=True)
class Options:
    pass


def prepare(source: Path, options: Options) -> Contents:
    """Take each session as one child's. Sessions of the adult controls are left out."""
    # TalkBank offers a session as WAV and as MP3; sorted by suffix, WAV comes last and wins.
    paths = sorted(find_audio(source), key=lambda path: path.suffix.lower())
    audio = {path.stem: path for path in paths}
    contents, unheard, adults = Contents(overshoot=math.inf), [], 0
    for session, path in name_recordings(locate(source, "**/*.cha")).items():
        text = read_text(path)
        child = _CHILD.search(text)
        if child is None or int(child["years"] or 0) >= _ADULT_YEARS:
            adults += 1
            continue
        linked = read_annotations(path, tiers={"CHI": "KCHI"}) if _BULLET in text else {}
        media = next(iter(linked), "")
        if media not in audio:
            unheard.append(session)
            continue
        name = contents.add_recording(f"paido_{session}", audio[media])
        contents.turns[name] = [
            Turn(turn.start, turn.end, name)
            for turn in linked[media].turns
            if turn.speaker == "KCHI"
        ]
        contents.describe(name, child["sex"], child["years"] or "2-5")
    if adults:
        log.info("%s: left out %d sessions without a child", source, adults)
    if unheard:
        log.warning("%s: left out, as there are no times or no audio: %s", source, some(unheard))
    return contents
