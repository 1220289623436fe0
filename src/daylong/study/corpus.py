"""What the reference says of each clip, and of the whole corpus."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from daylong.turns import Span, Turn, VoiceType, crop, overlaps, total_duration

_GROUPS = {
    VoiceType.KEY_CHILD: "child",
    VoiceType.OTHER_CHILD: "child",
    VoiceType.WOMAN: "woman",
    VoiceType.MAN: "man",
}


def describe_clips(
    refs: Mapping[str, Sequence[Turn]], uems: Mapping[str, Sequence[Span]]
) -> pd.DataFrame:
    """Return a row for each clip, with the regression's predictors that come from the turns."""
    rows = {name: _describe(crop(refs.get(name, ()), uem), uem) for name, uem in uems.items()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("recording").sort_index()


def corpus_statistics(clips: pd.DataFrame, set_aside: int) -> pd.DataFrame:
    """`set_aside` counts the silent clips that stage 0 did not keep."""
    spoken = clips[clips.turns > 0]
    statistics = {
        "Clips with speech": len(spoken),
        "Clips without speech, in the pooled DER only": len(clips) - len(spoken),
        "Clips without speech, set aside unscored": set_aside,
        "Families": clips.family.nunique() or math.nan,
        "Annotated minutes": clips.duration_s.sum() / 60,
        "Speech, % of the time": 100 * clips.speech_s.sum() / clips.duration_s.sum(),
        "Overlap, % of the speech": 100 * _ratio(clips.overlap_s.sum(), clips.speech_s.sum()),
        "Turns": clips.turns.sum(),
        "Mean turn, s": _ratio((spoken.turn_s * spoken.turns).sum(), spoken.turns.sum()),
        "Speakers a clip, mean": spoken.speakers.mean(),
        "Speakers a clip, fewest": spoken.speakers.min(),
        "Speakers a clip, most": spoken.speakers.max(),
    }
    return pd.Series(statistics, name="value").dropna().rename_axis("statistic").reset_index()


def _describe(turns: Sequence[Turn], uem: Sequence[Span]) -> dict[str, float]:
    groups = list({t.speaker: _GROUPS[t.voice_type] for t in turns if t.voice_type}.values())
    duration, speech = total_duration(uem), total_duration(turns)
    overlap = total_duration(overlaps(turns))
    return {
        "duration_s": duration,
        "speech_s": speech,
        "overlap_s": overlap,
        "turns": len(turns),
        "speakers": len({turn.speaker for turn in turns}),
        "turn_s": _ratio(sum(turn.duration for turn in turns), len(turns)),
        "diversity": len(set(groups)) or math.nan,
        "adult_share": _ratio(len(groups) - groups.count("child"), len(groups)),
        "overlap_share": _ratio(overlap, speech),
        "speech_share": _ratio(speech, duration),
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
