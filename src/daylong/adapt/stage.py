"""Stage 1 of a neural regime with a `dev` set, and all of `daylong adapt` but its files."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from daylong.adapt.judging import judge
from daylong.adapt.learning import learn
from daylong.adapt.material import Material, read_material
from daylong.adapt.model import write_adapted
from daylong.adapt.report import describe, write_report
from daylong.adapt.trials import Trials, adapted
from daylong.config import Roles
from daylong.diarize.route import System
from daylong.formats.models.directory import read_model
from daylong.runner import Jobs, scratch, stage
from daylong.turns import Span, intersect, total_duration, union

_HOUR = 3600.0

log = logging.getLogger(__name__)


def adapt_model(data: Path, system: System, out: Path, jobs: Jobs) -> None:
    """Write the system's model as the annotations in `data` improve it, and a report on how."""
    system.require_networks("adapting")
    config = system.config
    unaided = replace(
        config,
        model=None,
        corpora={},
        roles=Roles(),
        speech=replace(config.speech, reference=False),
        speakers=replace(config.speakers, known_count=False),
    )
    _adapt_model(data, System(system.model, unaided), out, jobs)


@stage(1, since="0.2.0", data=0, system=1)
def _adapt_model(data: Path, system: System, out: Path, jobs: Jobs) -> None:
    material = read_material(data)
    learnt_from = _learnt_from(material, read_model(system.model).provenance)
    log.info("Learning from %.0f minutes of annotation", material.seconds / 60)
    lessons = learn(material, system, out, jobs)
    verdict = judge(Trials(material, system, lessons, scratch(out), jobs))
    final = adapted(system, lessons, verdict.used, verdict.scales)
    words = replace(final.config.words, per_syllable=verdict.words_per_syllable)
    final = replace(final, config=replace(final.config, words=words))
    write_report(out, describe(material, lessons, verdict))
    write_adapted(out, final, lessons, verdict.used, provenance={"learnt_from": learnt_from})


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
