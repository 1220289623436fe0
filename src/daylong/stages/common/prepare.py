"""Stage 0: turn a corpus into a data directory whose audio and tables are known to agree."""

import logging
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from daylong.config import Config, Corpus
from daylong.corpora import FETCHED_IN_PARTS, WRITERS, preparer, user_corpus
from daylong.corpora.contents import Contents
from daylong.corpora.opening import open_recordings, raise_first, write_contents
from daylong.corpora.separation import check_apart
from daylong.corpora.utterances import check_inside, settle_times
from daylong.errors import InputError
from daylong.filenames import CLIPS_CSV, EXCLUDE_UEM, REF_RTTM, REF_UEM, SPEAKERS_CSV
from daylong.formats.annotations import write_rttm, write_uem
from daylong.formats.annotations.details import details_path, write_details
from daylong.formats.kaldi.side_files import write_columns
from daylong.formats.settings import from_table, suggest
from daylong.runner import Jobs, stage
from daylong.runner.stage import CHECKING
from daylong.turns import single_sounds

log = logging.getLogger(__name__)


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
    data, originals = contents.data, contents.data.recordings
    data.recordings, _, faults = open_recordings(data.recordings, out, jobs, contents.excluded)
    raise_first(faults)
    # A pipe's length was not known when the exclusions were read.
    for name in contents.excluded.keys() & data.recordings.keys():
        check_inside(name, data.recordings[name], contents.excluded[name][-1][0], math.inf)
    settle_times(contents)
    _write(contents, out)
    write_contents(out, originals, data.recordings)


def _gather(corpus: Corpus, out: Path) -> Contents:
    if corpus.prepare in WRITERS:
        return preparer(corpus.prepare).prepare(corpus, out, _options(corpus))
    if corpus.prepare:
        contents = preparer(corpus.prepare).prepare(corpus.source, _options(corpus))
    elif corpus.data:
        contents = user_corpus.read_directory(corpus.data)
        corpus = user_corpus.with_side_files(corpus, corpus.data)
    else:
        assert corpus.audio is not None
        contents = user_corpus.read_folder(corpus.audio)
    user_corpus.add_side_files(contents, corpus)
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
