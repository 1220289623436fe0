"""Stage 1 of a neural regime: give back the bass that a recorder cut.

`daylong diarize` has `open_recordings` do this as it prepares its data. The recipe cannot:
its regimes share their data directories, and the paper's system takes the audio as it is.
"""

from pathlib import Path

from daylong.corpora.opening import open_recordings, raise_first, write_contents
from daylong.filenames import CLIPS_CSV, EXCLUDE_UEM, REF_RTTM, REF_UEM, SPEECH_RTTM, TYPES_RTTM
from daylong.formats.annotations import read_uem
from daylong.formats.annotations.details import details_path
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.scp import read_pairs
from daylong.formats.kaldi.side_files import CONTENTS
from daylong.formats.models.parts import copy_part
from daylong.runner import Jobs, stage

_SIDE_FILES = (REF_RTTM, REF_UEM, SPEECH_RTTM, TYPES_RTTM, EXCLUDE_UEM, CLIPS_CSV)


@stage(1, data=0)
def restore_bass(data: Path, out: Path, jobs: Jobs) -> None:
    """Write the data directory again, with a mended copy of each recording that lacks bass."""
    source = DataDir.read(data)
    excluded = read_uem(data / EXCLUDE_UEM) if (data / EXCLUDE_UEM).exists() else {}
    opened = open_recordings(source.recordings, out, jobs, excluded, restore_bass=True)
    raise_first(opened.faults)
    DataDir(opened.recordings, source.segments).write(out)
    for name in (*_SIDE_FILES, details_path(Path(REF_RTTM))):
        if (data / name).exists():
            copy_part(data / name, out / name)
    earlier = read_pairs(data / CONTENTS) if (data / CONTENTS).exists() else {}
    write_contents(out, source.recordings, opened.recordings, earlier)
