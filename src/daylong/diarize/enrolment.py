"""Learn named people's voices from a few annotated turns, family by family."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from daylong.diarize.household import assign_families
from daylong.diarize.inputs import Hints, Source, find_inputs, note_annotations
from daylong.diarize.route import System
from daylong.diarize.voice_samples import sample_turns, with_current_vectors
from daylong.errors import InputError
from daylong.formats.annotations import read_annotations
from daylong.formats.models.voices import Sample
from daylong.formats.text import some
from daylong.lab import names
from daylong.recordings import Catalogue, register, resolver
from daylong.recordings.derived import VOICES
from daylong.recordings.enrolled import Enrolled, touches
from daylong.runner import Jobs
from daylong.turns import Turn, union

log = logging.getLogger(__name__)


def enrol_into(
    out: Path, inputs: Sequence[Path], annotations: Path, hints: Hints, system: System, jobs: Jobs
) -> dict[str, float]:
    """Add the annotated people to the file of voices; return each one's seconds of speech in it.

    If it holds several families, a person is called FAMILY/NAME.
    """
    system.require_networks("daylong enrol")
    voices = Enrolled.read(out) if out.exists() else Enrolled(out, system.speaker_network)
    is_by_ear = annotations.exists() and names.is_names(annotations)
    # Any of these may be, or come from, an output folder whose exclusions then count.
    folders = [*filter(Path.is_dir, inputs), annotations]
    folders += names.turns_of(annotations) if is_by_ear else []
    folders += [Path(hints.exclude)] if hints.exclude else []
    sources = find_inputs(inputs, hints, voices.catalogue, folders=folders).sources
    if voices.withdraw() or (out.exists() and hints.exclude):
        voices.write()  # A withdrawal counts even if the rest fails.
    if is_by_ear:
        turns = _named_by_ear(annotations, sources, voices.catalogue)
    else:
        turns = _annotated(annotations, hints, sources, voices.catalogue)
    if not any(turns.values()):
        raise InputError("has no turn in these recordings; check their names", annotations)
    _settle_families({name: sources[name] for name in turns}, voices)
    if not (samples := sample_turns(sources, turns, system, jobs)):
        raise InputError("nobody speaks alone within the audio; annotate more", annotations)
    annotated = {_person(sources[n].family, turn.speaker) for n in turns for turn in turns[n]}
    if silent := sorted(annotated - {_person(sample.family, sample.name) for sample in samples}):
        log.warning("not enrolled, as they never speak alone for long enough: %s", some(silent))
    # A stretch that is enrolled again, as after a correction, loses its old samples.
    redone = {name: union(own) for name, own in turns.items()}
    kept = [own for own in voices.samples if not touches(own, redone.get(own.recording, []))]
    kept = assign_families(kept, voices.catalogue.recordings)
    voices.samples = with_current_vectors(voices, kept, system, jobs) + samples
    voices.network = system.speaker_network
    voices.withdraw()  # The annotations may have brought exclusions of their own.
    voices.write()
    for folder in folders:
        register(folder, {out: ()}, VOICES)
    _warn_of_pooling(voices.samples)
    return _seconds(voices.samples)


def _annotated(
    path: Path, hints: Hints, sources: Mapping[str, Source], catalogue: Catalogue
) -> dict[str, list[Turn]]:
    found = read_annotations(path, None, hints.tiers, sources, resolver(catalogue.recordings))
    if unheard := sorted(found.keys() - sources.keys()):
        log.warning("%s: no audio was given for %s", path, some(unheard))
    note_annotations(found, catalogue)
    for name, source in sources.items():
        source.excluded = catalogue.recordings[name].excluded
    if found and all(annotation.stretches == [] for annotation in found.values()):
        raise InputError("has only untouched drafts; annotate some first", path)
    return {name: annotation.turns for name, annotation in found.items() if name in sources}


def _named_by_ear(
    path: Path, sources: Mapping[str, Source], catalogue: Catalogue
) -> dict[str, list[Turn]]:
    """Return the voices that were named, and give their recordings the families of their pages."""
    resolve, families = resolver(catalogue.recordings), names.families_of(path)
    found = {}
    for reference, annotation in names.names_as_annotations(path).items():
        if (name := resolve(reference, annotation)) in sources:
            found[name] = [*annotation.turns, *annotation.electronic]
            sources[name].family = sources[name].family or families.get(reference)
    return found


def _settle_families(sources: Mapping[str, Source], voices: Enrolled) -> None:
    """If the file keeps its people by family, find each recording's family there, or stop."""
    known = {sample.recording: sample.family for sample in voices.samples if sample.family}
    for name, source in sources.items():
        source.family = source.family or known.get(name)
        if known and not source.family:
            problem = f"keeps its people by family, and nothing says whose {name} is"
            raise InputError(f"{problem}; give the lab's table with --recordings", voices.path)


def _warn_of_pooling(samples: Collection[Sample]) -> None:
    recordings = defaultdict(set)
    for sample in samples:
        if not sample.family:
            recordings[sample.name].add(sample.recording)
    if pooled := sorted(name for name, own in recordings.items() if len(own) > 1):
        log.warning(
            "%s is taken to be one person in %s; for several families, enrol with --recordings",
            pooled[0],
            some(sorted(recordings[pooled[0]]), 4),
        )


def _person(family: str | None, name: str) -> str:
    return f"{family}/{name}" if family else name


def _seconds(samples: Collection[Sample]) -> dict[str, float]:
    has_several = len({sample.family for sample in samples}) > 1
    seconds: dict[str, float] = defaultdict(float)
    for sample in samples:
        person = _person(sample.family, sample.name) if has_several else sample.name
        seconds[person] += sample.end - sample.start
    return dict(sorted(seconds.items()))
