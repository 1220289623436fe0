"""Lay a study out as the estimator needs it: days, the clips sampled from them, and outcomes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from daylong.algorithms.estimation.correction import Clips, Days
from daylong.errors import InputError
from daylong.formats.text import some
from daylong.lab.agreement import amounts, is_reported
from daylong.lab.annotated_clips import REPRESENTATIVE, Clip
from daylong.lab.counts import HOUR, MEASURES
from daylong.lab.days import Labelled, alone
from daylong.lab.estimates.predictors import read_predictors
from daylong.lab.totals import ALL_ADULTS, ELECTRONIC, Totals, are_named, hourly_totals, summed
from daylong.turns import VoiceType, total_duration

log = logging.getLogger(__name__)

# A detail may be missing from this share of a group's annotated speech, which then adds nothing.
_MOST_LACKING = 0.02
# Clips whose weights add up to less of the time were drawn from only a part of it.
_LEAST_REPRESENTED = 0.85


@dataclass(frozen=True)
class Survey:
    outcomes: list[tuple[str, str]]  # a group and a measure for each column of the rates
    # False for an outcome that the automatic turns lack. Speech time then stands in for it.
    is_counted: np.ndarray
    days: Days
    recordings: list[list[Labelled]]  # each day's
    predictors: dict[str, np.ndarray]  # each (n_days,)
    clips: Clips
    clip_seconds: np.ndarray
    is_adapted: bool  # whether the model learnt from any of the recordings
    notes: list[str]  # what was left out, and why

    def note(self, text: str, names: Sequence[str] = ()) -> None:
        _note(self.notes, text, names)

    def names(self, days: np.ndarray) -> list[str]:
        return [rec.name for row in np.flatnonzero(days) for rec in self.recordings[row]]

    def only(self, days: np.ndarray) -> Survey:
        """Return the survey of the days where `days` is True."""
        kept = days[self.clips.day]
        clips = Clips(*(column[kept] for column in self.clips))
        return replace(
            self,
            days=Days(*(column[days] for column in self.days)),
            recordings=[self.recordings[row] for row in np.flatnonzero(days)],
            predictors={term: values[days] for term, values in self.predictors.items()},
            clips=clips._replace(day=(np.cumsum(days) - 1)[clips.day]),
            clip_seconds=self.clip_seconds[kept],
        )


def lay_out(
    recordings: Sequence[Labelled], clips: Sequence[Clip], predictors: Sequence[str]
) -> Survey:
    notes: list[str] = []
    recordings, clips = _usable(recordings, notes), _representative(clips, notes)
    terms = read_predictors(recordings, predictors)
    rows = defaultdict(list)
    for index, recording in enumerate(recordings):
        values = str([column[index] for column in terms.values()])
        whose = recording.family, recording.child or recording.family
        rows[*whose, recording.day or recording.name, values].append(index)
    days = [[recordings[index] for index in own] for own in rows.values()]
    totals = [summed(t for rec in day for t in hourly_totals(alone(rec)).values()) for day in days]
    hours = np.array([own.seconds / HOUR for own in totals])
    seconds = np.array([clip.seconds for clip in clips])

    outcomes, is_counted, *columns = zip(*_outcomes(totals, clips, notes), strict=True)
    whole, human, automatic = (np.array(column).T for column in columns)
    family, child = (
        np.unique([str(key[:parts]) for key in rows], return_inverse=True)[1] for parts in (1, 2)
    )
    day_of = {rec.name: row for row, day in enumerate(days) for rec in day}
    return Survey(
        outcomes=list(outcomes),
        is_counted=np.array(is_counted),
        days=Days(whole / hours[:, None], hours, child, family),
        recordings=days,
        predictors={term: v[[own[0] for own in rows.values()]] for term, v in terms.items()},
        clips=Clips(
            human=human * HOUR / seconds[:, None],
            automatic=automatic * HOUR / seconds[:, None],
            day=np.array([day_of[clip.recording.name] for clip in clips]),
            weight=_weights(clips, notes),
            learnt=np.array([clip.learnt for clip in clips]),
        ),
        clip_seconds=seconds,
        is_adapted=any(rec.learnt_from for rec in recordings),
        notes=notes,
    )


def _usable(recordings: Sequence[Labelled], notes: list[str]) -> list[Labelled]:
    if unknown := [rec.name for rec in recordings if not rec.family]:
        raise InputError(
            f"intervals need the family of {some(unknown)}; give --recordings, a table with "
            "the columns recording and child or family"
        )
    if unknown := [rec.name for rec in recordings if not rec.measured]:
        raise InputError(
            f"rates need the length of {some(unknown)}; give --audio, or duration_s in the table"
        )
    if empty := [rec.name for rec in recordings if not rec.covered]:
        _note(notes, "Left out, since none of their time was analysed", empty)
    return [rec for rec in recordings if rec.covered]


def _representative(clips: Sequence[Clip], notes: list[str]) -> list[Clip]:
    kept = [clip for clip in clips if clip.kind in REPRESENTATIVE]
    others = Counter(clip.kind for clip in clips if clip.kind not in REPRESENTATIVE)
    kinds = ", ".join(f"{count} {kind}" for kind, count in sorted(others.items()))
    if not kept:
        raise InputError(
            f"no annotated clip is known to be random or periodic ({kinds}); draw some with "
            "`daylong sample`, or name the tier of random ones code_random, or list them in --uem"
        )
    if others:
        _note(notes, f"Clips that are not known to be random correct nothing: {kinds}.")
    if learnt := sum(clip.learnt for clip in kept):
        _note(
            notes,
            f"The model learnt from {learnt} of the {len(kept)} clips, so they count by their "
            "annotation alone. Clips that it has not met would narrow the intervals more.",
        )
    return kept


def _weights(clips: Sequence[Clip], notes: list[str]) -> np.ndarray:
    """Share each recording's analysed time among its clips, by length and sampling weight."""
    _, recording = np.unique([clip.recording.name for clip in clips], return_inverse=True)
    lengths = {clip.recording.name: clip.recording.covered for clip in clips}
    analysed = np.array([total_duration(lengths[name]) for name in sorted(lengths)])
    weights = np.array([clip.seconds * (clip.weight or 1) for clip in clips])
    share = weights.sum() / analysed.sum()
    if all(clip.weight for clip in clips) and share < _LEAST_REPRESENTED:
        _note(
            notes,
            f"The clips stand for only {share:.0%} of their recordings' time. If they were drawn "
            "between two times of the clock, give the same --between; otherwise finish the rest.",
        )
    return weights * (analysed / np.bincount(recording, weights))[recording]


