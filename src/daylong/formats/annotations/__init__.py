"""Annotation files. Each format converts to and from `Annotation`, and has one module here."""

from daylong.formats.annotations.annotation import Annotation, Annotations
from daylong.formats.annotations.reading import read_annotations
from daylong.formats.annotations.regions import read_coverage, read_speech
from daylong.formats.annotations.rttm import read_rttm, read_uem, write_rttm, write_uem
from daylong.formats.annotations.tier_map import TierMap, read_tier_map
from daylong.formats.annotations.writing import (
    annotation_texts,
    annotations_text,
    write_annotations,
)

__all__ = [
    "Annotation",
    "Annotations",
    "TierMap",
    "annotation_texts",
    "annotations_text",
    "read_annotations",
    "read_coverage",
    "read_rttm",
    "read_speech",
    "read_tier_map",
    "read_uem",
    "write_annotations",
    "write_rttm",
    "write_uem",
]
