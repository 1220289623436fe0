"""Stage 1 of a neural regime with a `dev` set, and all of `daylong adapt` but its files."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from daylong.adapt.fine_tuning import require_pytorch, tune_networks
from daylong.adapt.frames import take_frames
from daylong.adapt.judging import judge
from daylong.adapt.material import Material, read_material
from daylong.adapt.model import outputs_with
from daylong.adapt.report import describe, write_report
from daylong.adapt.trials import Trials, adapted
from daylong.algorithms.adaptation.learning import learn
from daylong.config import Roles
from daylong.diarize.route import System
from daylong.formats.models.directory import read_model
from daylong.runner import Jobs, progress, scratch, stage
from daylong.turns import Span, intersect, total_duration, union

_HOUR = 3600.0

log = logging.getLogger(__name__)


def adapt_model(data: Path, system: System, out: Path, jobs: Jobs, fine_tune: bool = False) -> None:
    """Write the system's model as the annotations in `data` improve it, and a report on how."""
    system.require_networks("adapting")
    if fine_tune:
        require_pytorch()
    config = system.config
    unaided = replace(
        config,
        model=None,
        corpora={},
        roles=Roles(),
        speech=replace(config.speech, reference=False),
        speakers=replace(config.speakers, known_count=False),
    )
    _adapt_model(data, System(system.model, unaided), out, jobs, fine_tune)


@stage(1, since="0.2.0", data=0, system=1)
def _adapt_model(data: Path, system: System, out: Path, jobs: Jobs, fine_tune: bool) -> None:
    material = read_material(data)
    learnt_from = _learnt_from(material, read_model(system.model).provenance)
    log.info("Learning from %.0f minutes of annotation", material.seconds / 60)
    frames, frame_seconds = take_frames(material, system, out, jobs)
    with progress("heads", 1) as advance:
        lessons = learn(frames, frame_seconds, system.config.speech, advance)
    del frames
    trials, tuned = Trials(material, system, lessons, scratch(out), jobs), None
    if fine_tune:
        outputs = outputs_with(system.model, lessons.taught)
        tuned = replace(trials, networks=tune_networks(material, system, outputs, out, jobs))
    verdict = judge(trials, tuned)
    winner = tuned if tuned and verdict.is_tuned else trials
    final = adapted(system, lessons, verdict.used, verdict.step)
    words = replace(final.config.words, per_syllable=verdict.words_per_syllable)
    final = replace(final, config=replace(final.config, words=words))
    write_report(out, describe(material, lessons, verdict))
    winner.write_model(out, final, verdict.used, provenance={"learnt_from": learnt_from})


def _learnt_from(material: Material, provenance: dict[str, Any]) -> dict[str, list[Span]]:
    """Return these stretches and any that the model knew before, by their audio's digest.

    `estimate` distrusts the model on them. Voice types alone, over most of a long recording, are
    another system's output, which tells nothing of people's annotations; they are left out.
    """
    earlier = provenance.get("learnt_from", {})
    stretches, is_repeated, spans = dict(earlier), False, material.spans()
    for name, key in material.contents().items():
        is_day = total_duration(spans[name]) > max(_HOUR, material.recordings[name].duration / 2)
        if material.has_individuals(name) or not is_day:
            is_repeated |= bool(intersect(spans[name], earlier.get(key, ())))
            stretches[key] = union([*stretches.get(key, ()), *spans[name]])
    if is_repeated:
        log.warning(
            "the model has learnt from some of these stretches before, so its errors on them are"
            " too low; for fair figures, adapt the original model on all annotations at once"
        )
    return dict(sorted(stretches.items()))
