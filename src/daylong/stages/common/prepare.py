"""Stage 0: turn a corpus into a data directory whose audio and tables are known to agree."""

import json
import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from daylong.algorithms.signal import RATE
from daylong.algorithms.signal.quality import sound_signs
from daylong.config import Config, Corpus
from daylong.corpora import FETCHED_IN_PARTS, WRITERS, own, preparer
from daylong.corpora.contents import Contents
from daylong.corpora.sides import check_apart
from daylong.corpora.utterances import check_inside, settle_times
from daylong.errors import InputError
from daylong.filenames import CLIPS_CSV, EXCLUDE_UEM, REF_RTTM, REF_UEM, SPEAKERS_CSV
from daylong.formats.annotations import write_rttm, write_uem
from daylong.formats.annotations.details import details_path, write_details
from daylong.formats.audio.reader import AudioReader, Pipe
from daylong.formats.kaldi.datadir import Recording
from daylong.formats.kaldi.side_files import write_columns
from daylong.formats.settings import from_table, suggest
from daylong.runner import Jobs, final_path, group_blocks, stage
from daylong.runner.stage import CHECKING
from daylong.turns import Span, parts_inside, single_sounds, subtract

log = logging.getLogger(__name__)

# Decoding a longer source afresh for each of its blocks would take quadratic time.
_LONGEST_UNCOPIED = 900.0
_BLOCK_BYTES, _LEAST_BYTES, _PIPE_BYTES = 200e6, 0.2e6, 4e6
_EXCERPTS, _EXCERPT_SECONDS = 128, 0.5

_Item = tuple[str, Recording, list[Span]]  # an id, its recording and what is excluded


class Measured(NamedTuple):
    recordings: dict[str, Recording]  # those that can be opened, with their durations
    signs: dict[str, dict[str, float]]  # of their quality, if asked for
    faults: dict[str, InputError]  # for the others


def prepare_corpus(config: Config, name: str, out: Path, jobs: Jobs) -> None:
    """Prepare a regime's corpus. A test set is checked against the others beside `out`."""
    if name not in config.corpora:
        raise InputError(f"there is no [corpora.{name}]; {suggest(name, config.corpora)}")
    prepare_data(config.corpora[name], out, jobs)
    if name in config.roles.test and not CHECKING.get():
        others = (
            out.parent / other for other in config.roles.used if other not in config.roles.test
        )
        check_apart(out, (other for other in others if (other / "wav.scp").exists()))


def prepare_data(corpus: Corpus, out: Path, jobs: Jobs) -> None:
    """Prepare a corpus. An open one that has no `source` is first fetched, beside `out`."""
    if corpus.prepare and corpus.prepare != "demo" and corpus.source is None:
        from daylong.corpora.download import download_corpus

        # A part that arrives later would outdate the others if they shared a folder.
        name = out.name if corpus.prepare in FETCHED_IN_PARTS else corpus.prepare
        folder = out.parent / "downloads" / name
        corpus = replace(corpus, source=folder)
        if not CHECKING.get():
            download_corpus(str(corpus.prepare), _options(corpus), folder)
    _prepare(corpus, out, jobs)


@stage(0)
def _prepare(corpus: Corpus, out: Path, jobs: Jobs) -> None:
    contents = _gather(corpus, out)
    if not contents.data.recordings:
        origin = corpus.data or corpus.audio or corpus.source
        raise InputError("no recording is left; check the corpus and its options", origin)
    data = contents.data
    data.recordings, _, faults = measure_recordings(data.recordings, out, jobs, contents.excluded)
    if faults:
        more = f" ({len(faults) - 1} more recordings are faulty)" if len(faults) > 1 else ""
        raise InputError(f"{next(iter(faults.values()))}{more}")
    for name in contents.excluded.keys() & data.recordings.keys():  # A pipe's length is new.
        check_inside(name, data.recordings[name], contents.excluded[name][-1][0], math.inf)
    settle_times(contents)
    _write(contents, out)


def measure_recordings(
    recordings: Mapping[str, Recording],
    out: Path,
    jobs: Jobs,
    excluded: Mapping[str, list[Span]] | None = None,
    with_signs: bool = False,
) -> Measured:
    """Open each recording.

    A long recording that has no random access is replaced by a copy in the stage's directory,
    which is silent wherever it is `excluded`.
    """
    holes = excluded or {}
    located = ((n, _absolute(recordings[n]), holes.get(n, [])) for n in sorted(recordings))
    blocks, weights = group_blocks(located, lambda item: _cost(item[1]), _BLOCK_BYTES)
    task = partial(_measurer, with_signs)
    paths = jobs.map(task, blocks, out, "audio", weights=weights, suffix=".json", keep=True)
    measured, signs, faults = {}, {}, {}
    for block, path in zip(blocks, paths, strict=True):
        for (name, recording, _), found in zip(block, json.loads(path.read_bytes()), strict=True):
            if isinstance(found, dict):
                signs[name] = found.pop("signs", {})
                measured[name] = recording._replace(**found)
            else:
                faults[name] = InputError(found)
                path.unlink(missing_ok=True)  # The remedy, such as ffmpeg, may change no input.
    return Measured(measured, signs, faults)


