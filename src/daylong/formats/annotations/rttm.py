"""RTTM, which has a line for each turn, and UEM, which has one for each stretch."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from daylong.errors import InputError
from daylong.formats.annotations.annotation import (
    Annotation,
    Annotations,
    milliseconds,
    sole_recording,
)
from daylong.formats.annotations.speaker_names import (
    KEY_CHILD,
    TYPES,
    declared_type,
)
from daylong.formats.annotations.transcripts import annotated
from daylong.formats.text import (
    checked_span,
    located,
    one_word,
    parse_number,
    parse_seconds,
    plain_name,
    read_lines,
    to_id,
)
from daylong.runner.files import write_text
from daylong.turns import Span, Turn, in_order, subtract

_FIELD_COUNTS = (8, 9, 10)
# DiViMe's RTTMs of ELAN files hold a transcript, and codes such as `{xds@ C}` as the subtype.
_ACLEW_CODE = re.compile(r"(vcm|xds)@\S*\s+(\w)")
_speaker = lru_cache(maxsize=4096)(plain_name)
_one_word = lru_cache(maxsize=4096)(one_word)
_COMMENTS = (";", "#")
_OTHER_RECORDS = {
    *("SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "SU", "CB", "A/P"),
}


def read_rttm(path: Path) -> dict[str, list[Turn]]:
    """Return each recording's turns as written. Users' files go through `read_annotations`."""
    annotations = {name: annotation for name, annotation in read(path).items() if annotation.named}
    for annotation in annotations.values():
        annotation.raise_any_fault()
    return {name: in_order(annotation.turns) for name, annotation in annotations.items()}


def rttm_text(turns: Mapping[str, Iterable[Turn]]) -> str:
    return "".join(
        _line(to_id(name), turn) for name in sorted(turns) for turn in in_order(turns[name])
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
    annotations: Annotations = {}
    has_decimals = False
    for number, fields in _speaker_lines(path):
        if (annotation := annotations.get(fields[1])) is None:
            annotation = annotations[fields[1]] = Annotation(reference=fields[1])
        try:
            annotation.turns.append(_turn(fields))
        except ValueError as error:
            annotation.faults.setdefault(
                plain_name(fields[7]), InputError(str(error), path, number)
            )
        has_decimals = has_decimals or not (fields[3] + fields[4]).isdigit()
    by_id: Annotations = {}
    for name, annotation in annotations.items():
        annotation.unit_is_assumed = not has_decimals and len(annotation.turns) > 2
        if (first := by_id.setdefault(to_id(name), annotation)) is not annotation:
            first.turns += annotation.turns
            first.faults |= annotation.faults
    return by_id or sole_recording(path, Annotation())


def read_stretches(path: Path) -> Annotations:
    return {name: Annotation(stretches=spans) for name, spans in read_uem(path).items()}


def render(annotations: Annotations, path: Path) -> str:
    return rttm_text({name: annotation.turns for name, annotation in annotations.items()})


def render_stretches(annotations: Annotations, path: Path) -> str:
    for name, annotation in annotations.items():
        if annotation.stretches is None:
            raise ValueError(f"the input marks no annotated stretches for {name}; a UEM needs them")
    return uem_text(
        {
            name: [part for span in own.stretches or () for part in subtract([span], own.excluded)]
            for name, own in annotations.items()
        }
    )


def _fields(line: str, counts: Collection[int] = (4,)) -> list[str]:
    """Split at tabs if they separate all the fields, since those may then hold spaces."""
    if "\t" in line:
        by_tab = [field.strip() for field in line.split("\t")]
        for fields in (by_tab, list(filter(None, by_tab))):
            if len(fields) in counts and all(fields[:5]):
                return fields
    return line.split()


def _speaker_lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    for number, line in read_lines(path, _COMMENTS):
        fields = _fields(line, _FIELD_COUNTS)
        if (kind := fields[0].upper()) in _OTHER_RECORDS:
            continue
        if kind != "SPEAKER":
            problem = f"starts with {fields[0][:40]!r}; an RTTM line starts with SPEAKER"
            raise InputError(problem, path, number)
        # With a space in the recording's name, the duration lands in the sixth field.
        if len(fields) not in _FIELD_COUNTS or (fields[5][:1].isdigit() and "\t" not in line):
            raise InputError(
                "does not have RTTM's ten fields; write SPEAKER RECORDING 1 START DURATION "
                "<NA> <NA> NAME <NA> <NA>, with no spaces in names",
                path,
                number,
            )
        yield number, fields


def _turn(fields: list[str]) -> Turn:
    start, speaker = parse_seconds(fields[3]), _speaker(fields[7])
    span = checked_span(start, round(start + parse_seconds(fields[4]), 6))
    rated = len(fields) > 8 and fields[8].upper().strip("<>") not in ("NA", "N/A", "")
    kind = TYPES.get(fields[6]) or declared_type(speaker)
    turn = Turn(*span, speaker, kind, parse_number(fields[8]) if rated else None)
    if "@" not in fields[6]:
        return turn
    codes = dict(_ACLEW_CODE.findall(fields[6]))
    return annotated(
        turn, fields[5].removeprefix("<NA>"), codes.get("vcm", ""), codes.get("xds", "")
    )


def _line(recording: str, turn: Turn) -> str:
    """Keep a type that the name does not declare in the subtype field."""
    name = _one_word(turn.speaker)
    if name.upper() in ("CHI", "CHI*"):
        name = turn.voice_type or KEY_CHILD
    subtype = turn.voice_type if turn.voice_type != declared_type(name) else None
    return record(recording, turn, name, subtype)


def record(recording: str, turn: Turn, name: str, subtype: str | None = None) -> str:
    start, end = milliseconds(turn.start), milliseconds(turn.end)
    confidence = "<NA>" if turn.confidence is None else f"{turn.confidence:.3f}"
    return (
        f"SPEAKER {recording} 1 {start / 1000:.3f} {(end - start) / 1000:.3f} "
        f"<NA> {subtype or '<NA>'} {name} {confidence} <NA>\n"
    )
