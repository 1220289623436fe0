"""Adapting a model to a lab's annotations."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from daylong.diarize.inputs import Hints
from daylong.diarize.route import load_system
from daylong.runner.jobs import make_jobs

if TYPE_CHECKING:
    from pandas import DataFrame


def adapt(
    inputs: str | Path | Iterable[str | Path],
    annotations: str | Path,
    out: str | Path,
    hints: Hints | None = None,
    *,
    uem: str | Path | None = None,
    model: str | Path | None = None,
    config: str | Path | None = None,
    nj: int = 1,
    cmd: str = "local",
) -> DataFrame:
    """Write to the folder `out` a model that has learnt from the annotations.

    Returns a row for each kind of label: its held-out error before and after, in percent, and
    whether it was adapted. Of the hints, `exclude`, `recordings`, `tiers` and `channel` apply.
    """
    from pandas import DataFrame

    from daylong.adapt.lab_files import adapt_into
    from daylong.adapt.report import read_report

    paths = [inputs] if isinstance(inputs, str | Path) else inputs
    system, jobs = load_system(model, Path(config) if config else None), make_jobs(cmd, nj)
    stretches, hints = Path(uem) if uem else None, hints or Hints()
    adapt_into(Path(out), paths, Path(annotations), stretches, hints, system, jobs)
    return DataFrame(read_report(Path(out))["parts"])
