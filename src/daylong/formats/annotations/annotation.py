"""What every annotation format converts to and from."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PureWindowsPath

from daylong.errors import InputError
from daylong.filenames import AUDIO_SUFFIXES
from daylong.formats.text import to_id
from daylong.turns import Span, Turn, crop, in_order, shift, subtract, union


@dataclass
class Annotation:
    """One recording's turns, and whatever else its file says about it."""

    turns: list[Turn] = field(default_factory=list)
    # The stretches that were annotated, sorted; None where the file does not say.
    stretches: list[Span] | None = None
    # How a stretch was chosen, such as "periodic", where that is known.
    sampling: dict[Span, str] = field(default_factory=dict)
    audio: Path | None = None
    duration: float | None = None
    # The file that held it.
    source: Path | None = None
    # False where the format has no recording ids, so that the id comes from a file name.
    named: bool = True
    # The recording as the file spells it, which may be a path; or empty.
    reference: str = ""
    # The labels that stand for people, where a format also has others; None if all do.
    people: set[str] | None = None
    # Whether times were taken for seconds with nothing in the file to show that they are.
    unit_is_assumed: bool = False
    # Whether `CHI` may be the key child or, as in VTC 1.0, other children.
    chi_is_doubtful: bool = False
    # The first fault in the lines of each label. It counts only if that label is used.
    faults: dict[str, InputError] = field(default_factory=dict)
    # Electronic sound is nobody, and so is kept apart from `turns`.
    electronic: list[Turn] = field(default_factory=list)
    # Stretches that were withdrawn, sorted. Nothing in them is analysed, shown or played.
    excluded: list[Span] = field(default_factory=list)
    # For each stretch, the seconds of the recording that one of its seconds stands for.
    weights: dict[Span, float] = field(default_factory=dict)
    # Clips that `daylong sample` drafted and nobody has touched. They are not among `stretches`.
    drafts: list[Span] = field(default_factory=list)
    # When the recording began, in local time, where the file says.
    start: datetime | None = None
    # The time in the audio and the length of each pause of the recorder, sorted.
    pauses: list[tuple[float, float]] = field(default_factory=list)

    def raise_any_fault(self) -> None:
        """For readers that use every label, and so can leave no faulty line out."""
        if self.faults:
            raise next(iter(self.faults.values()))


Annotations = dict[str, Annotation]


def recording_id(audio_name: str) -> str:
    """Return the id of a recording that is given by its id, or by its audio file's path."""
    if PureWindowsPath(audio_name).suffix.lower() in AUDIO_SUFFIXES:
        audio_name = PureWindowsPath(audio_name).stem
    return to_id(audio_name)


def sole_recording(path: Path, annotation: Annotation) -> Annotations:
    """Name the recording of a file that has no ids: after its linked audio, or after itself."""
    annotation.named = False
    return {to_id((annotation.audio or path).stem): annotation}


def without_excluded(annotation: Annotation, more: Iterable[Span] = ()) -> Annotation:
    """Return the annotation with `more` excluded too, and no turn in an excluded stretch."""
    if not (excluded := union([*annotation.excluded, *more])):
        return annotation
    return replace(cut_out(annotation, excluded), excluded=excluded)


def cut_out(annotation: Annotation, spans: Iterable[Span]) -> Annotation:
    rest = subtract([(0, math.inf)], spans)
    turns, electronic = crop(annotation.turns, rest), crop(annotation.electronic, rest)
    return replace(annotation, turns=in_order(turns), electronic=electronic)


def placed(clip: Annotation, offset: float) -> Annotation:
    """Return a clip's annotation on the timeline of the recording that it was cut from.

    Unless it marks stretches, it covers the clip: up to its last turn, if no length is known.
    """

    def moved(span: Span) -> Span:
        return round(span[0] + offset, 6), round(span[1] + offset, 6)

    end = clip.duration or max((turn.end for turn in clip.turns), default=0.0)
    return replace(
        clip,
        turns=shift(clip.turns, offset),
        electronic=shift(clip.electronic, offset),
        stretches=list(map(moved, [(0.0, end)] if clip.stretches is None else clip.stretches)),
        sampling={moved(span): kind for span, kind in clip.sampling.items()},
        weights={moved(span): weight for span, weight in clip.weights.items()},
        drafts=list(map(moved, clip.drafts)),
        excluded=list(map(moved, clip.excluded)),
        pauses=[(time + offset, length) for time, length in clip.pauses],
        audio=None,
        duration=None,
    )


def milliseconds(seconds: float) -> int:
    return round(1000 * seconds)
