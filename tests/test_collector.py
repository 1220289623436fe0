import gc

import pytest

from daylong import api


def test_the_api_collects_rarely_and_leaves_the_callers_setting_alone(tmp_path):
    lines = (f"SPEAKER day 1 {second}.0 0.5 <NA> <NA> FA1 <NA> <NA>\n" for second in range(5000))
    (tmp_path / "day.rttm").write_text("".join(lines))
    api.measure(tmp_path / "day.rttm")  # so that its imports are done
    before, collections = gc.get_threshold(), gc.get_stats()[0]["collections"]
    api.measure(tmp_path / "day.rttm")
    assert gc.get_stats()[0]["collections"] - collections <= 2
    with pytest.raises(api.InputError):
        api.measure(tmp_path / "missing.rttm")
    assert gc.get_threshold() == before
