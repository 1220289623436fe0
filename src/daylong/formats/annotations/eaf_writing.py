"""Writing ELAN's .eaf files, with ACLEW's tiers."""

import os
import re
from collections.abc import Iterator
from html import escape
from itertools import count
from pathlib import Path
from urllib.parse import unquote

from daylong.formats.annotations.annotation import Annotation, Annotations, milliseconds
from daylong.formats.annotations.clips import Interval, Tiers, clip_tiers
from daylong.formats.annotations.eaf import SPEAKER_PROPERTY
from daylong.formats.annotations.speaker_names import is_electronic, is_speaker_tier
from daylong.formats.annotations.tiers import SpeakerTier, excluded_tier, speaker_tiers
from daylong.formats.annotations.transcripts import UNTRANSCRIBED

_BLANK_DRAFT = ("CHI", "FA1", "MA1", "UC1", "EE1")
# The codes of ACLEW's dependent tiers: vocal maturity, words, word count and addressee.
_VOCABULARIES = {"vcm": "CNYLUJ", "lex": "W0", "mwu": "M1", "xds": "TCABPOU"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# The date is fixed, so that equal turns give equal files.
_OPENING = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<ANNOTATION_DOCUMENT AUTHOR="" DATE="1970-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0"'
    ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
    ' xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd">'
)


class _Body:
    """The lines of the tiers, with the time slots and the numbers of their annotations."""

    def __init__(self, tiers: Tiers) -> None:
        self.lines: list[str] = []
        self.ids = count(1)
        self._numbers: dict[tuple[str, float], int] = {}
        edges = sorted(
            (time, name, side)
            for name in tiers
            for start, end, _ in tiers[name]
            for side, time in enumerate((start, end))
        )
        self._slots = {edge: number for number, edge in enumerate(edges, start=1)}

    def time_order(self) -> Iterator[str]:
        for (time, _, _), number in self._slots.items():
            yield f'    <TIME_SLOT TIME_SLOT_ID="ts{number}" TIME_VALUE="{milliseconds(time)}" />'

    def add_tier(self, name: str, intervals: list[Interval], **more: str) -> None:
        self.lines.append(_tag("TIER", LINGUISTIC_TYPE_REF="transcription", TIER_ID=name, **more))
        for start, end, text in intervals:
            first, last = self._slots[start, name, 0], self._slots[end, name, 1]
            link = f'TIME_SLOT_REF1="ts{first}" TIME_SLOT_REF2="ts{last}"'
            self._numbers[name, start] = self._add("ALIGNABLE_ANNOTATION", link, text)
        self.lines.append("  </TIER>")

    def add_dependent_tiers(self, speaker: SpeakerTier) -> None:
        name, codes = speaker.name, speaker.codes()
        parents = {"vcm": name, "lex": f"vcm@{name}", "mwu": f"lex@{name}", "xds": name}
        usual = ("vcm", "lex", "mwu") if name == "CHI" else ("xds",)
        for kind, parent in parents.items():
            if (intervals := codes.get(tier := f"{kind}@{name}", [])) or kind in usual:
                place = {"PARENT_REF": parent, "PARTICIPANT": name, "TIER_ID": tier}
                self.lines.append(_tag("TIER", LINGUISTIC_TYPE_REF=kind.upper(), **place))
                for start, _, code in intervals:
                    link = f'ANNOTATION_REF="a{self._numbers[name, start]}"'
                    self._add("REF_ANNOTATION", link, code)
                self.lines.append("  </TIER>")

    def _add(self, tag: str, link: str, text: str) -> int:
        number = next(self.ids)
        self.lines.append(
            f'    <ANNOTATION>\n      <{tag} ANNOTATION_ID="a{number}" {link}>\n'
            f"        <ANNOTATION_VALUE>{escape(text)}</ANNOTATION_VALUE>\n"
            f"      </{tag}>\n    </ANNOTATION>"
        )
        return number


