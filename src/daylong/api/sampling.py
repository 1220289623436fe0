"""Picking clips to annotate."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from daylong.collector import rare_collections
from daylong.errors import InputError
from daylong.formats.annotations import read_coverage, write_annotations
from daylong.formats.text import MAX_SECONDS
from daylong.lab.drafts import check_replaceable, make_drafts
from daylong.lab.sampling import METHODS, Request
from daylong.lab.sources import read_labelled
from daylong.lab.window import Window, within_window
from daylong.recordings import register, resolver

if TYPE_CHECKING:
    from pandas import DataFrame

DEFAULT_CLIPS, DEFAULT_LENGTH = 10, 120

_COLUMNS = ["recording", "child", "family", "start", "end", "method", "weight", "audio", "file"]


@rare_collections()
def sample(
    turns: str | Path,
    out: str | Path | None = None,
    *,
    method: str | Sequence[str] = "random",
    clips: int | Sequence[int] | None = None,
    length: float | Sequence[float] = DEFAULT_LENGTH,
    minutes: float | Sequence[float] | None = None,
    every: float | None = None,
    between: Window | None = None,
    blank: bool = False,
    avoid: str | Path | None = None,
    seed: int = 0,
    **inputs: Any,
) -> DataFrame:
    """Return a row for each clip and, if `out` is given, write the ELAN files there.

    The options are those of `daylong sample`; `inputs` are `recordings`, `audio`, `uem`,
    `exclude`, `names`, `format` and `tiers`.
    """
    from pandas import DataFrame

    requests = _requests(
        [method] if isinstance(method, str) else method, clips, length, minutes, every
    )
    recordings = within_window(read_labelled(turns, **inputs), between)
    known = {rec.name: rec for rec in recordings}
    taken = read_coverage(Path(avoid), known, resolver(known)) if avoid else {}
    drafts = make_drafts(
        recordings, requests, for_whole_lab=minutes is not None, taken=taken, blank=blank, seed=seed
    )
    files: dict[str, Path] = {}
    if out is not None:
        given = [Path(path) for path in (turns, avoid, inputs.get("uem")) if path]
        protected = [file for path in given for file in (path, *path.rglob("*.eaf"))]
        check_replaceable(Path(out), drafts)
        Path(out).mkdir(parents=True, exist_ok=True)
        paths = write_annotations(Path(out), drafts, "eaf", protected)
        files = dict(zip(drafts, paths, strict=True))
        register(Path(turns), {path: [name] for name, path in files.items()})
    rows = [
        (name, rec.child, rec.family, *span, kind, weights.get(span), rec.audio, files.get(name))
        for name, draft in drafts.items()
        for rec, weights in [(known[name], draft.weights)]
        for span, kind in sorted(draft.sampling.items())
    ]
    return DataFrame(rows, columns=_COLUMNS).astype({"start": float, "end": float, "weight": float})


def _requests(
    methods: Sequence[str],
    clips: int | Sequence[int] | None,
    length: float | Sequence[float],
    minutes: float | Sequence[float] | None,
    every: float | None,
) -> list[Request]:
    if not methods or not set(methods) <= set(METHODS):
        raise InputError(f"--method takes {', '.join(METHODS)}")
    if len(set(methods)) < len(methods):
        raise InputError("a method is named twice; sample again with --avoid for more of its clips")
    if minutes is not None and (clips is not None or every is not None):
        raise InputError("--minutes decides the number of clips; leave out --clips and --every")
    lengths = _for_each(length, methods, "--length")
    if minutes is None:
        counts = _for_each(DEFAULT_CLIPS if clips is None else clips, methods, "--clips")
    else:
        budgets = _for_each(minutes, methods, "--minutes", least=0, is_total=True)
        counts = [round(60 * b / seconds, 6) for b, seconds in zip(budgets, lengths, strict=True)]
        if min(counts) < 1:
            raise InputError("--minutes leaves a method no whole clip; give a shorter --length")
    requests = [
        Request(method, int(count), seconds, every if method == "periodic" else None)
        for method, count, seconds in zip(methods, counts, lengths, strict=True)
    ]
    if every is not None and not any(
        r.every and r.length <= r.every <= MAX_SECONDS for r in requests
    ):
        raise InputError("--every needs --method periodic, and clips that are no longer than it")
    return requests


def _for_each(
    given: float | Sequence[float],
    methods: Sequence[str],
    option: str,
    least: float = 1,
    is_total: bool = False,
) -> list[float]:
    """Return a value for each method. A single one is repeated or, if it is a total, divided."""
    values = np.atleast_1d(given).astype(float).tolist()
    if len(values) not in (1, len(methods)):
        raise InputError(f"{option} takes one value, or one for each method")
    if not all(least <= value <= MAX_SECONDS for value in values):
        raise InputError(f"{option} takes numbers from {least} to {MAX_SECONDS}")
    if len(values) == len(methods):
        return values
    return [values[0] / (len(methods) if is_total else 1)] * len(methods)
