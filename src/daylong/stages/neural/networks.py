"""Stage 1 of a neural regime: train its activity and x-vector networks, and export the model."""

import logging
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from daylong.algorithms.neural.activity import TRAINED_OUTPUTS
from daylong.algorithms.simulation.bank import (
    ActivitySettings,
    NetworkSettings,
    SoundBank,
    is_held_out,
)
from daylong.algorithms.simulation.personas import add_personas
from daylong.errors import InputError
from daylong.formats.kaldi.sounds import Sources, load_music, load_sounds, load_voices
from daylong.formats.models.directory import (
    DESCRIPTION,
    Kind,
    load_arrays,
    read_model,
    save_arrays,
    write_model,
)
from daylong.formats.models.networks import ACTIVITY, XVECTOR
from daylong.formats.models.parts import copy_part, require_part
from daylong.formats.models.syllable_network import SYLLABLES
from daylong.runner import Jobs, Pass, iterate, job_threads, provenance, scratch, stage
from daylong.turns import VoiceType

if TYPE_CHECKING:
    from daylong.algorithms.training.trainer import Trainer

_STEPS_A_CHECKPOINT = 100

log = logging.getLogger(__name__)


@stage(1, since="0.2.0", sources=0)
def train_activity_network(
    sources: Sources, start: Path | None, out: Path, settings: ActivitySettings, jobs: Jobs
) -> None:
    """Write `activity.onnx`, trained on simulated scenes: from scratch, or from `start`."""
    _train(ACTIVITY, partial(_activity_trainer, sources, start, out.resolve(), settings), out, jobs)


@stage(1, sources=0)
def train_xvector_network(
    sources: Sources, out: Path, settings: NetworkSettings, jobs: Jobs
) -> None:
    """Write `xvector.onnx`, trained on excerpts that are augmented afresh at every step."""
    _train(XVECTOR, partial(_xvector_trainer, sources, out.resolve(), settings), out, jobs)


def _train(file: str, new_trainer: Callable[[], "Trainer"], out: Path, jobs: Jobs) -> None:
    if not all(map(find_spec, ("torch", "onnx", "pyworld"))):
        raise InputError("training a network needs PyTorch and WORLD; run pip install '.[train]'")
    name, task = Path(file).stem, partial(_training_job, new_trainer, out.resolve())
    (trained,) = jobs.map(task, [name], out, name, suffix=".onnx")
    copy_part(trained, out / file)


def _training_job(new_trainer: Callable[[], "Trainer"], out: Path) -> Callable[[str, Path], None]:
    import torch

    from daylong.algorithms.training.exporting import to_onnx

    def train(name: str, path: Path) -> None:
        torch.set_num_threads(job_threads())
        torch.manual_seed(0)
        trainer = new_trainer()

        def save(checkpoint: Path) -> None:
            save_arrays(checkpoint, trainer.state())

        def improve(step: Pass) -> None:
            trainer.restore(load_arrays(step.before))
            loss = trainer.advance(min(step.number * _STEPS_A_CHECKPOINT, trainer.steps))
            log.info(
                "%s network: step %d of %d, loss %.3f", name, trainer.step, trainer.steps, loss
            )
            save(step.after)

        passes = -(-trainer.steps // _STEPS_A_CHECKPOINT)
        trainer.restore(load_arrays(iterate(out, "checkpoint", passes, save, improve)))
        path.write_bytes(to_onnx(trainer.task.get_submodule("network")))

    return train


def _activity_trainer(
    sources: Sources, start: Path | None, out: Path, settings: ActivitySettings
) -> "Trainer":
    from daylong.algorithms.training.activity_network import ActivityTask
    from daylong.algorithms.training.exporting import load_weights
    from daylong.algorithms.training.trainer import Trainer

    bank = _load_bank(sources, out, settings.held_out)
    types = {voice.voice_type for voice in bank.voices if not voice.is_infant}
    if not types >= {VoiceType.OTHER_CHILD, VoiceType.WOMAN, VoiceType.MAN}:
        raise InputError(
            "the activity network needs a child, a woman and a man among the training speakers;"
            " give their sex and age in each corpus's speakers table"
        )
    task = ActivityTask(bank, settings.width)
    if start:
        try:
            load_weights(task.network, start.read_bytes())
        except RuntimeError:
            raise InputError("has another width; set activity.width to match", start) from None
    bank.music = [music for music in map(load_music, sources.music) if music]
    bank.loudspeakers = load_sounds(sources.loudspeakers)
    add_personas(bank, min(settings.personas, settings.steps))
    return Trainer(task, settings.steps, settings.rate, settings.seed)


def _xvector_trainer(sources: Sources, out: Path, settings: NetworkSettings) -> "Trainer":
    from daylong.algorithms.training.speaker_network import SpeakerTask
    from daylong.algorithms.training.trainer import Trainer

    bank = _load_bank(sources, out, settings.held_out)
    return Trainer(SpeakerTask(bank, settings.width), settings.steps)


def _load_bank(sources: Sources, out: Path, held_out: float) -> SoundBank:
    with tempfile.TemporaryFile(dir=scratch(out)) as store:
        voices = load_voices(sources, store, lambda who: not is_held_out(who, held_out))
    if len(voices) < 2:
        raise InputError("a network needs at least two training speakers; add a corpus")
    bank = SoundBank(voices, load_sounds(sources.noises), load_sounds(sources.rooms))
    if sources.rooms:
        bank.add_simulated_rooms()
    return bank


@stage(1, activity=1, xvector=1, syllables=1)
def export_networks(
    activity: Path, xvector: Path, syllables: Path | None, out: Path, defaults: Mapping[str, Any]
) -> None:
    """Gather the networks, and the settings tables to run them with, in one model directory.

    If `activity` is a whole model, all that it has learnt is kept.
    """
    trained = [activity, xvector, *([syllables] if syllables else [])]
    files = zip(trained, (ACTIVITY, XVECTOR, SYLLABLES), strict=False)
    parts = [require_part(directory, name, 1) for directory, name in files]
    if (activity / DESCRIPTION).exists():
        given = read_model(activity)
        parts = [*activity.glob("*.onnx"), *activity.glob("*.npz"), *parts]
        fixed, history, outputs = given.fixed, given.provenance, given.outputs
    else:
        history = {"stages": [provenance(directory)[-1] for directory in trained]}
        fixed, outputs = {}, TRAINED_OUTPUTS
    for name, part in {part.name: part for part in parts}.items():
        copy_part(part, out / name)
    write_model(out, Kind.NEURAL, fixed, defaults, history, outputs)
