"""`daylong score` as a function."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from daylong.algorithms.score_settings import ScoreSettings
from daylong.api.annotations import completed
from daylong.api.paths import optional_path
from daylong.collector import rare_collections
from daylong.errors import InputError
from daylong.formats.annotations import (
    Annotation,
    Annotations,
    TierMap,
    read_annotations,
    read_coverage,
)
from daylong.formats.annotations.reading import matched
from daylong.formats.text import MAX_SECONDS, some
from daylong.recordings import describe, resolver
from daylong.turns import Span, subtract

if TYPE_CHECKING:
    import pandas as pd

    from daylong.formats.score_report import Report

log = logging.getLogger(__name__)


@rare_collections()
def score(
    ref: str | Path,
    hyp: str | Path,
    *,
    uem: str | Path | None = None,
    collar: float = 0.0,
    by_name: bool = False,
    recordings: str | Path | None = None,
    audio: str | Path | None = None,
    exclude: str | Path | None = None,
    offset: float | None = None,
    tiers: TierMap | None = None,
    ref_format: str | None = None,
    hyp_format: str | None = None,
) -> pd.DataFrame:
    """Return a row of figures for each recording. The pooled ones are in the frame's `attrs`."""
    import pandas as pd

    report = compare(
        Path(ref),
        Path(hyp),
        uem=optional_path(uem),
        collar=collar,
        by_name=by_name,
        table=optional_path(recordings),
        audio=optional_path(audio),
        exclude=optional_path(exclude),
        offset=offset,
        tiers=tiers,
        ref_format=ref_format,
        hyp_format=hyp_format,
    )
    clips = pd.DataFrame(report.pop("clips"))
    # A figure that is undefined for every clip would make a column of objects.
    clips = clips.astype(dict.fromkeys(clips.columns[clips.isna().all()], float))
    clips.attrs = report
    return clips


def compare(
    ref: Path,
    hyp: Path,
    *,
    collar: float,
    by_name: bool,
    uem: Path | None,
    table: Path | None,
    audio: Path | None,
    exclude: Path | None,
    offset: float | None,
    tiers: TierMap | None,
    ref_format: str | None,
    hyp_format: str | None,
) -> Report:
    """Return all the figures, as `daylong score --json` prints them."""
    from daylong.formats.score_report import score_report  # SciPy is slow to load

    try:
        settings = ScoreSettings(collar, by_name)
    except ValueError as error:
        raise InputError(str(error)) from None
    hyps = read_annotations(hyp, hyp_format)
    for annotation in hyps.values():
        # A TextGrid may end at its last turn, before the audio does.
        if annotation.stretches is None:
            annotation.duration = None
    refs = None
    if hyp.is_file() and ref.is_file() and not any(own.named for own in hyps.values()):
        # Of two lone files, the reference names the recording of one without ids.
        refs = read_annotations(ref, ref_format, tiers, offset=offset)
        hyps = dict(matched(hyps.items(), refs, hyp))
    found = describe(hyps, hyp, table, audio, exclude)
    discarded = hyps.keys() - found.keys()
    known = {rec.name: rec for rec in found.values()}
    hyps, resolve = completed(hyps, found), resolver(known)
    if refs is None:
        refs = read_annotations(ref, ref_format, tiers, known, resolve, offset)
    else:
        refs = dict(matched(refs.items(), known, ref, resolve))
    refs = {name: annotation for name, annotation in refs.items() if name not in discarded}
    refs |= completed(refs, known)
    asked = read_coverage(uem, {*refs, *known}, resolve) if uem else None
    regions = _regions(refs, hyps, asked)
    if empty := sorted(name for name, spans in regions.items() if spans == []):
        if len(empty) == len(regions):
            raise InputError("has only untouched drafts or excluded time; annotate some", ref)
        log.warning("only drafts or excluded time, so not scored: %s", some(empty))
    return score_report(
        {name: annotation.turns for name, annotation in refs.items() if name not in empty},
        {name: annotation.turns for name, annotation in hyps.items() if name not in empty},
        {name: spans for name, spans in regions.items() if name not in empty},
        settings,
    )


def _regions(
    refs: Annotations, hyps: Annotations, asked: dict[str, list[Span]] | None
) -> dict[str, list[Span] | None]:
    """Return the time to score in each recording, or None for all of it."""
    regions: dict[str, list[Span] | None]
    regions = {name: own.stretches for name, own in refs.items()} if asked is None else {**asked}
    for name, spans in regions.items():
        ref, hyp = refs.get(name, Annotation()), hyps.get(name, Annotation())
        if unscored := [*ref.drafts, *ref.excluded, *hyp.excluded]:
            regions[name] = subtract([(0, MAX_SECONDS)] if spans is None else spans, unscored)
    return regions
