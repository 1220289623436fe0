"""The labels of the Voice Type Classifier (VTC), and of the tools that refine its output."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from daylong.formats.annotations import rttm
from daylong.formats.annotations.annotation import Annotation, Annotations
from daylong.formats.annotations.speaker_names import (
    KEY_CHILD,
    OTHER_CHILD,
    declared_type,
    is_electronic,
    is_nobody,
)
from daylong.formats.annotations.transcripts import annotated
from daylong.turns import Turn, VoiceType, merge_voices

log = logging.getLogger(__name__)

SPEECH = "SPEECH"
LABELS = {*VoiceType, "CHI", SPEECH}
# Classifiers of vocal maturity put these in place of KCHI. The values are ACLEW's codes.
_MATURITY = {"CNS": "C", "NCS": "N", "CRY": "Y", "LAU": "L"}
_MATURITY |= {"CANONICAL": "C", "NON-CANONICAL": "N", "CRYING": "Y", "LAUGHING": "L"}
_ONLY_VTC = {"KCHI", SPEECH, "OTH", *_MATURITY}


def read(path: Path) -> Annotations:
    return {name: as_vtc(annotation) for name, annotation in rttm.read(path).items()}


def recognise(files: Mapping[Path, Annotations]) -> None:
    """Apply VTC's meanings to the RTTMs that have its labels, unless `CHI` is the key child.

    Where a file leaves that open, the others decide. Failing them, `CHI` is marked as in doubt.
    """
    verdicts = {path: _verdict(_labels(annotations)) for path, annotations in files.items()}
    common = set(verdicts.values()) & {"vtc", "key child"}
    for path, verdict in verdicts.items():
        for annotation in files[path].values():
            if verdict == "vtc" or (verdict in ("open", "speech") and common == {"vtc"}):
                as_vtc(annotation)
            elif verdict == "open" and common != {"key child"}:
                annotation.chi_is_doubtful = True


def has_vtc_labels(annotations: Annotations) -> bool:
    """Say whether a file of any format has labels that only VTC's meanings explain."""
    labels = _labels(annotations)
    return bool(("KCHI" in labels and labels & {"CHI", SPEECH}) or labels & {"CNS", "NCS"})


def as_vtc(annotation: Annotation) -> Annotation:
    """Apply VTC's meanings: `CHI` is any other child, and `SPEECH` is nobody in particular."""
    annotation.turns = list(map(_meaning, annotation.turns))
    people = annotation.people or {turn.speaker for turn in annotation.turns}
    annotation.people = (people | LABELS | annotation.faults.keys()) - {SPEECH}
    return annotation


def render(annotations: Annotations, path: Path) -> str:
    """Write other children as `CHI`, which every version of ChildProject reads."""
    labels: dict[VoiceType | None, str] = {kind: kind.value for kind in VoiceType}
    labels |= {OTHER_CHILD: "CHI", None: SPEECH}
    lines = []
    for name, annotation in sorted(annotations.items()):
        if untyped := sorted({turn.speaker for turn in annotation.turns if not turn.voice_type}):
            log.warning("%s: no voice type for %s; written as SPEECH", name, ", ".join(untyped))
        typed = [Turn(*turn[:2], labels[turn.voice_type]) for turn in annotation.turns]
        # A gap below zero joins turns that overlap and keeps those that only touch apart.
        lines += [rttm.record(name, turn, turn.speaker) for turn in merge_voices(typed, -1e-4)]
    return "".join(lines)


def _labels(annotations: Annotations) -> set[str]:
    return {turn.speaker for annotation in annotations.values() for turn in annotation.turns}


def _verdict(spelt: set[str]) -> Literal["vtc", "key child", "open", "speech", "other"]:
    """Judge what one file's labels show.

    `vtc`: it is VTC's, so `CHI` is other children. `key child`: `CHI` is the key child. `open`:
    `CHI` could be either. `speech`: it has only SPEECH. `other`: `CHI` needs no decision.
    """
    labels = {label.upper() for label in spelt}
    others = {n for n in labels - LABELS - _ONLY_VTC if not (is_nobody(n) or is_electronic(n))}
    has_people = any(map(declared_type, others))  # such as FA1 or MOT, which VTC never writes
    if "CHI" in labels and "KCHI" not in labels and ("OCH" in labels or has_people):
        return "key child"
    if labels == {SPEECH}:
        return "speech"
    if others and ("KCHI" in labels or "CHI" not in labels):
        return "other"
    if others:  # VTC's adults suggest that the unknown labels are from one of its tools.
        return "open" if labels & {"FEM", "MAL"} else "key child"
    if labels & _ONLY_VTC and labels & {*VoiceType, "CHI", *_MATURITY}:
        return "vtc"
    return "open" if "CHI" in labels else "other"


def _meaning(turn: Turn) -> Turn:
    label = turn.speaker.upper()
    if label in _MATURITY:
        return annotated(Turn(*turn[:2], "KCHI", KEY_CHILD, turn.confidence), vcm=_MATURITY[label])
    return turn._replace(voice_type=OTHER_CHILD) if label == "CHI" else turn
