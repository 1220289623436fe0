"""RTTM, with a speaker or (as VTC writes it) a voice type as the label; and UEM."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from daylong.formats.annotations.annotation import (
    Annotation,
    Annotations,
    milliseconds,
    sole_recording,
)
from daylong.formats.annotations.speakers import (
    KEY_CHILD,
    OTHER_CHILD,
    TYPES,
    declared_type,
    undeclared_type,
)
from daylong.formats.text import (
    checked_span,
    located,
    one_word,
    parse_number,
    parse_seconds,
    plain_name,
    read_lines,
    some,
    to_id,
)
from daylong.runner.files import write_text
from daylong.turns import Span, Turn, VoiceType, merge_voices

log = logging.getLogger(__name__)

VTC_SPEECH = "SPEECH"
VTC_LABELS = {*VoiceType, "CHI", VTC_SPEECH}
_COMMENTS = (";", "#")
_OTHER_RECORDS = {
    *("SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "SU", "CB", "A/P"),
}


def read_rttm(path: Path) -> dict[str, list[Turn]]:
    """Return each recording's turns as written. Users' files go through `read_annotations`."""
    turns = defaultdict(list)
    for number, line in read_lines(path, _COMMENTS):
        fields = _fields(line)
        if fields[0].upper() not in _OTHER_RECORDS:
            with located(path, number):
                turn = _turn(fields)
            turns[to_id(fields[1])].append(turn)
    return {name: sorted(own, key=lambda turn: turn[:3]) for name, own in turns.items()}


def rttm_text(turns: Mapping[str, Iterable[Turn]]) -> str:
    return "".join(
        _line(to_id(name), turn)
        for name in sorted(turns)
        for turn in sorted(turns[name], key=lambda turn: turn[:3])
    )


def write_rttm(path: Path, turns: Mapping[str, Iterable[Turn]]) -> None:
    write_text(path, rttm_text(turns))


def read_uem(path: Path) -> dict[str, list[Span]]:
    """Return each recording's stretches, sorted. The channel may be left out."""
    stretches = defaultdict(list)
    for number, line in read_lines(path, _COMMENTS):
        fields = _fields(line)
        with located(path, number):
            if len(fields) not in (3, 4):
                raise ValueError(f"has {len(fields)} fields; write RECORDING 1 START END")
            stretches[to_id(fields[0])].append(checked_span(*map(parse_seconds, fields[-2:])))
    return {name: sorted(spans) for name, spans in stretches.items()}


def uem_text(stretches: Mapping[str, Iterable[Span]]) -> str:
    return "".join(
        f"{to_id(name)} 1 {start:.3f} {end:.3f}\n"
        for name in sorted(stretches)
        for start, end in sorted(stretches[name])
    )


def write_uem(path: Path, stretches: Mapping[str, Iterable[Span]]) -> None:
    write_text(path, uem_text(stretches))


def read(path: Path) -> Annotations:
    annotations = {name: Annotation(turns) for name, turns in read_rttm(path).items()}
    return annotations or sole_recording(path, Annotation())


def read_vtc(path: Path) -> Annotations:
    return {name: as_vtc(annotation) for name, annotation in read(path).items()}


def recognise_vtc(files: Mapping[Path, Annotations]) -> None:
    """Apply VTC's meanings to the RTTMs that have only its labels, unless `CHI` is the key child.

    It is beside `OCH`. A file with just `CHI`, `FEM` and `MAL` follows the other files.
    """
    vtc, doubtful, evidence = [], [], set()
    for path, annotations in files.items():
        labels = {turn.speaker.upper() for own in annotations.values() for turn in own.turns}
        if "CHI" in labels and labels <= {"CHI", "FEM", "MAL"}:
            doubtful.append(path)
        elif labels <= VTC_LABELS and labels & {"KCHI", "CHI", "OCH"} != {"CHI", "OCH"}:
            vtc.append(path)
            evidence |= labels & {"KCHI", VTC_SPEECH}
        elif "KCHI" not in labels:
            evidence |= labels & {"CHI"}
    if doubtful and not evidence:
        log.warning(
            "%s: CHI is read as VTC's other children; if it is the key child, "
            "write KCHI or name the format as rttm",
            some(list(map(str, doubtful)), 3),
        )
    for path in vtc if "CHI" in evidence else vtc + doubtful:
        for annotation in files[path].values():
            as_vtc(annotation)