def _outcomes(
    days: Sequence[Totals], clips: Sequence[Clip], notes: list[str]
) -> Iterator[tuple[tuple[str, str], bool, np.ndarray, np.ndarray, np.ndarray]]:
    """Yield all that the annotations measure: the days' amounts, and both sides' in the clips."""
    annotated = [clip.human.totals for clip in clips]
    groups = [*map(str, VoiceType), ALL_ADULTS]
    if _all_name_people(clips):
        groups += ["mother", "father", "sibling"]
    if any(totals.electronic.any() for totals in annotated):
        groups.append(ELECTRONIC)
    patchy = []
    for group in groups:
        human = amounts(annotated, group).T
        automatic = amounts([*days, *(clip.automatic.totals for clip in clips)], group).T
        speech = human[MEASURES.index("speech_s")]
        for measure, truth, guess in zip(MEASURES, human, automatic, strict=True):
            lacking = speech[np.isnan(truth)].sum()
            if np.isnan(truth).all() or lacking == speech.sum() > 0:
                continue
            if not is_reported(group, measure):
                continue
            if lacking > _MOST_LACKING * speech.sum():
                patchy.append(f"{measure} of {group}")
                continue
            is_counted = not np.isnan(guess).any()
            guess = guess if is_counted else automatic[MEASURES.index("speech_s")]
            whole, inside = np.split(guess, [len(days)])
            yield (group, measure), is_counted, whole, np.nan_to_num(truth), inside
    if patchy:
        _note(notes, "Not estimated, since only some files annotate them", patchy)


def _all_name_people(clips: Sequence[Clip]) -> bool:
    named = {clip.recording.family for clip in clips if are_named(clip.human.totals.people)}
    return named == {clip.recording.family for clip in clips}


def _note(notes: list[str], text: str, names: Sequence[str] = ()) -> None:
    notes.append(f"{text}: {some(names)}." if names else text)
    log.warning("%s", notes[-1])
