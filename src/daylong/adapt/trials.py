"""Diarize each fold as `daylong diarize` would, with a model that did not learn from it."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from daylong.adapt.learning import Lessons
from daylong.adapt.material import Material
from daylong.adapt.model import write_adapted
from daylong.algorithms.adaptation.parts import Part
from daylong.algorithms.adaptation.tallies import Tally, tally, total
from daylong.diarize.route import System, find_vectors, label_vectors
from daylong.filenames import CLIPS_CSV, REF_UEM
from daylong.formats.annotations import write_uem
from daylong.formats.annotations.details import read_details
from daylong.formats.kaldi.datadir import DataDir
from daylong.formats.kaldi.side_files import read_columns, write_columns
from daylong.formats.kaldi.turns import DETAILS
from daylong.formats.models.parts import copy_part
from daylong.formats.settings import digest
from daylong.runner import Jobs, throwaway
from daylong.turns import union

log = logging.getLogger(__name__)


class Scales(NamedTuple):
    """A change to the settings of these names in [speakers]."""

    threshold: float = 0.0  # is added
    type_weight: float = 1.0  # multiplies
    sure_type: float = 1.0  # multiplies


SAME = Scales()


def adapted(system: System, lessons: Lessons, parts: Collection[Part], scales: Scales) -> System:
    """Return the system with the parts' settings, and its clustering changed."""
    config, speakers = system.config, system.config.speakers
    speech = lessons.settings if Part.SPEECH in parts else config.speech
    speakers = replace(
        speakers,
        threshold=speakers.threshold + scales.threshold,
        type_weight=speakers.type_weight * scales.type_weight,
        sure_type=speakers.sure_type * scales.sure_type,
    )
    return replace(system, config=replace(config, speech=speech, speakers=speakers))


@dataclass(frozen=True)
class Trials:
    """Each fold's turns are kept in `work`, so that an interrupted run carries on."""

    material: Material
    system: System
    lessons: Lessons
    work: Path
    jobs: Jobs

    def run(self, parts: Sequence[Part], scalings: Sequence[Scales]) -> dict[Scales, list[Tally]]:
        """Return each fold's errors with the parts adapted, for each scaling of the clustering."""
        tallies: dict[Scales, list[Tally]] = {scales: [] for scales in scalings}
        what = f"adapted {', '.join(parts)}" if parts else "the model as it is"
        for fold in range(self.material.n_folds):
            files = {key: self.work / f"turns-{digest([what, key, fold])}.csv" for key in scalings}
            if missing := {scales: file for scales, file in files.items() if not file.exists()}:
                log.info("Trying %s on fold %d of %d", what, fold + 1, self.material.n_folds)
                self._diarize(fold, parts, missing)
            annotated, clips = self.material.turns, self.material.spans(fold)
            for scales, file in files.items():
                turns = read_details(file)
                each = (tally(annotated[name], turns.get(name, []), clips[name]) for name in clips)
                tallies[scales].append(total(each))
        return tallies

    def _diarize(self, fold: int, parts: Sequence[Part], files: dict[Scales, Path]) -> None:
        work = self.work / "trial"
        data, model = work / "data", work / "model"
        with throwaway(work):
            self._write_data(fold, data)
            write_adapted(model, self.system, self.lessons, parts, fold)
            system = partial(adapted, replace(self.system, model=model), self.lessons, parts)
            vectors = find_vectors(data, system(SAME), work, self.jobs)
            for scales, file in files.items():
                rttm = label_vectors(data, vectors, system(scales), work / file.stem, self.jobs)
                copy_part(rttm.with_name(DETAILS), file)

    def _write_data(self, fold: int, data: Path) -> None:
        spans, source = self.material.spans(fold), self.material.directory
        DataDir({name: self.material.recordings[name] for name in spans}).write(data)
        write_uem(data / REF_UEM, {name: union(clips) for name, clips in spans.items()})
        if (source / CLIPS_CSV).exists():
            # Each recording is diarized alone. Linking a family's short clips asks for a higher
            # threshold than a recording can bear.
            rows = read_columns(source / CLIPS_CSV, "recording")
            unrelated = {name: row | {"family": ""} for name, row in rows.items()}
            write_columns(data / CLIPS_CSV, unrelated, "recording")
