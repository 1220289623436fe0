"""Tables of counts by recording, hour, day, clock hour and child."""

import datetime as dt
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from daylong.lab.counts import DETAILS, HOUR, MEASURES
from daylong.lab.days import Day, Labelled, alone, join_days
from daylong.lab.exchanges import Voice
from daylong.lab.result_tables import Table, rounded
from daylong.lab.totals import (
    ALL_ADULTS,
    ELECTRONIC,
    ROLES,
    UNTYPED,
    Detail,
    Totals,
    are_named,
    hourly_totals,
    summed,
    unknown,
)
from daylong.turns import VoiceType

# The other measures have a column only if the input holds them.
ALWAYS_SHOWN = MEASURES[: MEASURES.index("words") + 1]

Key = tuple[str | int, ...]
Counted = Sequence[tuple[Day, Mapping[int, Totals]]]
# What a row is called, the voice type or group whose measures it has, and their amounts.
Line = tuple[Key, str, np.ndarray]


def count_tables(recordings: Sequence[Labelled]) -> dict[str, Table]:
    """Return each unit's tables, by name."""
    files = [(day, hourly_totals(day)) for day in map(alone, recordings)]
    layout = _Layout(files)
    tables = layout.tables("recording", ["recording"], files, lambda day, _: (_name(day),))
    tables |= layout.tables("hour", ["recording", "hour"], files, lambda d, hour: (_name(d), hour))
    if any(recording.child for recording in recordings):
        days = [(day, hourly_totals(day)) for day in join_days(recordings)]
        timed = [(day, hours) for day, hours in days if day.midnight]
        tables |= layout.tables("child", ["child"], days, lambda day, _: (day.child,))
        tables |= layout.tables("day", ["child", "day"], days, lambda d, _: (d.child, d.name))
        tables |= layout.tables("clock_hour", ["child", "date", "hour"], timed, _clock_hour)
        if any(recording.age_months is not None for recording in recordings):
            tables["by_age"] = _by_age(tables["by_day"])
    return tables


class _Layout:
    """The rows and columns that a lab's tables share, which depend on all its recordings."""

    def __init__(self, files: Counted) -> None:
        recordings = [day.parts[0][1] for day, _ in files]
        self.people: dict[tuple[str, str], set[Voice]] = defaultdict(set)
        self.details = frozenset[Detail]()
        for recording, (_, hours) in zip(recordings, files, strict=True):
            whole = summed(hours.values())
            self.people[_household(recording)] |= whole.people.keys()
            self.details |= whole.details
        held = {detail.name for detail in self.details}
        self.measures = [m for m in MEASURES if m in ALWAYS_SHOWN or DETAILS[m] in held]
        # A model that tells kinds of sound apart would have found the television.
        listened = "sound" in held and any(rec.system for rec in recordings)
        self.has_electronic = listened or any(rec.electronic for rec in recordings)
        self.facts = list(dict.fromkeys(name for rec in recordings for name in _facts(rec)))

    def tables(
        self, unit: str, keys: list[str], counted: Counted, key_of: Callable[[Day, int], Key]
    ) -> dict[str, Table]:
        """Analysed time in which someone is silent gets a row of zeros; other time gets no row."""
        totals: dict[Key, Totals] = defaultdict(Totals)
        for day, hours in counted:
            for hour, own in hours.items():
                totals[key_of(day, hour)].add(own)
        kinds = [
            ("", ["voice_type"], self._types),
            ("_and_person", ["voice_type", "speaker"], self._persons),
            ("_adults", ["voice_type"], self._adults),
        ]
        if any(map(are_named, self.people.values())):
            kinds.append(("_and_role", ["role"], self._roles))
        return {
            f"by_{unit}{suffix}": self._table(keys, names, totals, lines)
            for suffix, names, lines in kinds
        }

    def _table(
        self,
        keys: list[str],
        names: list[str],
        totals: Mapping[Key, Totals],
        lines: Callable[[Totals], Iterable[Line]],
    ) -> Table:
        measures, shown = self.measures, [MEASURES.index(name) for name in self.measures]
        columns = [*keys, *names, "analysed_s", *measures, *(f"{m}_per_hour" for m in measures)]
        facts = [name for name in self.facts if name not in keys]
        rows = []
        for key, own in sorted(totals.items()):
            shared = _shared_facts(own.recordings.values(), facts)
            hours = own.seconds / HOUR or math.nan
            for name, group, amounts in lines(own):
                values = (amounts + unknown(group, self.details))[shown]
                numbers = np.concatenate([[own.seconds], values, values / hours]).round(3).tolist()
                cells = [int(number) if number.is_integer() else number for number in numbers]
                rows.append((*key, *name, *cells, *shared))
        return Table([*columns, *(_heading(name, columns) for name in facts)], rows)

    def _types(self, totals: Totals) -> Iterator[Line]:
        kinds = {*VoiceType, *(kind for _, kind in totals.people)}
        for name in [*sorted(map(_type_name, kinds)), *[ELECTRONIC] * self.has_electronic]:
            yield (name,), name, totals.of(name)

    def _persons(self, totals: Totals) -> Iterator[Line]:
        for speaker, kind in sorted(self._roster(totals), key=lambda v: (_type_name(v[1]), v[0])):
            amounts = totals.people.get((speaker, kind), np.zeros(len(MEASURES)))
            yield (_type_name(kind), speaker), _type_name(kind), amounts

    def _adults(self, totals: Totals) -> Iterator[Line]:
        yield (ALL_ADULTS,), ALL_ADULTS, totals.of(ALL_ADULTS)

    def _roles(self, totals: Totals) -> Iterator[Line]:
        """Where nobody is named, the mother is not silent but unknown: there is no row."""
        if are_named(self._roster(totals)):
            yield from (((name,), name, totals.of(name)) for name in ROLES)

    def _roster(self, totals: Totals) -> set[Voice]:
        return set().union(*(self.people[_household(rec)] for rec in totals.recordings.values()))


