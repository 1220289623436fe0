import pytest

from daylong.algorithms.score_settings import ScoreSettings
from daylong.errors import InputError
from daylong.formats.annotations import write_rttm, write_uem
from daylong.formats.tables import read_table
from daylong.stages.common.der import score_turns
from daylong.turns import Turn


@pytest.fixture
def data(tmp_path):
    write_rttm(tmp_path / "data/ref.rttm", {"a": [Turn(0, 4, "A")], "b": [Turn(0, 2, "B")]})
    write_uem(tmp_path / "data/ref.uem", dict.fromkeys("abc", ((0, 10),)))
    (tmp_path / "data/wav.scp").write_text("a a.wav\nb b.wav\nc c.wav\n")
    write_rttm(tmp_path / "turns/rttm", {"a": [Turn(1, 4, "1")]})
    return tmp_path / "data"


def test_every_clip_gets_a_row_and_a_new_collar_is_rescored(data, tmp_path):
    for collar, ders in [(0, ["25.0", "100.0", ""]), (1, ["0.0", "", ""])]:
        score_turns(data, tmp_path / "turns", tmp_path / "der", ScoreSettings(collar))
        assert [row["der"] for row in read_table(tmp_path / "der/scores.csv", ["der"])] == ders


def test_a_corpus_without_a_reference(data, tmp_path):
    (data / "ref.rttm").unlink()
    with pytest.raises(InputError, match="give the corpus annotations"):
        score_turns(data, tmp_path / "turns", tmp_path / "der", ScoreSettings())
