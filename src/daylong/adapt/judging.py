"""Keep the parts that help on held-out folds."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter, methodcaller
from typing import NamedTuple

from daylong.adapt.material import Material
from daylong.adapt.trials import Trials
from daylong.algorithms.adaptation.parts import Part
from daylong.algorithms.adaptation.tallies import Tally, helps, total

_STEPS = (0.0, -0.75, 0.75, -1.5, 1.5, 2.25)  # of speakers.threshold; of equals, the first is taken
_speaker_error = methodcaller("error", Part.INDIVIDUALS)
_der = attrgetter("score.der")


class Verdict(NamedTuple):
    tried: list[Part]  # those of which enough is annotated
    used: list[Part]
    before: Tally
    after: Tally  # with the parts that are used
    step: float  # of speakers.threshold
    words_per_syllable: float
    is_tuned: bool | None  # None if fine-tuning was not tried


def judge(trials: Trials, tuned: Trials | None = None) -> Verdict:
    """`tuned` tries fine-tuned networks, which are kept whole if they beat the best heads."""
    steps = _STEPS if _shows_individuals(trials.material) else _STEPS[:1]
    before = trials.run([], [0.0])[0.0]
    tried, used = [*trials.lessons.taught], _choose_heads(trials, before, steps)
    tallies, is_tuned = trials.run(used, steps), None
    if tuned:
        rivals = tuned.run(tried, steps)
        if is_tuned := helps(tallies[0.0], rivals[0.0], partial(_summed_error, tried)):
            used, tallies = [*tried], rivals
    after, step = tallies[0.0], 0.0
    if len(steps) > 1:
        tried.append(Part.INDIVIDUALS)
        best, stepped = _choose_step(tallies)
        if best and all(helps(after, stepped, error) for error in (_speaker_error, _der)):
            used, after, step = [*used, Part.INDIVIDUALS], stepped, best
    rate = trials.system.config.words.per_syllable
    old, new = _with_words(after, lambda _: rate), _with_words(after, _fit_rate)
    if sum(own.words.all(1).any() for own in after) >= 2:
        tried.append(Part.WORDS)
    is_better = Part.WORDS in tried and helps(old, new, methodcaller("error", Part.WORDS))
    return Verdict(
        tried,
        [*used, Part.WORDS] if is_better else used,
        total(_with_words(before, lambda _: rate)),
        total(new if is_better else old),
        step,
        round(_fit_rate(total(after)), 3) if is_better else rate,
        is_tuned,
    )


def _choose_heads(trials: Trials, before: list[Tally], steps: Sequence[float]) -> list[Part]:
    """Judge speech first and alone, since finding it better lowers every other error too."""

    def helpful(used: list[Part], parts: list[Part], old: list[Tally], step: float) -> list[Part]:
        while parts:
            new = trials.run([*used, *parts], steps)[step]
            kept = [part for part in parts if helps(old, new, methodcaller("error", part))]
            if Part.SPEECH in kept and not helps(old, new, _speaker_error):
                kept.remove(Part.SPEECH)  # It also moves the cuts between speakers.
            if kept == parts:
                break
            parts = kept  # They affect each other, so the rest are tried again.
        return [*used, *parts]

    taught = trials.lessons.taught
    used = helpful([], [part for part in taught if part is Part.SPEECH], before, 0.0)
    # Better types do not show while everybody is merged, so they are judged at the best step.
    tallies = trials.run(used, steps)
    step, _ = _choose_step(tallies)
    return helpful(used, [part for part in taught if part is not Part.SPEECH], tallies[step], step)


def _summed_error(parts: Sequence[Part], tally: Tally) -> float:
    errors = (tally.error(part) for part in {*parts, Part.INDIVIDUALS})
    return math.fsum(error for error in errors if not math.isnan(error))


def _shows_individuals(material: Material) -> bool:
    """Recordings of one person each, or of voice types alone, would teach that people are alike."""
    crowded = {name for name in material.turns if len(material.speakers(name)) > 1}
    folds = (fold for fold in range(material.n_folds) if crowded & material.spans(fold).keys())
    return len([*folds]) >= 2 and all(map(material.has_individuals, crowded))


def _choose_step(tallies: dict[float, list[Tally]]) -> tuple[float, list[Tally]]:
    """Return the best step, and each fold's errors at the step that is best for the others."""

    def best(folds: Sequence[int]) -> float:
        return min(tallies, key=lambda step: _speaker_error(total(tallies[step][k] for k in folds)))

    folds = range(len(tallies[0.0]))
    return best(folds), [tallies[best([k for k in folds if k != own])][own] for own in folds]


def _fit_rate(tally: Tally) -> float:
    words, syllables = tally.words.sum(0)
    return float(words / max(syllables, 1))


def _with_words(tallies: Sequence[Tally], rate: Callable[[Tally], float]) -> list[Tally]:
    """Turn each fold's syllables into words, at a rate that is found from the other folds."""
    return [
        own._replace(words=own.words * [1, rate(total([*tallies[:k], *tallies[k + 1 :]]))])
        for k, own in enumerate(tallies)
    ]
