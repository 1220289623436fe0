"""The table of children, and the split of their families into a training and a test half."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daylong.errors import InputError
from daylong.formats.kaldi.side_files import read_keyed, sampling_kind
from daylong.formats.tables import Row
from daylong.formats.text import months_between, plain_name


class Day(NamedTuple):
    """What the table says of one recording."""

    family: str
    age_months: float
    channel: int | None
    sampling: str  # for stretches whose tier does not say
    part: str  # "train" or "test", if the table splits the families itself


def read_children(path: Path) -> dict[str, Day]:
    days, families, parts = {}, dict[str, str](), dict[str, str]()
    for name, row in read_keyed(path, "recording").items():
        day = days[name] = _day(row)
        if row.has("child") and families.setdefault(row["child"], day.family) != day.family:
            raise row.error(f"the child {row['child']} is in two families; correct one row")
        if parts.setdefault(day.family, day.part) != day.part:
            raise row.error(f"the family {day.family} is on both sides of the split; choose one")
    return days


def training_families(days: Mapping[str, Day], seed: int, path: Path) -> set[str]:
    """Return half the families: the youngest child's, the oldest's, and one from each age band."""
    if any(day.part for day in days.values()):
        return {day.family for day in days.values() if day.part == "train"}
    by_age = sorted(days.values(), key=lambda day: (day.age_months, day.family))
    families = list(dict.fromkeys(day.family for day in by_age))
    if len(families) < 2:
        raise InputError('one family cannot be split; set part to "all"', path)
    count = math.ceil(len(families) / 2)
    chosen = {by_age[0].family, by_age[-1].family} if count > 1 else {by_age[0].family}
    if count > len(chosen):
        rng = np.random.default_rng(abs(seed))
        bands = np.array_split(
            [name for name in families if name not in chosen], count - len(chosen)
        )
        chosen |= {str(rng.choice(band)) for band in bands}
    return chosen


def _day(row: Row) -> Day:
    if row.has("age_months") or not row.has("birth_date"):
        age = row.number("age_months")
    else:
        age = round(months_between(row.date("birth_date"), row.date("date")), 1)
    if age < 0:
        raise row.error("the child's age is below zero; correct it")
    part = row.text("part").lower() if "part" in row.cells else ""
    if part not in ("train", "test", ""):
        raise row.error(f"the part is '{part}'; write train or test")
    channel = row.number("channel") if row.has("channel") else None
    if channel is not None and not channel.is_integer():
        raise row.error("the channel is not a whole number; count from 0")
    family = row["child"] if row.has("child") and not row.has("family") else row.text("family")
    return Day(
        plain_name(family), age, None if channel is None else int(channel), sampling_kind(row), part
    )
