"""Stage 1 of a neural regime: train its networks and its voice types, and export the model."""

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
from daylong.algorithms.simulation.type_probe import learn_correction
from daylong.config import Roles
from daylong.errors import InputError
from daylong.formats.kaldi.pieces import TYPE_CORRECTION
from daylong.formats.kaldi.training_sounds import Sources, load_music, load_sounds, load_voices
from daylong.formats.models.directory import (
    DESCRIPTION,
    Kind,
    load_arrays,
    read_model,
    save_arrays,
    write_model,
)
from daylong.formats.models.networks import ACTIVITY, XVECTOR, open_network
from daylong.formats.models.parts import copy_part, require_part
from daylong.runner import Jobs, Pass, iterate, job_threads, provenance, scratch, stage
from daylong.turns import VoiceType

if TYPE_CHECKING:
    from daylong.algorithms.training.trainer import Trainer

_STEPS_A_CHECKPOINT = 100
_EXCERPTS_A_STEP, _EXCERPTS = 2, (70, 14_000)  # for the voice types; the fewest and the most

log = logging.getLogger(__name__)


def voice_sources(roles: Roles, data: Path) -> Sources:
    """Return the data directories, under `data`, of the voices and of what disturbs them."""
    names = (roles.train, roles.cries, roles.noises, roles.rooms)
    return Sources(*([data / name for name in group] for group in names))


def activity_sources(roles: Roles, data: Path) -> Sources:
    """Return those, and the sources of electronic sound."""
    return voice_sources(roles, data)._replace(
        music=[data / name for name in roles.music],
        loudspeakers=[data / name for name in roles.loudspeakers],
    )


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


@stage(1, since="0.2.0", sources=0, xvector=1)
def train_voice_types(
    sources: Sources, xvector: Path, out: Path, settings: ActivitySettings, jobs: Jobs
) -> None:
    """Write `voice_types.npz`: what the x-vectors add to the activity network's voice types."""
    network = require_part(xvector, XVECTOR, 1)
    _run(TYPE_CORRECTION, partial(_types_job, sources, network, out.resolve(), settings), out, jobs)


def _train(file: str, new_trainer: Callable[[], Trainer], out: Path, jobs: Jobs) -> None:
    _run(file, partial(_training_job, new_trainer, out.resolve()), out, jobs)


def _run(file: str, task: Callable[[], Callable[[str, Path], None]], out: Path, jobs: Jobs) -> None:
    """Make one file in one job, which a cluster can then run."""
    if not all(map(find_spec, ("torch", "onnx", "pyworld"))):
        raise InputError("training a network needs PyTorch and WORLD; run pip install '.[train]'")
    name = Path(file).stem
    (made,) = jobs.map(task, [name], out, name, suffix=Path(file).suffix)
    copy_part(made, out / file)


def _types_job(
    sources: Sources, network: Path, out: Path, settings: ActivitySettings
) -> Callable[[str, Path], None]:
    def learn(_name: str, path: Path) -> None:
        bank = _cast_bank(sources, out, settings)
        count = min(max(_EXCERPTS_A_STEP * settings.steps, _EXCERPTS[0]), _EXCERPTS[1])
        save_arrays(path, {"correction": learn_correction(open_network(network), bank, count)})

    return learn


def _training_job(new_trainer: Callable[[], Trainer], out: Path) -> Callable[[str, Path], None]:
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
) -> Trainer:
    from daylong.algorithms.training.activity_network import ActivityTask
    from daylong.algorithms.training.exporting import load_weights
    from daylong.algorithms.training.trainer import Trainer

    task = ActivityTask(activity_bank(sources, out, settings), settings.width)
    if start:
        try:
            load_weights(task.network, start.read_bytes())
        except RuntimeError:
            raise InputError("has another width; set activity.width to match", start) from None
    return Trainer(task, settings.steps, settings.rate, settings.seed)


def _xvector_trainer(sources: Sources, out: Path, settings: NetworkSettings) -> Trainer:
    from daylong.algorithms.training.speaker_network import SpeakerTask
    from daylong.algorithms.training.trainer import Trainer

    bank = _load_bank(sources, out, settings.held_out)
    return Trainer(SpeakerTask(bank, settings.width), settings.steps)


def activity_bank(sources: Sources, out: Path, settings: ActivitySettings) -> SoundBank:
    """Return all that scenes are simulated from. A temporary file is made under `out`."""
    bank = _cast_bank(sources, out, settings)
    bank.music = [music for music in map(load_music, sources.music) if music]
    bank.loudspeakers = load_sounds(sources.loudspeakers)
    return bank


def _cast_bank(sources: Sources, out: Path, settings: ActivitySettings) -> SoundBank:
    """Return a bank that can cast every voice type."""
    bank = _load_bank(sources, out, settings.held_out)
    types = {voice.voice_type for voice in bank.voices if not voice.is_infant}
    if not types >= {VoiceType.OTHER_CHILD, VoiceType.WOMAN, VoiceType.MAN}:
        raise InputError(
            "the activity network needs a child, a woman and a man among the training speakers;"
            " give their sex and age in each corpus's speakers table"
        )
    add_personas(bank, min(settings.personas, settings.steps))
    return bank


def _load_bank(sources: Sources, out: Path, held_out: float) -> SoundBank:
    with tempfile.TemporaryFile(dir=scratch(out)) as store:
        voices = load_voices(sources, store, lambda who: not is_held_out(who, held_out))
    if len(voices) < 2:
        raise InputError("a network needs at least two training speakers; add a corpus")
    bank = SoundBank(voices, load_sounds(sources.noises), load_sounds(sources.rooms))
    if sources.rooms:
        bank.add_simulated_rooms()
    return bank


@stage(1, activity=1, xvector=1, extras=1)
def export_networks(
    activity: Path,
    xvector: Path,
    extras: Mapping[str, Path],
    out: Path,
    defaults: Mapping[str, Any],
) -> None:
    """Gather the networks, and the settings tables to run them with, in one model directory.

    `extras` gives the directory of each further file. If `activity` is a whole model, all that it
    has learnt is kept.
    """
    trained = {ACTIVITY: activity, XVECTOR: xvector, **extras}
    parts = [require_part(directory, name, 1) for name, directory in trained.items()]
    if (activity / DESCRIPTION).exists():
        given = read_model(activity)
        parts = [*activity.glob("*.onnx"), *activity.glob("*.npz"), *parts]
        fixed, history, outputs = given.fixed, given.provenance, given.outputs
    else:
        history = {"stages": [provenance(directory)[-1] for directory in trained.values()]}
        fixed, outputs = {}, TRAINED_OUTPUTS
    for name, part in {part.name: part for part in parts}.items():
        copy_part(part, out / name)
    write_model(out, Kind.NEURAL, fixed, defaults, history, outputs)
