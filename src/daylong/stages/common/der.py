"""Stage 11: score a system's turns against a test set's reference."""

from pathlib import Path

from daylong.algorithms.score_settings import ScoreSettings
from daylong.errors import InputError
from daylong.filenames import REF_RTTM, REF_UEM
from daylong.formats.annotations import read_rttm, read_uem
from daylong.formats.kaldi.scp import read_pairs
from daylong.formats.score_report import report_csv, report_json, score_report
from daylong.runner import stage, write_text
from daylong.study.layout import SCORES, SUMMARY


@stage(11, data=0, turns=10)
def score_turns(data: Path, turns: Path, out: Path, settings: ScoreSettings) -> None:
    """Write scores.csv and summary.json. `turns` is an RTTM, or a directory that holds `rttm`."""
    if not (data / REF_RTTM).exists():
        raise InputError("has no ref.rttm to score against; give the corpus annotations", data)
    # An RTTM has no line for a recording without turns, so wav.scp says which there are.
    silent = dict.fromkeys(read_pairs(data / "wav.scp"), ())
    refs = silent | read_rttm(data / REF_RTTM)
    hyps = silent | read_rttm(turns / "rttm" if turns.is_dir() else turns)
    regions = read_uem(data / REF_UEM) if (data / REF_UEM).exists() else dict.fromkeys(refs)
    report = score_report(refs, hyps, regions, settings)
    write_text(out / SCORES, report_csv(report))
    write_text(out / SUMMARY, report_json(report))
