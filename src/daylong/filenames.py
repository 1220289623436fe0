"""Names of files that several layers share, and how Kaldi's tables spell a path."""

import os
import re
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote_to_bytes

# What a data directory may hold beside Kaldi's own tables.
REF_RTTM = "ref.rttm"  # the reference's turns
REF_UEM = "ref.uem"  # the stretches that were annotated
SPEECH_RTTM = "speech.rttm"  # given speech regions
TYPES_RTTM = "types.rttm"  # another system's voice types
EXCLUDE_UEM = "exclude.uem"  # stretches that are never analysed
CLIPS_CSV = "clips.csv"  # each recording's family, age and sampling
SPEAKERS_CSV = "speakers.csv"  # each speaker's sex and age

FOLDER_RECORD = "daylong.json"  # marks an output folder of `daylong diarize`

AUDIO_SUFFIXES = {
    *(".wav", ".wave", ".rf64", ".w64", ".bwf", ".flac", ".mp3", ".mp2", ".ogg", ".oga", ".opus"),
    *(".sph", ".aif", ".aiff", ".aifc", ".au", ".caf", ".m4a", ".aac", ".wma", ".amr", ".3gp"),
    *(".mka", ".webm", ".mp4", ".mov", ".mkv", ".avi", ".mpg"),
}

# Names that a line cannot hold, or that would be read back as a command or as another file.
_AWKWARD_NAME = re.compile(r"^([\s|]|file:|-$)|[\s|]$|[\x00-\x1f\x85\u2028\u2029\ud800-\udfff]")


def is_network_share(path: str | Path) -> bool:
    """Say whether a path names a Windows share, whose host even a look for the file contacts."""
    return len(PureWindowsPath(path).drive) > len("C:")


def encode_path(name: str) -> str:
    """Return a file's name for a table: as it is, or as a `file:` URI if it would be misread."""
    return Path(name).absolute().as_uri() if _AWKWARD_NAME.search(name) else name


def decode_path(text: str) -> str:
    if not text.startswith("file:"):
        return text
    name = os.fsdecode(unquote_to_bytes(text.removeprefix("file:")))
    return name.removeprefix("///" if os.name == "nt" else "//")