def _by_age(by_day: Table) -> Table:
    """Return the key child's sounds on each day, youngest first."""
    days = [own for own in by_day.records() if own["voice_type"] == VoiceType.KEY_CHILD]
    days = [own for own in days if own["age_months"] is not None]
    rows = [
        (
            *(own[name] for name in ("child", "day", "age_months", "analysed_s")),
            *(own.get(f"{name}_per_hour") for name in ("vocalizations", "speechlike", "cry_s")),
            _share(own.get("speechlike"), own["vocalizations"]),
            _share(own.get("canonical"), own.get("speechlike")),
        )
        for own in sorted(days, key=lambda own: own["age_months"])
    ]
    columns = ["child", "day", "age_months", "analysed_s", "vocalizations_per_hour"]
    columns += ["speechlike_per_hour", "cry_s_per_hour", "speechlike_share", "canonical_share"]
    return Table(columns, rows)


def _share(part: float | None, whole: float | None) -> float | None:
    return rounded(part / whole) if part is not None and whole else None


def _household(recording: Labelled) -> tuple[str, str]:
    """Return what the recordings share in which a name is taken for one person."""
    return recording.child, "" if recording.child else recording.labels or recording.name


def _facts(recording: Labelled) -> dict[str, Any]:
    known = {"child": recording.child, "family": recording.family} if recording.child else {}
    age = {} if recording.age_months is None else {"age_months": recording.age_months}
    return {**known, **age, **{f"lab {name}": text for name, text in recording.columns.items()}}


def _heading(fact: str, taken: Sequence[str]) -> str:
    """A lab's own column keeps its name, unless one of ours has it."""
    name = fact.removeprefix("lab ")
    return fact.replace(" ", "_") if name in (*taken, "child", "family", "age_months") else name


def _shared_facts(recordings: Iterable[Labelled], names: Sequence[str]) -> list[object]:
    """Return each fact on which the recordings agree. Ages are averaged."""
    facts = [_facts(rec) for rec in recordings]
    shared: list[object] = []
    for name in names:
        values = [own[name] for own in facts if own.get(name, "") != ""]
        if name == "age_months" and values:
            shared.append(rounded(statistics.fmean(values), 2))
        else:
            shared.append(values[0] if len(set(values)) == 1 else None)
    return shared


def _type_name(kind: VoiceType | None) -> str:
    return str(kind or UNTYPED)


def _name(day: Day) -> str:
    return day.parts[0][1].name


def _clock_hour(day: Day, hour: int) -> Key:
    assert day.midnight
    time = day.midnight + dt.timedelta(hours=hour)
    return day.child, time.date().isoformat(), time.hour