def as_vtc(annotation: Annotation) -> Annotation:
    """Apply VTC's meanings: `CHI` is any other child, and `SPEECH` is nobody in particular."""
    annotation.turns = [
        turn._replace(voice_type=OTHER_CHILD) if turn.speaker.upper() == "CHI" else turn
        for turn in annotation.turns
    ]
    people = annotation.people or {turn.speaker for turn in annotation.turns}
    annotation.people = (people | VTC_LABELS) - {VTC_SPEECH}
    return annotation


def read_stretches(path: Path) -> Annotations:
    return {name: Annotation(stretches=spans) for name, spans in read_uem(path).items()}


def render(annotations: Annotations, path: Path) -> str:
    return rttm_text({name: annotation.turns for name, annotation in annotations.items()})


def render_vtc(annotations: Annotations, path: Path) -> str:
    """Write other children as `CHI`, which every version of ChildProject reads."""
    labels: dict[VoiceType | None, str] = {kind: kind.value for kind in VoiceType}
    labels |= {OTHER_CHILD: "CHI", None: VTC_SPEECH}
    lines = []
    for name, annotation in sorted(annotations.items()):
        if untyped := sorted({turn.speaker for turn in annotation.turns if not turn.voice_type}):
            log.warning("%s: no voice type for %s; written as SPEECH", name, ", ".join(untyped))
        typed = [Turn(*turn[:2], labels[turn.voice_type]) for turn in annotation.turns]
        # A gap below zero joins turns that overlap and keeps those that only touch apart.
        lines += [_record(name, turn) for turn in merge_voices(typed, max_gap=-1e-4)]
    return "".join(lines)


def render_stretches(annotations: Annotations, path: Path) -> str:
    for name, annotation in annotations.items():
        if annotation.stretches is None:
            raise ValueError(f"the input marks no annotated stretches for {name}; a UEM needs them")
    return uem_text({name: annotation.stretches or () for name, annotation in annotations.items()})


def _fields(line: str) -> list[str]:
    """Split at tabs if they separate all the fields, since names may then hold spaces."""
    by_tab = [field.strip() for field in line.split("\t") if field.strip()]
    return by_tab if len(by_tab) in (4, 9, 10) else line.split()


def _turn(fields: list[str]) -> Turn:
    if fields[0].upper() != "SPEAKER":
        raise ValueError(f"starts with {fields[0][:40]!r}; an RTTM line starts with SPEAKER")
    if not 8 <= len(fields) <= 10 or fields[5][0].isdigit():
        raise ValueError(
            "does not have RTTM's ten fields; write "
            "SPEAKER RECORDING 1 START DURATION <NA> <NA> NAME <NA> <NA>, with no spaces in names"
        )
    start, speaker = parse_seconds(fields[3]), plain_name(fields[7])
    span = checked_span(start, round(start + parse_seconds(fields[4]), 6))
    rated = len(fields) > 8 and fields[8].upper().strip("<>") not in ("NA", "N/A")
    kind = TYPES.get(fields[6]) or declared_type(speaker)
    return Turn(*span, speaker, kind, parse_number(fields[8]) if rated else None)


def _line(recording: str, turn: Turn) -> str:
    """Keep a type that the name does not declare in the subtype field."""
    if turn.speaker.upper() in ("CHI", "CHI*"):
        turn = turn._replace(speaker=(turn.voice_type or KEY_CHILD).value)
    turn = turn._replace(speaker=one_word(turn.speaker))
    return _record(recording, turn, undeclared_type(turn))


def _record(recording: str, turn: Turn, subtype: str | None = None) -> str:
    start, end = milliseconds(turn.start), milliseconds(turn.end)
    confidence = "<NA>" if turn.confidence is None else f"{turn.confidence:.3f}"
    return (
        f"SPEAKER {recording} 1 {start / 1000:.3f} {(end - start) / 1000:.3f} "
        f"<NA> {subtype or '<NA>'} {turn.speaker} {confidence} <NA>\n"
    )
