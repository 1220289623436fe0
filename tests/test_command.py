import numpy as np
import pytest

from daylong.command import run


def test_running_out_of_memory_gets_one_line(capsys):
    with pytest.raises(SystemExit) as stop:
        run(lambda: np.empty(1 << 60, np.int8))
    assert stop.value.code == 1
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("error: out of memory; ")
