"""The output folder: each recording's files, a summary, and a record of what made them."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from daylong.diarize.batch import Diarized
from daylong.diarize.label_memory import MEMORY_FOLDER, LabelMemory
from daylong.diarize.summary import Summary
from daylong.errors import InputError
from daylong.filenames import AUDIO_SUFFIXES, EXCLUDE_UEM
from daylong.formats.annotations import Annotation, annotation_texts, read_uem
from daylong.formats.annotations.annotation import without_excluded
from daylong.formats.annotations.companions import exclusions_path
from daylong.formats.annotations.details import (
    DETAILS,
    details_path,
    details_text,
    read_details,
    split_electronic,
    with_details,
)
from daylong.formats.annotations.registry import WRITABLE
from daylong.formats.annotations.rttm import read_rttm, rttm_text, uem_text
from daylong.formats.annotations.writing import file_name
from daylong.formats.outputs import check_outputs, is_ours, write_outputs
from daylong.formats.text import some
from daylong.recordings.derived import register_edited, withdraw_from_derived
from daylong.recordings.record import Outcome, learnt_from, read_with_list
from daylong.runner.files import PARTIAL_PATTERN, remove
from daylong.turns import intersect, subtract, total_duration, union

WORK = ".daylong-work"

log = logging.getLogger(__name__)


class Results:
    """An output folder, with the outcomes of earlier runs into it."""

    def __init__(
        self, folder: Path, formats: Iterable[str] = (), inputs: Iterable[Path] = ()
    ) -> None:
        self.folder, self._inputs = folder, list(inputs)
        self._formats = set(formats) - {"rttm"}
        self.record, self.memory = read_with_list(folder), LabelMemory(folder)
        self.catalogue, self.outcomes = self.record.catalogue, self.record.outcomes
        self._summary = Summary(folder, self._inputs)
        self._forget_mistyped_folders()

    def _forget_mistyped_folders(self) -> None:
        """An earlier run took a path that did not exist for a recording, and noted its failure."""
        for name, outcome in list(self.outcomes.items()):
            was_read = self.catalogue.recordings[name].content
            is_audio = Path(outcome.audio).suffix.lower() in AUDIO_SUFFIXES
            if outcome.status == "failed" and not (was_read or is_audio):
                del self.outcomes[name], self.catalogue.recordings[name]

    def rttm(self, name: str) -> Path:
        return self.folder / file_name(name, "rttm")

    def has_turns(self, name: str) -> bool:
        outcome = self.outcomes.get(name)
        return bool(outcome and outcome.turns is not None) and self.rttm(name).exists()

    def read(self, name: str) -> Annotation:
        """Return a recording's turns as its RTTM now has them, with their details."""
        turns = [turn for turns in read_rttm(self.rttm(name)).values() for turn in turns]
        table = details_path(self.rttm(name))
        try:
            details = read_details(table).get(name, []) if table.exists() else []
        except InputError as error:
            log.warning("%s", error)
            details = []
        people, electronic = split_electronic(details)
        annotation = Annotation(with_details(turns, people), electronic=electronic)
        annotation.duration = self.outcomes[name].duration_s
        return without_excluded(annotation, self.record.excluded(name))

    def check(self, name: str) -> None:
        """Raise if a recording's files may not be replaced."""
        check_outputs([self.rttm(name), *self._exports(name, self._formats)], self._inputs)

    def write(self, name: str, found: Diarized, outcome: Outcome) -> None:
        """Write a recording's files: all, or none if one would replace an input or an edit."""
        recording = self.catalogue.recordings[name]
        annotation = replace(found.annotation, excluded=recording.excluded)
        earlier = self._exports(name, WRITABLE).items()
        kept = (kind for path, kind in earlier if path.exists() and is_ours(path))
        texts = self._texts(name, annotation, {*self._formats, *kept})
        write_outputs(texts, self._inputs)
        self._remove(name, kept=texts)
        network = self.record.systems[outcome.system]["speaker_network"]
        self.memory.keep(name, found.samples if outcome.family else [], network)
        recording.duration = round(annotation.duration or 0, 3)
        self.outcomes[name] = replace(outcome, status="ok", signs=found.signs)
        _count(self.outcomes[name], annotation)

    def fail(self, name: str, error: InputError) -> None:
        """Note a fault. Earlier turns stand, as when the audio is on a disk that is unplugged."""
        outcome = self.outcomes[name]
        outcome.status, outcome.error = "ok" if self.has_turns(name) else "failed", str(error)

    def add_missing_formats(self, name: str) -> None:
        """Export a finished recording's turns, and leave every file that is there alone."""
        exports = self._exports(name, self._formats)
        if missing := [kind for path, kind in exports.items() if not path.exists()]:
            write_outputs(self._export_texts(name, self.read(name), missing), self._inputs)

    def catch_up(self) -> list[Path]:
        """Bring all that was written in line with the catalogue; return what people must mend.

        The exclusions are saved first, so that after a kill the next run finishes the job.
        """
        # A killed run leaves half-written files, which a later withdrawal would not reach.
        for subfolder in (".", DETAILS, MEMORY_FOLDER, *WRITABLE):
            for leftover in list((self.folder / subfolder).glob(PARTIAL_PATTERN)):
                remove(leftover)
        recordings = self.catalogue.recordings
        for name in self.catalogue.changed & self.outcomes.keys():
            self.outcomes[name].key = ""
            self.memory.forget(name)
        withdrawn = {
            name
            for name, outcome in self.outcomes.items()
            if subtract(recordings[name].withdrawn, outcome.excluded)
            and not (outcome.status == "discarded" and recordings[name].facts.discarded)
        }
        moved = {n for n, own in self.outcomes.items() if own.audio != str(recordings[n].audio)}
        if withdrawn:
            self.save()
            remove(self.folder / WORK)
            log.info("Removing what was withdrawn from %s", some(sorted(withdrawn)))
            self._warn_of_adapted_models(sorted(withdrawn))
        for name in sorted(withdrawn | moved):
            self._rewrite(name, is_withdrawal=name in withdrawn)
        edited = withdraw_from_derived(self.record)
        for path in edited:
            log.warning("%s: was edited, so remove the withdrawn stretches from it yourself", path)
        return edited

    def save(self) -> None:
        self.record.write()
        self._save_exclusions()
        self._summary.write(self.outcomes)

    def _warn_of_adapted_models(self, names: list[str]) -> None:
        """A withdrawal cannot reach into a model, so say if one has learnt from the stretches."""
        models = list(filter(None, map(learnt_from, self.record.systems.values())))
        learnt = [
            recording.name
            for recording in map(self.catalogue.recordings.__getitem__, names)
            if any(intersect(m.get(recording.content, ()), recording.withdrawn) for m in models)
        ]
        if learnt:
            message = "The adapted model learnt from what is withdrawn of %s; adapt again"
            log.warning(message, some(learnt))

    def _rewrite(self, name: str, is_withdrawal: bool) -> None:
        """Write a recording's files again from its turns, for new exclusions or a new path."""
        recording, outcome = self.catalogue.recordings[name], self.outcomes[name]
        annotation = None if recording.facts.discarded else self._still_readable(name)
        present = [kind for path, kind in self._exports(name, WRITABLE).items() if path.exists()]
        texts = self._texts(name, annotation, present) if annotation else {}
        write_outputs({path: text for path, text in texts.items() if is_ours(path)})
        if is_withdrawal:
            self.memory.withdraw(name, recording.withdrawn)
            self._remove(name, kept=texts, even_inputs=True)
            for path in filterfalse(is_ours, self._files(name)):
                register_edited(self.folder, path, {name: list(outcome.excluded)})
        # Last, as the outcome is what tells the next run that this is done.
        outcome.audio, outcome.excluded = str(recording.audio), tuple(self.record.excluded(name))
        if annotation:
            _count(outcome, annotation)
        elif recording.facts.discarded:
            self.outcomes[name] = Outcome(outcome.audio, status="discarded")

    def _still_readable(self, name: str) -> Annotation | None:
        """Return the turns, unless there are none or an edit has broken them."""
        try:
            return self.read(name) if self.has_turns(name) else None
        except InputError as error:
            log.warning("%s", error)
            return None

    def _exports(self, name: str, formats: Iterable[str]) -> dict[Path, str]:
        kinds = sorted(set(formats) - {"rttm"})
        return {self.folder / kind / file_name(name, kind): kind for kind in kinds}

    def _files(self, name: str) -> list[Path]:
        """Return every file that the recording may have, in the subfolders that there are."""
        kinds = [kind for kind in WRITABLE if (self.folder / kind).exists()]
        exports = self._exports(name, kinds)
        lists = [exclusions_path(path) for path in exports if path.suffix == ".rttm"]
        return [self.rttm(name), details_path(self.rttm(name)), *exports, *lists]

    def _texts(self, name: str, annotation: Annotation, formats: Iterable[str]) -> dict[Path, str]:
        texts = {self.rttm(name): rttm_text({name: annotation.turns})}
        if annotation.electronic or any(t.sound or t.syllables for t in annotation.turns):
            turns = [*annotation.turns, *annotation.electronic]
            texts[details_path(self.rttm(name))] = details_text({name: turns})
        return texts | self._export_texts(name, annotation, formats)

    def _export_texts(
        self, name: str, annotation: Annotation, formats: Iterable[str]
    ) -> dict[Path, str]:
        linked = {name: replace(annotation, audio=self.catalogue.recordings[name].audio)}
        texts: dict[Path, str] = {}
        for path, kind in self._exports(name, formats).items():
            texts |= annotation_texts(path, linked, kind)
        return texts

    def _remove(self, name: str, kept: Collection[Path], even_inputs: bool = False) -> None:
        """Remove a recording's outdated files in every format, apart from edited ones."""
        spared = [] if even_inputs else [path for path in self._inputs if path.exists()]
        for path in filter(Path.exists, self._files(name)):
            if path not in kept and is_ours(path) and not any(map(path.samefile, spared)):
                path.unlink()

    def _save_exclusions(self) -> None:
        """Keep exclude.uem complete, since every reader of the folder goes by it."""
        path = self.folder / EXCLUDE_UEM
        excluded = {name: spans for name in self.outcomes if (spans := self.record.excluded(name))}
        listed = read_uem(path) if path.exists() else {}
        if uem_text({name: union(spans) for name, spans in listed.items()}) != uem_text(excluded):
            if not is_ours(path):
                backup = path.replace(path.with_name(f"{path.name}.edited"))
                log.warning(
                    "%s: was edited; its stretches are kept, and it is now %s", path, backup
                )
            write_outputs({path: uem_text(excluded)})


def _count(outcome: Outcome, annotation: Annotation) -> None:
    turns, duration = annotation.turns, annotation.duration or 0.0
    outcome.duration_s, outcome.excluded = round(duration, 3), tuple(annotation.excluded)
    outcome.excluded_s = round(total_duration(intersect(outcome.excluded, [(0, duration)])), 3)
    outcome.speech_s = round(total_duration(turns), 3)
    outcome.speakers, outcome.turns = len({turn.speaker for turn in turns}), len(turns)