def _measurer(with_signs: bool) -> Callable[[list[_Item], Path], None]:
    def write(block: list[_Item], path: Path) -> None:
        found = [
            _measure(recording, excluded, path.with_suffix(f".{index}.wav"), with_signs)
            for index, (_, recording, excluded) in enumerate(block)
        ]
        path.write_text(json.dumps(found))

    return write


def _measure(
    recording: Recording, excluded: list[Span], copy: Path, with_signs: bool
) -> dict[str, Any] | str:
    """Return the recording's new fields, or what is wrong with it."""
    found: dict[str, Any] | str
    try:
        with AudioReader(recording.audio, RATE, recording.channel, copy, excluded) as audio:
            found = {"duration": audio.duration}
            if with_signs:
                found["signs"] = sound_signs(_excerpts(audio, excluded), RATE)
        if audio.duration > _LONGEST_UNCOPIED and copy.exists():
            return found | {"audio": str(final_path(copy)), "channel": None}
    except InputError as error:
        found = str(error)
    copy.unlink(missing_ok=True)
    return found


def _excerpts(audio: AudioReader, excluded: list[Span]) -> list[np.ndarray]:
    step = max(1.0, audio.duration / _EXCERPTS)
    spans = [(start, start + _EXCERPT_SECONDS) for start in np.arange(0, audio.duration, step)]
    allowed = subtract([(0, audio.duration)], excluded)
    return [audio.read(*span) for span in spans if [*parts_inside(span, allowed)] == [span]]


def _absolute(recording: Recording) -> Recording:
    if isinstance(recording.audio, Pipe):
        return recording
    return recording._replace(audio=str(Path(recording.audio).absolute()))


def _cost(recording: Recording) -> float:
    if isinstance(recording.audio, Pipe):
        return _PIPE_BYTES
    try:
        return max(_LEAST_BYTES, Path(recording.audio).stat().st_size)
    except (OSError, ValueError):
        return _LEAST_BYTES


def _gather(corpus: Corpus, out: Path) -> Contents:
    if corpus.prepare in WRITERS:
        return preparer(corpus.prepare).prepare(corpus, out, _options(corpus))
    if corpus.prepare:
        contents = preparer(corpus.prepare).prepare(corpus.source, _options(corpus))
    elif corpus.data:
        contents = own.read_directory(corpus.data)
        corpus = own.with_side_files(corpus, corpus.data)
    else:
        assert corpus.audio is not None
        contents = own.read_folder(corpus.audio)
    own.add_side_files(contents, corpus)
    if corpus.channel is not None:
        for name, recording in contents.data.recordings.items():
            contents.data.recordings[name] = recording._replace(channel=corpus.channel)
    return contents


def _options(corpus: Corpus) -> Any:
    try:
        return from_table(preparer(str(corpus.prepare)).Options, corpus.options)
    except ValueError as error:
        raise InputError(f"the options of {corpus.prepare}: {error}") from None


def _write(contents: Contents, out: Path) -> None:
    data = contents.data
    # Transcripts no longer fit utterances that were cut anew, and might quote what is excluded.
    if any(segment.utterance not in data.tables.get("text", ()) for segment in data.segments):
        data.tables.pop("text", None)
    sounds = {name: single_sounds(turns) for name, turns in contents.turns.items()}
    if any(turn.sound or turn.words for turns in sounds.values() for turn in turns):
        write_details(details_path(out / REF_RTTM), sounds)
    if contents.turns:
        write_rttm(out / REF_RTTM, contents.turns)
        write_uem(out / REF_UEM, {name: contents.stretches[name] for name in contents.turns})
    if contents.excluded:
        write_uem(out / EXCLUDE_UEM, contents.excluded)
    speakers = {segment.speaker for segment in data.segments}
    if contents.clips:
        write_columns(out / CLIPS_CSV, contents.clips, "recording")
    if described := {name: contents.speakers[name] for name in speakers & contents.speakers.keys()}:
        write_columns(out / SPEAKERS_CSV, described, "speaker")
    data.write(out)
    hours = sum(recording.duration for recording in data.recordings.values()) / 3600
    sizes = len(data.recordings), hours, len(data.segments), len(speakers)
    log.info("%s: %d recordings, %.2f hours, %d utterances, %d speakers", out, *sizes)
