"""`daylong measure` and `daylong estimate`."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from daylong.collector import rare_collections
from daylong.formats.annotations import TierMap, read_coverage, read_tier_map
from daylong.formats.outputs import write_outputs
from daylong.formats.tables import csv_text
from daylong.lab.annotated_clips import Clip, annotated_clips, with_silent_recordings
from daylong.lab.days import Labelled
from daylong.lab.measures import count_tables
from daylong.lab.result_tables import Table
from daylong.lab.sources import read_labelled, read_reference
from daylong.lab.window import Window, within_window
from daylong.recordings import register, resolver

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

PAGE = "estimates.html"


class Options(TypedDict, total=False):
    """The options that both commands take, under the same names."""

    out: str | Path | None
    recordings: str | Path | None
    audio: str | Path | None
    uem: str | Path | None
    exclude: str | Path | None
    names: str | Path | None
    between: Window | None
    offset: float | None  # of a `ref` that annotates a clip cut out of its recording
    format: str | None  # --from
    tiers: TierMap | str | Path | None


@rare_collections()
def measure(
    turns: str | Path, ref: str | Path | None = None, **options: Unpack[Options]
) -> dict[str, pd.DataFrame]:
    """Count speech, sounds and words; return tables such as `by_recording`, by their names.

    Options are `out`, `recordings`, `audio`, `uem`, `exclude`, `names`, `between`, `offset`,
    `format` and `tiers`. Nothing is written without `out`.
    """
    return _frames(run_measure(turns, ref, **options))


@rare_collections()
def estimate(
    turns: str | Path,
    ref: str | Path,
    predictors: str | Sequence[str] = (),
    **options: Unpack[Options],
) -> dict[str, pd.DataFrame]:
    """Correct the rates with annotated clips; return tables such as `estimates`, by their names.

    The options are those of `measure`, but `uem` gives the stretches that `ref` annotates.
    """
    return _frames(run_estimate(turns, ref, predictors, **options))


def run_measure(
    turns: str | Path, ref: str | Path | None = None, **options: Unpack[Options]
) -> dict[str, Table]:
    """Do the work of `measure`, without the cost of importing pandas."""
    tiers = {} if ref else _tiers(options)
    recordings = _read(turns, options, uem=options.get("uem"), tiers=tiers)
    tables = count_tables(recordings)
    if ref:
        from daylong.lab.agreement import agreement_tables

        tables |= agreement_tables(_clips(ref, recordings, options))
    if out := options.get("out"):
        _write(Path(out), _csv_texts(tables), recordings, [turns, ref, *options.values()])
    return tables


def run_estimate(
    turns: str | Path,
    ref: str | Path,
    predictors: str | Sequence[str] = (),
    **options: Unpack[Options],
) -> dict[str, Table]:
    """Do the work of `estimate`, without the cost of importing pandas."""
    from daylong.lab.agreement import agreement_tables
    from daylong.lab.estimates.fitting import estimate_tables
    from daylong.lab.estimates.review import review_page
    from daylong.lab.estimates.survey import lay_out
    from daylong.lab.mix_ups import mix_up_tables

    recordings = _read(turns, options)
    clips = _clips(ref, recordings, options, silent_too=True)
    survey = lay_out(recordings, clips, [predictors] if isinstance(predictors, str) else predictors)
    tables = estimate_tables(survey) | agreement_tables(clips) | mix_up_tables(clips)
    if out := options.get("out"):
        page = review_page(survey, clips, tables, options.get("between"))
        texts = {**_csv_texts(tables), PAGE: page}
        _write(Path(out), texts, recordings, [turns, ref, *options.values()])
    return tables


def _read(
    turns: str | Path, options: Options, uem: str | Path | None = None, tiers: TierMap | None = None
) -> list[Labelled]:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    recordings = read_labelled(
        turns,
        recordings=options.get("recordings"),
        audio=options.get("audio"),
        uem=uem,
        exclude=options.get("exclude"),
        names=options.get("names"),
        format=options.get("format"),
        tiers=tiers,
    )
    if not any(turn.voice_type for rec in recordings for turn in rec.turns):
        log.warning("No speaker has a voice type; name them, as in --tier speaker1=FA1")
    return within_window(recordings, options.get("between"))


def _clips(
    ref: str | Path, recordings: Sequence[Labelled], options: Options, silent_too: bool = False
) -> list[Clip]:
    human = read_reference(Path(ref), recordings, _tiers(options), options.get("offset"))
    path, known = options.get("uem"), {rec.name: rec for rec in recordings}
    uem = read_coverage(Path(path), known, resolver(known)) if path else None
    if uem and silent_too:
        human = with_silent_recordings(human, recordings, uem)
    return annotated_clips(human, recordings, uem)


def _tiers(options: Options) -> TierMap:
    tiers = options.get("tiers") or {}
    return read_tier_map(Path(tiers)) if isinstance(tiers, str | Path) else tiers


def _write(
    out: Path, texts: Mapping[str, str], recordings: Iterable[Labelled], arguments: list[object]
) -> None:
    """Write the files over no input, and list them for a later withdrawal.

    `arguments` are all of the command's, starting with the turns.
    """
    inputs = [Path(path) for path in arguments if isinstance(path, str | Path)]
    files = {out / name: text for name, text in texts.items()}
    write_outputs(files, inputs)
    names = [rec.name for rec in recordings]
    register(inputs[0], dict.fromkeys(files, names))


def _csv_texts(tables: Mapping[str, Table]) -> dict[str, str]:
    return {f"{name}.csv": csv_text(*table) for name, table in tables.items()}


def _frames(tables: Mapping[str, Table]) -> dict[str, pd.DataFrame]:
    import pandas as pd

    return {name: pd.DataFrame(rows, columns=columns) for name, (columns, rows) in tables.items()}
