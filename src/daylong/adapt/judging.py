"""Keep the parts that help on held-out folds."""

from collections.abc import Callable, Sequence
from operator import attrgetter, methodcaller
from typing import NamedTuple

from daylong.adapt.material import Material
from daylong.adapt.trials import SAME, Scales, Trials
from daylong.algorithms.adaptation.parts import Part
from daylong.algorithms.adaptation.tallies import Tally, helps, total

# Of those that do equally well, the first is taken.
_SCALINGS = (
    SAME,
    *map(Scales, (-0.75, 0.75, -1.5, 1.5)),
    # Where a recorder blurs the x-vectors, the adapted voice types deserve more say.
    *(Scales(threshold, type_weight=2, sure_type=1 / 8) for threshold in (0, 0.75, 1.5)),
)
_speaker_error = methodcaller("error", Part.INDIVIDUALS)
_der = attrgetter("score.der")


class Verdict(NamedTuple):
    tried: list[Part]  # those of which enough is annotated
    used: list[Part]
    before: Tally
    after: Tally  # with the parts that are used
    scales: Scales
    words_per_syllable: float


def judge(trials: Trials) -> Verdict:
    """Choose the network's outputs, then the clustering's scales, then the rate of words."""
    scalings = _SCALINGS if _shows_individuals(trials.material) else [SAME]
    before = trials.run([], [SAME])[SAME]
    tried, used = [*trials.lessons.curves], _choose_outputs(trials, before, scalings)
    tallies = trials.run(used, scalings)
    after, scales = tallies[SAME], SAME
    if len(scalings) > 1:
        tried.append(Part.INDIVIDUALS)
        best, scaled = _choose_scales(tallies)
        if best != SAME and all(helps(after, scaled, error) for error in (_speaker_error, _der)):
            used, after, scales = [*used, Part.INDIVIDUALS], scaled, best
    rate = trials.system.config.words.per_syllable
    before = _with_words(before, lambda _: rate)
    counted, refitted = _with_words(after, lambda _: rate), _with_words(after, _fit_rate)
    if sum(fold.words.all(1).any() for fold in after) >= 2:
        tried.append(Part.WORDS)
        if helps(counted, refitted, methodcaller("error", Part.WORDS)):
            used, counted, rate = [*used, Part.WORDS], refitted, round(_fit_rate(total(after)), 3)
    return Verdict(tried, used, total(before), total(counted), scales, rate)


def _choose_outputs(trials: Trials, before: list[Tally], scalings: Sequence[Scales]) -> list[Part]:
    """Judge speech first and alone, since finding it better lowers every other error too."""

    def helpful(used: list[Part], parts: list[Part], old: Tally, scales: Scales) -> list[Part]:
        while parts:
            new = total(trials.run([*used, *parts], scalings)[scales])
            kept = [part for part in parts if new.error(part) < old.error(part)]
            if Part.SPEECH in kept and _speaker_error(new) >= _speaker_error(old):
                kept.remove(Part.SPEECH)  # It also moves the cuts between speakers.
            if kept == parts:
                break
            parts = kept  # They affect each other, so the rest are tried again.
        return [*used, *parts]

    taught = list(trials.lessons.curves)
    used = helpful([], [part for part in taught if part is Part.SPEECH], total(before), SAME)
    # Better types do not show while everybody is merged, so they are judged at the best scales.
    tallies = trials.run(used, scalings)
    scales, _ = _choose_scales(tallies)
    others: list[Part] = [part for part in taught if part is not Part.SPEECH]
    return helpful(used, others, total(tallies[scales]), scales)


def _shows_individuals(material: Material) -> bool:
    """Recordings of one person each, or of voice types alone, would teach that people are alike."""
    crowded = {name for name in material.turns if len(material.speakers(name)) > 1}
    folds = (fold for fold in range(material.n_folds) if crowded & material.spans(fold).keys())
    return len([*folds]) >= 2 and all(map(material.has_individuals, crowded))


def _choose_scales(tallies: dict[Scales, list[Tally]]) -> tuple[Scales, list[Tally]]:
    """Return the best scales, and each fold's errors at those that are best for the others."""

    def best(folds: Sequence[int]) -> Scales:
        return min(tallies, key=lambda key: _speaker_error(total(tallies[key][k] for k in folds)))

    folds = range(len(tallies[SAME]))
    return best(folds), [tallies[best([k for k in folds if k != fold])][fold] for fold in folds]


def _fit_rate(tally: Tally) -> float:
    words, syllables = tally.words.sum(0)
    return float(words / max(syllables, 1))


def _with_words(tallies: Sequence[Tally], rate: Callable[[Tally], float]) -> list[Tally]:
    """Turn each fold's syllables into words, at a rate that is found from the other folds."""
    return [
        own._replace(words=own.words * [1, rate(total([*tallies[:k], *tallies[k + 1 :]]))])
        for k, own in enumerate(tallies)
    ]
