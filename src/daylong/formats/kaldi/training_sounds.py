"""Load corpora as the voices and noises that augmentation and network training draw on."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from daylong.algorithms.simulation.bank import Voice
from daylong.filenames import SPEAKERS_CSV
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.splitting import read_segments
from daylong.formats.tables import Row, read_table
from daylong.turns import VoiceType, aclew_voice_type

_OLDEST_CHILD, _YOUNGEST_ADULT = 13, 18  # Voices in between could be either.
_LONGEST_SOUND = 10.0


class Sources(NamedTuple):
    """The data directories of each kind of sound."""

    speech: Sequence[Path]
    cries: Sequence[Path] = ()
    noises: Sequence[Path] = ()
    rooms: Sequence[Path] = ()
    music: Sequence[Path] = ()
    loudspeakers: Sequence[Path] = ()


def load_voices(sources: Sources, store: IO[bytes], wanted: Callable[[str], bool]) -> list[Voice]:
    """Decode the wanted speakers into the empty file `store`, and map it back into memory."""
    entries = []
    for corpus in (*sources.speech, *sources.cries):
        data, described = DataDir.read(corpus), _speakers(corpus)
        by_speaker = defaultdict(list)
        for own in data.by_recording().values():
            for segment in filter(lambda segment: wanted(segment.speaker), own):
                by_speaker[segment.speaker].append(segment)
        for speaker, segments in sorted(by_speaker.items()):
            first = store.tell() // 2
            for _, samples in read_segments(data.subset(segments)):
                store.write((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
            voice_type, age = described.get(speaker, (aclew_voice_type(speaker), None))
            is_infant = corpus in sources.cries
            if is_infant or voice_type is VoiceType.KEY_CHILD:
                voice_type = VoiceType.OTHER_CHILD
            voice = Voice(speaker, np.empty(0), voice_type, is_infant, str(corpus), age)
            entries.append((voice, slice(first, store.tell() // 2)))
    store.flush()
    if not store.tell():
        return []
    everything = np.asarray(np.memmap(store, np.int16, "r"))  # type: ignore[call-overload]
    voices = (voice._replace(samples=everything[place]) for voice, place in entries)
    return [voice for voice in voices if len(voice.samples)]


def load_sounds(corpora: Sequence[Path], most: int = 1500) -> list[np.ndarray]:
    """Return the starts of the corpora's utterances: of an even sample, if more than `most`."""
    sounds = []
    for corpus in corpora:
        data = DataDir.read(corpus)
        stride = 1 + len(data.segments) * len(corpora) // most
        starts = (s._replace(end=min(s.end, s.start + _LONGEST_SOUND)) for s in data.segments)
        sounds += [sound for _, sound in read_segments(data.subset(list(starts)[::stride]))]
    return [sound for sound in sounds if sound.any()]


def load_music(corpus: Path, most: int = 600) -> list[np.ndarray]:
    """Return the corpus's music in parts of ten seconds: an even sample, if more than `most`."""
    data = DataDir.read(corpus)
    parts = [
        segment._replace(start=start, end=min(start + _LONGEST_SOUND, segment.end))
        for segment in data.segments
        for start in np.arange(segment.start, segment.end - 1, _LONGEST_SOUND).tolist()
    ]
    chosen = DataDir(data.recordings, parts[:: 1 + (len(parts) - 1) // most or 1])
    return [sound for _, sound in read_segments(chosen) if sound.any()]


def _speakers(corpus: Path) -> dict[str, tuple[VoiceType | None, int | None]]:
    table = corpus / SPEAKERS_CSV
    rows = read_table(table, ["speaker"]) if table.exists() else []
    return {row["speaker"]: _type_and_age(row) for row in rows}


def _type_and_age(row: Row) -> tuple[VoiceType | None, int | None]:
    """Ages are years, ranges, months (`18 m`) or Common Voice's words. No age means an adult."""
    if age := re.search(r"(\d+)(?:[.,]\d+)?\s*(m)?", row["age"].lower().replace("teens", "15")):
        years = int(age[1]) // (12 if age[2] else 1)
        if years < _YOUNGEST_ADULT:
            return (VoiceType.OTHER_CHILD if years <= _OLDEST_CHILD else None), years
    adults = {"f": VoiceType.WOMAN, "m": VoiceType.MAN}
    return adults.get(row["sex"][:1].lower(), aclew_voice_type(row["speaker"])), None
