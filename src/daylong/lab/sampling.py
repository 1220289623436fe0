"""Choose clips of a recording for people to annotate."""

from bisect import bisect
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from daylong.errors import InputError
from daylong.lab.exchanges import exchange_spans
from daylong.turns import Span, Turn, subtract


class Request(NamedTuple):
    method: str
    clips: int
    length: float
    every: float | None = None
    """For periodic clips: seconds from one start to the next. It then decides their number."""


def pick_clips(
    turns: Sequence[Turn],
    free: Sequence[Span],
    requests: Sequence[Request],
    rng: np.random.Generator,
) -> dict[str, list[Span]]:
    """Return each method's clips, which lie inside `free` and do not overlap.

    Periodic and random clips are placed first, so that taking the busiest stretches does not
    leave them only the quiet ones. Fewer clips come back where no more fit.
    """
    picked = {}
    for request in sorted(requests, key=lambda request: METHODS.index(request.method)):
        if not free or not request.clips:
            starts = []
        elif request.method == "periodic":
            starts = _periodic(free, request)
        elif request.method == "random":
            starts = _random(free, request, rng)
        else:
            starts = _highest(_INTEREST[request.method](turns), free, request, rng)
        picked[request.method] = sorted((start, start + request.length) for start in starts)
        free = subtract(free, picked[request.method])
    return picked


def _periodic(free: Sequence[Span], request: Request) -> list[float]:
    if request.every is None:
        slots = _starts(free, request.length, step=request.length)
        count = min(request.clips, len(slots))
        return [float(slots[int((index + 0.5) * len(slots) / count)]) for index in range(count)]
    starts = _starts([(free[0][0], free[-1][1])], request.length, step=request.every).tolist()
    return [start for start in starts if not subtract([(start, start + request.length)], free)]


def _random(free: Sequence[Span], request: Request, rng: np.random.Generator) -> list[float]:
    """Draw from back-to-back slots, so that every clip that could fit does."""
    shifted = [
        (start + rng.integers(int((end - start) % request.length) + 1), end) for start, end in free
    ]
    slots = _starts(shifted, request.length, step=request.length)
    return rng.permutation(slots)[: request.clips].tolist()


def _highest(
    interest: list[tuple[float, float, float]],
    free: Sequence[Span],
    request: Request,
    rng: np.random.Generator,
) -> list[float]:
    """Take the best clip that starts on a whole second, then the best that avoids it, and so on."""
    starts = rng.permutation(_starts(free, request.length, step=1.0))  # ties fall by the seed
    scores = _amount_before(interest, starts + request.length) - _amount_before(interest, starts)
    scores = scores.round(3)
    chosen: list[float] = []
    for start in starts[np.argsort(-scores, kind="stable")[: np.sum(scores > 0)]].tolist():
        at = bisect(chosen, start)
        if all(abs(start - other) >= request.length for other in chosen[max(at - 1, 0) : at + 1]):
            chosen.insert(at, start)
            if len(chosen) == request.clips:
                break
    return chosen


def _starts(free: Sequence[Span], length: float, step: float) -> np.ndarray:
    return np.concatenate([np.arange(start, end - length + 1e-6, step) for start, end in free])


def _amount_before(interest: list[tuple[float, float, float]], times: np.ndarray) -> np.ndarray:
    """Integrate (start, end, rate) triples from the beginning up to each time."""
    starts, ends, rates = np.array([(0.0, 0.0, 0.0), *interest]).T
    edges = np.concatenate([starts, ends])
    order = edges.argsort()
    rate = np.concatenate([rates, -rates])[order].cumsum()
    return np.interp(times, edges[order], np.r_[0, (rate[:-1] * np.diff(edges[order])).cumsum()])


def _talk(turns: Sequence[Turn]) -> list[tuple[float, float, float]]:
    return [(turn.start, turn.end, 1.0) for turn in turns]


def _turn_taking(turns: Sequence[Turn]) -> list[tuple[float, float, float]]:
    """Spread one point over each LENA-style turn, so that whole exchanges score best."""
    if turns and not any(turn.voice_type for turn in turns):
        raise InputError("turn-taking needs voice types; diarize with a model that gives them")
    return [(start, end, 1 / (end - start)) for start, end in exchange_spans(turns)]


def _doubt(turns: Sequence[Turn]) -> list[tuple[float, float, float]]:
    doubts = [(t.start, t.end, 1 - t.confidence) for t in turns if t.confidence is not None]
    if turns and not doubts:
        raise InputError("the turns have no confidences; use the RTTM from `daylong diarize`")
    return doubts


_INTEREST: dict[str, Callable[[Sequence[Turn]], list[tuple[float, float, float]]]] = {
    "turn-taking": _turn_taking,
    "talk": _talk,
    "uncertain": _doubt,
}
BY_CHANCE = ("periodic", "random")  # the clips that stand for their whole recording
METHODS = (*BY_CHANCE, *_INTEREST)