def render(annotations: Annotations, path: Path) -> str:
    [(recording, annotation)] = annotations.items()
    speakers = _speakers(annotation)
    spoken = {
        tier.name: [Interval(*turn[:2], turn.text or UNTRANSCRIBED) for turn in tier.turns]
        for tier in speakers
    }
    codes = {name: intervals for tier in speakers for name, intervals in tier.codes().items()}
    marks = clip_tiers(annotation, spoken | codes) | excluded_tier(annotation)
    # A speaker may have the name of a tier of marks, which ELAN would not tell apart.
    if clash := spoken.keys() & marks.keys():
        raise ValueError(f"a speaker is called {clash.pop()}; rename them with --tier")
    body = _Body(spoken | marks)
    for tier in speakers:
        body.add_tier(tier.name, spoken[tier.name], PARTICIPANT=tier.name)
        body.add_dependent_tiers(tier)
    for name, intervals in marks.items():
        body.add_tier(name, intervals)
    properties = {
        SPEAKER_PROPERTY + tier.name: tier.voice_type or ""
        for tier in speakers
        if tier.voice_type or not (is_speaker_tier(tier.name) or is_electronic(tier.name))
    } | {"lastUsedAnnotationId": next(body.ids) - 1}
    lines = [
        _OPENING,
        '  <HEADER MEDIA_FILE="" TIME_UNITS="milliseconds">',
        _media_link(annotation.audio or path.parent / f"{recording}.wav", path),
        *(f"  {_tag('PROPERTY', NAME=key)}{value}</PROPERTY>" for key, value in properties.items()),
        *("  </HEADER>", "  <TIME_ORDER>", *body.time_order(), "  </TIME_ORDER>"),
        *body.lines,
        *_tier_types(),
        "</ANNOTATION_DOCUMENT>\n",
    ]
    return _NOT_XML.sub("\ufffd", "\n".join(lines))


def _speakers(annotation: Annotation) -> list[SpeakerTier]:
    """Return the speakers' tiers, with empty ones for an annotator to fill."""
    tiers = speaker_tiers(annotation)
    wanted = _BLANK_DRAFT if annotation.drafts and not annotation.turns else _BLANK_DRAFT[:1]
    missing = [name for name in wanted if all(tier.name != name for tier in tiers)]
    return [*(SpeakerTier(name, []) for name in missing if annotation.stretches), *tiers]


def _media_link(audio: Path, path: Path) -> str:
    audio = Path(os.path.abspath(audio))  # noqa: PTH100 (links keep their names)
    link = {"MEDIA_URL": unquote(audio.as_uri())}
    link["MIME_TYPE"] = "audio/x-wav" if audio.suffix.lower() == ".wav" else "audio/*"
    if audio.drive == path.absolute().drive:
        relative = Path(os.path.relpath(audio, path.parent)).as_posix()
        link["RELATIVE_MEDIA_URL"] = relative if relative.startswith("../") else f"./{relative}"
    return f"  {_tag('MEDIA_DESCRIPTOR', **link)}</MEDIA_DESCRIPTOR>"


def _tier_types() -> Iterator[str]:
    """Define the kinds of tier, with their vocabularies in the file so that it works offline."""
    yield '  <LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="transcription" TIME_ALIGNABLE="true" />'
    for kind in _VOCABULARIES:
        yield (
            '  <LINGUISTIC_TYPE CONSTRAINTS="Symbolic_Association"'
            f' CONTROLLED_VOCABULARY_REF="{kind}" LINGUISTIC_TYPE_ID="{kind.upper()}"'
            ' TIME_ALIGNABLE="false" />'
        )
    yield '  <LANGUAGE LANG_ID="und" />'
    yield '  <CONSTRAINT STEREOTYPE="Symbolic_Association" DESCRIPTION="One to one" />'
    for kind, codes in _VOCABULARIES.items():
        yield f'  <CONTROLLED_VOCABULARY CV_ID="{kind}">'
        for code in codes:
            value = f'<CVE_VALUE LANG_REF="und">{code}</CVE_VALUE>'
            yield f'    <CV_ENTRY_ML CVE_ID="{kind}_{code}">{value}</CV_ENTRY_ML>'
        yield "  </CONTROLLED_VOCABULARY>"


def _tag(name: str, **attributes: str) -> str:
    return (
        f"  <{name}" + "".join(f' {key}="{escape(own)}"' for key, own in attributes.items()) + ">"
    )
