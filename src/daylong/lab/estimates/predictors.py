"""Turn columns of the lab's table into the terms of a regression."""

import logging
import math
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from daylong.errors import InputError
from daylong.formats.tables import column_name
from daylong.formats.text import parse_number, some
from daylong.lab.days import Labelled

_AGE = "age_months"
_MOST_CATEGORIES = 8
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


log = logging.getLogger(__name__)


def read_predictors(recordings: Sequence[Labelled], names: Sequence[str]) -> dict[str, np.ndarray]:
    """Return each term's value for each recording, NaN where its cell is empty.

    A column of words gives a term such as `sex=m` for each but the first in the alphabet.
    """
    cells = [_cells(rec) for rec in recordings]
    filled = sorted({column for own in cells for column, text in own.items() if text})
    terms: dict[str, np.ndarray] = {}
    for name in {column_name(name): name for name in names}.values():
        if column_name(name) not in filled:
            remedy = f"choose from {some(filled, 12)}" if filled else "add it to the table"
            if column_name(name) == _AGE:
                remedy = "give the table a date and a birth_date, or age_months"
            raise InputError(f"no recording has the predictor {name}; {remedy}")
        texts = [own.get(column_name(name), "") for own in cells]
        terms |= _terms(name, texts, recordings)
    if "mean" in terms:
        raise InputError("a predictor cannot be called mean; rename its column")
    return terms


def _cells(recording: Labelled) -> dict[str, str]:
    age = "" if recording.age_months is None else str(recording.age_months)
    return {**recording.columns, _AGE: age}


def _terms(name: str, texts: list[str], recordings: Sequence[Labelled]) -> dict[str, np.ndarray]:
    commas = [text for text in texts if "," in text]
    if commas and all(map(_THOUSANDS.fullmatch, commas)):
        raise InputError(
            f"{name}: {commas[0]!r} could be thousands or decimals; write no thousands mark"
        )
    numbers = np.array([_number(text) for text in texts])
    words = [row for row, text in enumerate(texts) if text and math.isnan(numbers[row])]
    if not words:
        return {name: numbers}
    if not np.isnan(numbers).all():
        raise InputError(
            f"{name} is {texts[words[0]]!r} for {recordings[words[0]].name}, but a number for "
            "others; make it a number, or leave it empty"
        )
    labels = np.array([text.casefold() for text in texts])
    levels = sorted(set(labels.tolist()) - {""})
    if len(levels) > _MOST_CATEGORIES:
        raise InputError(f"{name} has {len(levels)} categories; group them, or give numbers")
    for short, long in pairwise(levels):
        if long.startswith(short):
            log.warning("%s: %r and %r count as two categories; are they one?", name, short, long)
    return {
        f"{name}={level}": np.where(labels == "", np.nan, labels == level)
        for level in levels[1:] or levels
    }


def _number(text: str) -> float:
    try:
        return parse_number(text)
    except ValueError:
        return math.nan
