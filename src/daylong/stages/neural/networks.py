"""Stage 1 of a neural regime: train its two networks, and export them."""

import logging
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from daylong.algorithms.neural.activity import TRAINED_OUTPUTS
from daylong.algorithms.neural.xvectors import EmbeddingSettings
from daylong.algorithms.simulation.bank import NetworkSettings, SoundBank, Voice, is_held_out
from daylong.errors import InputError
from daylong.formats.kaldi.pieces import TYPE_CORRECTION
from daylong.formats.kaldi.sounds import Sources, load_sounds, load_voices
from daylong.formats.models.directory import Kind, load_arrays, read_model, save_arrays, write_model
from daylong.formats.models.networks import ACTIVITY, XVECTOR
from daylong.formats.models.parts import copy_part, require_part
from daylong.runner import Jobs, Pass, atomic, iterate, job_threads, provenance, scratch, stage
from daylong.turns import VoiceType

_STEPS_A_CHECKPOINT = 100

log = logging.getLogger(__name__)


@stage(1, since="0.2.0", sources=0)
def train_activity_network(
    sources: Sources, out: Path, settings: NetworkSettings, jobs: Jobs
) -> None:
    """Write `activity.onnx`, trained on scenes simulated from the sources."""
    _train("activity", sources, out, settings, jobs)


@stage(1, sources=0)
def train_xvector_network(
    sources: Sources, out: Path, settings: NetworkSettings, jobs: Jobs
) -> None:
    """Write `xvector.onnx`, trained on excerpts that are augmented afresh at every step."""
    _train("xvector", sources, out, settings, jobs)


def _train(name: str, sources: Sources, out: Path, settings: NetworkSettings, jobs: Jobs) -> None:
    if not (find_spec("torch") and find_spec("onnx")):
        raise InputError("training a network needs PyTorch; run pip install '.[train]'")
    task = partial(_trainer, sources, out.resolve(), settings)
    (trained,) = jobs.map(task, [name], out, name, suffix=".onnx")
    with atomic(out / f"{name}.onnx", "wb") as stream:
        stream.write(trained.read_bytes())


def _trainer(sources: Sources, out: Path, settings: NetworkSettings) -> Callable[[str, Path], None]:
    import torch

    from daylong.algorithms.training.activity_network import ActivityTask
    from daylong.algorithms.training.exporting import to_onnx
    from daylong.algorithms.training.speaker_network import SpeakerTask
    from daylong.algorithms.training.trainer import Trainer

    def train(name: str, path: Path) -> None:
        torch.set_num_threads(job_threads())
        torch.manual_seed(0)
        with tempfile.TemporaryFile(dir=scratch(out)) as store:
            voices = load_voices(
                sources, store, lambda who: not is_held_out(who, settings.held_out)
            )
        _require_variety(voices, needs_types=name == "activity")
        bank = SoundBank(voices, load_sounds(sources.noises), load_sounds(sources.rooms))
        task = (ActivityTask if name == "activity" else SpeakerTask)(bank, settings.width)
        trainer = Trainer(task, settings.steps)

        def save(checkpoint: Path) -> None:
            save_arrays(checkpoint, trainer.state())

        def improve(step: Pass) -> None:
            trainer.restore(load_arrays(step.before))
            loss = trainer.advance(min(step.number * _STEPS_A_CHECKPOINT, settings.steps))
            log.info(
                "%s network: step %d of %d, loss %.3f", name, trainer.step, settings.steps, loss
            )
            save(step.after)

        passes = -(-settings.steps // _STEPS_A_CHECKPOINT)
        trainer.restore(load_arrays(iterate(out, "checkpoint", passes, save, improve)))
        path.write_bytes(to_onnx(task.network))

    return train


def _require_variety(voices: list[Voice], needs_types: bool) -> None:
    if len(voices) < 2:
        raise InputError("a network needs at least two training speakers; add a corpus")
    heard = {voice.voice_type for voice in voices if not voice.is_infant}
    if needs_types and not heard >= {VoiceType.OTHER_CHILD, VoiceType.WOMAN, VoiceType.MAN}:
        raise InputError(
            "the activity network needs a child, a woman and a man among the training speakers;"
            " give their sex and age in each corpus's speakers table"
        )


@stage(1, activity=1, xvector=1, types=1)
def export_networks(
    activity: Path,
    xvector: Path,
    types: Path | None,
    out: Path,
    defaults: Mapping[str, Any],
    embedding: EmbeddingSettings,
) -> None:
    """Gather the networks, and the settings tables to run them with, in one model directory."""
    parts = [require_part(activity, ACTIVITY, 1), require_part(xvector, XVECTOR, 1)]
    parts += (types or activity).glob(TYPE_CORRECTION)
    for part in parts:
        copy_part(part, out / part.name)
    # A correction of the voice types reads the vectors, and so ties the model to their network.
    fixed = {"embedding": embedding} if (out / TYPE_CORRECTION).exists() else {}
    if (activity / "model.json").exists():
        model = read_model(activity)
        stages, outputs = model.provenance.get("stages", []), model.outputs
    else:
        outputs = TRAINED_OUTPUTS
        stages = [provenance(directory)[-1] for directory in (activity, xvector)]
    history = {"stages": stages + (provenance(types) if types else [])}
    write_model(out, Kind.NEURAL, fixed, defaults, history, outputs)
