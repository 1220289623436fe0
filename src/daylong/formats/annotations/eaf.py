"""Reading ELAN's .eaf files."""

import logging
import os
import re
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from daylong.errors import InputError
from daylong.filenames import is_network_share
from daylong.formats.annotations.annotation import Annotations, sole_recording
from daylong.formats.annotations.clips import Interval
from daylong.formats.annotations.safe_xml import at, attribute, error_at, read_xml
from daylong.formats.annotations.speaker_names import TYPES
from daylong.formats.annotations.tiers import from_tiers
from daylong.formats.outputs import is_ours
from daylong.formats.text import checked_span, located, parse_number, plain_name
from daylong.turns import Span, VoiceType

log = logging.getLogger(__name__)

# A header property declares a speaker whose tier's name would not; ELAN keeps it on saving.
SPEAKER_PROPERTY = "speaker:"
_DEPENDENT = re.compile(r"(vcm|xds)\b", re.I)


def read(path: Path) -> Annotations:
    root = read_xml(path, "ANNOTATION_DOCUMENT")
    media = min(
        root.iterfind("HEADER/MEDIA_DESCRIPTOR"),
        key=lambda item: not item.get("MIME_TYPE", "").startswith("audio"),
        default=Element(""),
    )
    times = _slot_times(root, media, path)
    tiers, faults = defaultdict[str, list[Interval]](list), dict[str, InputError]()
    spans: dict[str | None, Span] = {}
    for tier in root.iter("TIER"):
        with at(path, tier):
            name = plain_name(attribute(tier, "TIER_ID"))
        intervals, untimed = tiers[name], 0
        for item in tier.iter("ALIGNABLE_ANNOTATION"):
            try:
                span = _span(item, times)
            except ValueError as error:
                faults.setdefault(name, error_at(path, item, error))
                continue
            if span:
                spans[item.get("ANNOTATION_ID")] = span
                intervals.append(Interval(*span, _value(item)))
            untimed += span is None
        if untimed:
            log.warning("%s: left out %d untimed on tier %s", path, untimed, name)
    with located(path):
        annotation = from_tiers(tiers | _codes(root, spans), _declared_speakers(root), faults)
    # The drafts of version 0.1 bear no mark, but the folder's checksums show that one is untouched.
    marks = [
        own.text for kind in set(annotation.sampling.values()) for own in tiers[f"code_{kind}"]
    ]
    if marks and not any(marks) and is_ours(path):
        annotation.drafts = list(annotation.sampling)
        annotation.stretches, annotation.sampling = [], {}
    annotation.audio = _linked_audio(media, path)
    return sole_recording(path, annotation)


def _slot_times(root: Element, media: Element, path: Path) -> dict[str, float | None]:
    """Return each slot's time in the audio. ELAN's zero lies later if media were synchronised."""
    with located(path):
        origin = parse_number(media.get("TIME_ORIGIN", "0"))
    times = {}
    try:
        for slot in root.iter("TIME_SLOT"):
            name, value = attribute(slot, "TIME_SLOT_ID"), slot.get("TIME_VALUE")
            times[name] = (origin + parse_number(value)) / 1000 if value else None
    except ValueError as error:
        raise error_at(path, slot, error) from None
    return times


def _span(item: Element, times: dict[str, float | None]) -> Span | None:
    try:
        start = times[attribute(item, "TIME_SLOT_REF1")]
        end = times[attribute(item, "TIME_SLOT_REF2")]
    except KeyError as slot:
        raise ValueError(f"time slot {slot} is not defined; save the file from ELAN") from None
    return None if start is None or end is None else checked_span(start, end)


def _codes(root: Element, spans: dict[str | None, Span]) -> dict[str, list[Interval]]:
    """Return ACLEW's dependent tiers, named after their parents, which may have been renamed."""
    codes = defaultdict(list)
    for tier in root.iterfind("TIER[@PARENT_REF]"):
        kind = _DEPENDENT.match(tier.attrib["TIER_ID"])
        for item in tier.iter("REF_ANNOTATION"):
            if kind and (span := spans.get(item.get("ANNOTATION_REF"))) and _value(item):
                name = f"{kind[1].lower()}@{plain_name(tier.attrib['PARENT_REF'])}"
                codes[name].append(Interval(*span, _value(item)))
    return codes


def _value(item: Element) -> str:
    return " ".join(item.findtext("ANNOTATION_VALUE", "").split())


def _declared_speakers(root: Element) -> dict[str, VoiceType | None]:
    return {
        plain_name(name.removeprefix(SPEAKER_PROPERTY)): TYPES.get((item.text or "").strip())
        for item in root.iterfind("HEADER/PROPERTY")
        if (name := item.get("NAME", "")).startswith(SPEAKER_PROPERTY)
    }


def _linked_audio(media: Element, path: Path) -> Path | None:
    """Return the linked audio if it is there; failing that, its name beside the file."""
    urls = [media.get("RELATIVE_MEDIA_URL"), media.get("MEDIA_URL")]
    # ELAN writes paths as they are; other tools escape them.
    names = [re.sub(r"^file:(//)?(/(?=\w:))?", "", url) for url in urls if url]
    names = [*names, *map(unquote, names)]
    local = (path.parent / name for name in names if not is_network_share(name))
    found = next(filter(os.path.isfile, local), None)
    return found or (path.parent / PureWindowsPath(names[-1]).name if names else None)
