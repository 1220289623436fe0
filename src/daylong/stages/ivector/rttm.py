"""Stage 10 of the paper's system: labelled windows become turns."""

from pathlib import Path

from daylong.formats.annotations.rttm import write_rttm
from daylong.formats.kaldi.scores import labelled_turns, read_windows
from daylong.runner import stage


@stage(10, labels=9)
def make_rttm(labels: Path, out: Path) -> None:
    """Write `rttm`, in which a recording without speech has no line."""
    data = read_windows(labels, 9, "labels")
    turns = {
        name: labelled_turns(data, windows, (data.tables["labels"][w.utterance] for w in windows))
        for name, windows in data.by_recording().items()
    }
    write_rttm(out / "rttm", turns)
