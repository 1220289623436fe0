"""Stage 1 of a neural regime: label utterances with their syllables, and train a counter."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from daylong.algorithms.neural.syllables import SyllableNetworkSettings
from daylong.algorithms.simulation.bank import SoundBank, Voice, is_held_out
from daylong.errors import InputError
from daylong.formats.kaldi.datadir import DataDir, Segment
from daylong.formats.kaldi.splitting import read_segments
from daylong.formats.kaldi.training_sounds import load_sounds
from daylong.formats.models.parts import copy_part
from daylong.formats.models.syllable_network import SYLLABLES
from daylong.formats.syllable_counts import LANGUAGES, count_syllables
from daylong.runner import Jobs, job_threads, stage

COUNTS, LANGUAGE, TEXT = "utt2syllables", "utt2lang", "text"

_BLOCK, _BATCH = 256, 32  # utterances
_SHORTEST, _LONGEST = 1.5, 7.0  # seconds of an utterance that is worth transcribing
# A misspelt transcript still has about the right syllables, so only the worst are dropped.
_LEAST_LANGUAGE_PROBABILITY, _LEAST_LOG_PROBABILITY = 0.3, -1.0
_SLOWEST, _FASTEST = 1.8, 8.5  # syllables a second; beyond them, the transcript is wrong
_STEPS_A_REPORT = 500

log = logging.getLogger(__name__)


@stage(1, data=0)
def label_syllables(
    data: Path, out: Path, language: str, transcriber: str, most: int, jobs: Jobs
) -> None:
    """Write the utterances whose syllables are known, with `text`, `utt2lang` and `utt2syllables`.

    A corpus's own `text` is in `language`. Without one, `most` utterances are model-labelled.
    """
    has_text = (data / TEXT).exists()
    corpus = DataDir.read(data, TEXT) if has_text else DataDir.read(data)
    if has_text:
        texts = corpus.tables[TEXT]
        languages = dict.fromkeys(texts, language)
    else:
        texts, languages = _transcribe(corpus, out, transcriber, most, jobs)
    by_language = defaultdict(list)
    for utterance in texts:
        by_language[languages[utterance]].append(utterance)
    counts: dict[str, int] = {}
    for code, own in by_language.items():
        counts |= zip(own, count_syllables([texts[name] for name in own], code), strict=True)
    kept = [
        segment
        for segment in corpus.segments
        if has_text or _SLOWEST <= counts.get(segment.utterance, 0) / segment.duration <= _FASTEST
    ]
    log.info("%d utterances in %d languages are labelled", len(kept), len(by_language))
    corpus.tables = {
        TEXT: texts,
        LANGUAGE: languages,
        COUNTS: {utterance: str(count) for utterance, count in counts.items()},
    }
    corpus.subset(kept).write(out)


def _transcribe(
    corpus: DataDir, out: Path, source: str, most: int, jobs: Jobs
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the text and the language of one utterance of each speaker, where they are sure."""
    _require_extra("torch", "transformers")
    firsts: dict[str, Segment] = {}
    for segment in corpus.segments:
        if _SHORTEST <= segment.duration <= _LONGEST:
            firsts.setdefault(segment.speaker, segment)
    chosen = list(firsts.values())[:most]
    blocks = [corpus.subset(chosen[i : i + _BLOCK]) for i in range(0, len(chosen), _BLOCK)]
    parts = jobs.map(partial(_transcriber, source), blocks, out, "transcribe", suffix=".json")
    rows = [row for part in parts for row in json.loads(part.read_bytes())]
    return {name: text for name, text, _ in rows}, {name: code for name, _, code in rows}


def _transcriber(source: str) -> Callable[[DataDir, Path], None]:
    import torch

    from daylong.formats.models.syllable_transcriber import Transcriber

    torch.set_num_threads(job_threads())
    transcribe = Transcriber(source)

    def write(block: DataDir, path: Path) -> None:
        utterances, rows = sorted(read_segments(block), key=lambda pair: len(pair[1])), []
        for first in range(0, len(utterances), _BATCH):
            segments, samples = zip(*utterances[first : first + _BATCH], strict=True)
            rows += [
                (segment.utterance, " ".join(transcript.text.split()), transcript.language)
                for segment, transcript in zip(segments, transcribe(samples), strict=True)
                if transcript.language in LANGUAGES
                and transcript.language_probability > _LEAST_LANGUAGE_PROBABILITY
                and transcript.log_probability > _LEAST_LOG_PROBABILITY
            ]
        path.write_text(json.dumps(rows), "utf-8")

    return write


@stage(1, labelled=1, noises=0, rooms=0)
def train_syllable_network(
    labelled: Sequence[Path],
    noises: Sequence[Path],
    rooms: Sequence[Path],
    out: Path,
    settings: SyllableNetworkSettings,
    jobs: Jobs,
) -> None:
    """Write `syllables.onnx`, trained on the labelled utterances in noisy rooms."""
    _require_extra("torch", "onnx")
    task = partial(_trainer, labelled, noises, rooms)
    (trained,) = jobs.map(task, [settings], out, "syllables", suffix=".onnx")
    copy_part(trained, out / SYLLABLES)


def _trainer(
    labelled: Sequence[Path], noises: Sequence[Path], rooms: Sequence[Path]
) -> Callable[[SyllableNetworkSettings, Path], None]:
    import torch

    from daylong.algorithms.training.exporting import to_onnx
    from daylong.algorithms.training.syllable_network import SyllableTask
    from daylong.algorithms.training.trainer import Trainer

    def train(settings: SyllableNetworkSettings, path: Path) -> None:
        torch.set_num_threads(job_threads())
        torch.manual_seed(0)
        examples = list(_examples(labelled, settings))
        if not examples:
            raise InputError("no labelled utterance is left to learn syllables from; add a corpus")
        voices, counts = zip(*examples, strict=True)
        bank = SoundBank(voices, load_sounds(noises), load_sounds(rooms))
        bank.add_simulated_rooms()
        task = SyllableTask(bank, counts, settings.width)
        trainer = Trainer(task, settings.steps)
        while trainer.step < settings.steps:
            loss = trainer.advance(min(trainer.step + _STEPS_A_REPORT, settings.steps))
            log.info(
                "syllable network: step %d of %d, loss %.3f", trainer.step, trainer.steps, loss
            )
        path.write_bytes(to_onnx(task.network))

    return train


def _examples(
    labelled: Sequence[Path], settings: SyllableNetworkSettings
) -> Iterator[tuple[Voice, int]]:
    """Yield each utterance that is not held out, with its count. A language is a corpus."""
    for directory in labelled:
        data = DataDir.read(directory, COUNTS, LANGUAGE)
        wanted = [
            segment
            for segment in data.segments
            if not is_held_out(segment.speaker, settings.held_out)
            and data.tables[LANGUAGE][segment.utterance] not in settings.held_out_languages
        ]
        for segment, samples in read_segments(data.subset(wanted)):
            corpus = f"{directory} {data.tables[LANGUAGE][segment.utterance]}"
            voice = Voice(segment.utterance, samples.astype("float16"), corpus=corpus)
            yield voice, int(data.tables[COUNTS][segment.utterance])


def _require_extra(*packages: str) -> None:
    if not all(map(find_spec, packages)):
        raise InputError(f"this needs {' and '.join(packages)}; run pip install '.[train]'")
