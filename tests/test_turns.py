import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daylong.turns import (
    Sound,
    Turn,
    VoiceType,
    aclew_name,
    aclew_voice_type,
    crop,
    intersect,
    merge_turns,
    merge_voices,
    solo_turns,
    subtract,
    union,
)

SPANS = st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=6)


def ticks(spans):
    return {tick for start, end, *_ in spans for tick in range(int(start), int(end))}


@given(SPANS, SPANS)
def test_spans_behave_as_sets_of_moments(left, right):
    assert ticks(union(left)) == ticks(left)
    assert ticks(intersect(left, right)) == ticks(left) & ticks(right)
    assert ticks(subtract(left, right)) == ticks(left) - ticks(right)
    assert np.all(np.diff(np.ravel(union(left))) > 0)


@given(SPANS, SPANS, SPANS)
def test_solo_turns_are_where_nobody_else_speaks(a, b, c):
    solo = solo_turns(
        Turn(*span, who) for who, own in zip("abc", (a, b, c), strict=True) for span in own
    )
    assert ticks(turn for turn in solo if turn.speaker == "a") == ticks(a) - ticks(b + c)


@pytest.mark.parametrize("kind", VoiceType)
def test_a_name_declares_its_type(kind):
    assert aclew_voice_type(aclew_name(kind, 12)) is kind
    assert aclew_voice_type(f"family3_{aclew_name(kind, 1).lower()}") is kind


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 5), st.sampled_from(Sound))), SPANS)
def test_merging_and_cropping_lose_no_sound_and_no_word(made, spans):
    turns = [Turn(start, start + size, "a", sound=sound, words=size) for start, size, sound in made]
    merged = merge_turns(turns)
    for sound in Sound:
        before, after = ([t for t in own if t.sound is sound] for own in (turns, merged))
        assert ticks(after) == ticks(before)
    assert merge_voices(merged) == merge_voices(turns)
    parts = crop(merged, spans) + crop(merged, subtract([(0, 30)], spans))
    assert sum(turn.words for turn in parts) == pytest.approx(sum(turn.words for turn in turns))


def test_speech_is_not_joined_across_a_cry():
    sounds = [Sound.SPEECH, Sound.SPEECH, Sound.CRY, Sound.SPEECH]
    turns = [Turn(n, n + 0.5, "a", None, n / 10, sound) for n, sound in enumerate(sounds)]
    assert merge_turns(turns, max_gap=5) == [
        turns[0]._replace(end=1.5, confidence=0.05),
        *turns[2:],
    ]
