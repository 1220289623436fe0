import errno
import io
import json
import logging
import math
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daylong.runner import atomic, group_blocks, progress
from daylong.runner.codec import decode, encode
from daylong.runner.records import Record
from daylong.turns import Turn, VoiceType, union

ATOMS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
VALUES = st.recursive(
    ATOMS | st.builds(Path, st.text()) | st.sampled_from(VoiceType),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(ATOMS, inner),
    max_leaves=8,
)


def sent(value):
    return decode(json.loads(json.dumps(encode(value))))


@given(VALUES)
def test_arguments_reach_a_job_unchanged(value):
    assert repr(sent(value)) == repr(value)


def test_so_do_tasks_and_typed_values():
    turns = [Turn(0.0, np.float64(1.5), "a", VoiceType.MAN), Turn(2, math.inf, "b")]
    assert sent(partial(union, turns, max_gap=1))() == [(0.0, math.inf)]
    record = Record(1, "f", "v", "d", {"a": (1,)}, {})
    assert sent(record) == record


@pytest.mark.parametrize("value", [np.zeros(2), lambda: None])
def test_what_cannot_be_sent_is_refused(value):
    with pytest.raises(TypeError):
        encode(value)


@given(st.lists(st.floats(0, 500), max_size=60), st.integers(1, 9))
def test_blocks_keep_every_item_in_order(durations, at_most):
    blocks, totals = group_blocks(durations, float, seconds=100, at_most=at_most)
    assert [item for block in blocks for item in block] == durations
    assert totals == pytest.approx([sum(block) for block in blocks])
    assert len(blocks) <= at_most


def test_a_few_accumulators_share_evenly_between_two_jobs():
    assert group_blocks([1.0] * 280, float, seconds=100)[1] == [100, 100, 80]
    assert group_blocks([1.0] * 280, float, seconds=100, at_most=32)[1] == [70] * 4


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path):
    def overflow(path):
        with atomic(path) as stream:
            stream.write("new")
            raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "rttm").write_text("old")
    with pytest.raises(OSError, match="rttm"):
        overflow(tmp_path / "rttm")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("rttm", "old")]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_bar_on_a_terminal_and_lines_elsewhere(monkeypatch, caplog, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(import_module("daylong.runner.progress"), "_SECONDS_BETWEEN_LINES", 0)
    with caplog.at_level(logging.INFO), progress("mfcc", 4) as advance:
        advance(1)
    assert ("\rmfcc" in screen.getvalue()) == is_terminal
    assert caplog.messages == ([] if is_terminal else ["mfcc: 25%"])
