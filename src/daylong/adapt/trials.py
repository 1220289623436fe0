"""Diarize each fold as `daylong diarize` would, with heads that did not learn from it."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from daylong.adapt.material import Material
from daylong.adapt.model import write_adapted
from daylong.algorithms.adaptation.learning import Lessons
from daylong.algorithms.adaptation.parts import Part
from daylong.algorithms.adaptation.tallies import Tally, tally, total
from daylong.algorithms.neural import activity
from daylong.diarize.route import System, find_vectors, label_vectors
from daylong.filenames import CLIPS_CSV, REF_UEM
from daylong.formats.annotations import write_uem
from daylong.formats.annotations.details import read_details
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.pieces import TYPE_CORRECTION
from daylong.formats.kaldi.side_files import read_columns, write_columns
from daylong.formats.kaldi.turns import DETAILS
from daylong.formats.models.parts import copy_part
from daylong.formats.settings import digest
from daylong.runner import Jobs, throwaway
from daylong.turns import union

log = logging.getLogger(__name__)


def adapted(system: System, lessons: Lessons, parts: Collection[Part], step: float = 0) -> System:
    """Return the system with the parts' settings, and its clustering moved by `step`."""
    config = system.config
    speech = lessons.settings if Part.SPEECH in parts else config.speech
    speakers = replace(config.speakers, threshold=config.speakers.threshold + step)
    return replace(system, config=replace(config, speech=speech, speakers=speakers))


@dataclass(frozen=True)
class Trials:
    """Each fold's turns are kept in `work`, so that an interrupted run carries on."""

    material: Material
    system: System
    lessons: Lessons
    work: Path
    jobs: Jobs
    networks: Sequence[Path] = ()  # fine-tuned, to be tried in place of the heads

    def write_model(
        self,
        out: Path,
        system: System,
        parts: Collection[Part],
        fold: int | None = None,
        provenance: Mapping[str, Any] | None = None,
    ) -> None:
        """Write the model that has learnt the parts without one fold, or from all."""
        heads = [*self.lessons.fold_heads, self.lessons.head]
        learnt = self.networks or heads
        # The x-vectors' opinion of the types is easily misled by a recorder. It gives way where
        # the annotations can teach every type.
        is_retyped = Part.TYPES in parts and self.lessons.head.rivals[activity.TYPES].all()
        without = [TYPE_CORRECTION] if is_retyped else []
        write_adapted(out, system, learnt[-1 if fold is None else fold], parts, provenance, without)

    def run(self, parts: Sequence[Part], steps: Sequence[float]) -> dict[float, list[Tally]]:
        """Return each fold's errors with the parts' heads, for each step of the clustering."""
        tallies: dict[float, list[Tally]] = {step: [] for step in steps}
        what = f"adapted {', '.join(parts)}" if parts else "the model as it is"
        what = "the fine-tuned network" if self.networks else what
        for fold in range(self.material.n_folds):
            files = {step: self.work / f"turns-{digest([what, step, fold])}.csv" for step in steps}
            if missing := {step: file for step, file in files.items() if not file.exists()}:
                log.info("Trying %s on fold %d of %d", what, fold + 1, self.material.n_folds)
                self._diarize(fold, parts, missing)
            for step, file in files.items():
                turns, annotated = read_details(file), self.material.turns
                clips = self.material.spans(fold).items()
                own = (tally(annotated[name], turns.get(name, []), spans) for name, spans in clips)
                tallies[step].append(total(own))
        return tallies

    def _diarize(self, fold: int, parts: Sequence[Part], files: dict[float, Path]) -> None:
        work = self.work / "trial"
        data, model = work / "data", work / "model"
        with throwaway(work):
            self._write_data(fold, data)
            self.write_model(model, self.system, parts, fold)
            system = replace(self.system, model=model)
            vectors = find_vectors(data, adapted(system, self.lessons, parts), work, self.jobs)
            for step, file in files.items():
                own = adapted(system, self.lessons, parts, step)
                rttm = label_vectors(data, vectors, own, work / f"step{step}", self.jobs)
                copy_part(rttm.with_name(DETAILS), file)

    def _write_data(self, fold: int, data: Path) -> None:
        spans, source = self.material.spans(fold), self.material.directory
        DataDir({name: self.material.recordings[name] for name in spans}).write(data)
        write_uem(data / REF_UEM, {name: union(own) for name, own in spans.items()})
        if (source / CLIPS_CSV).exists():
            # Each recording is diarized alone. Linking a family's short clips asks for a higher
            # threshold than a recording can bear.
            rows = read_columns(source / CLIPS_CSV, "recording")
            unrelated = {name: row | {"family": ""} for name, row in rows.items()}
            write_columns(data / CLIPS_CSV, unrelated, "recording")
