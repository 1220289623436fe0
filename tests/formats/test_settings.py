from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pytest

from daylong.errors import InputError
from daylong.formats.settings import from_table, read_kaldi_options, to_table
from daylong.turns import VoiceType


@dataclass(frozen=True)
class Inner:
    size: int = 1

    def __post_init__(self):
        if self.size < 1:
            raise ValueError("size is below 1")


@dataclass(frozen=True)
class Outer:
    flag: bool = False
    rate: float = 0.5
    kind: Literal["diagonal", "full"] = "full"
    threshold: float | Literal["calibrated"] = "calibrated"
    folder: Path | None = None
    span: tuple[float, float] = (0.0, 1.0)
    names: tuple[str, ...] = ()
    voice: VoiceType = VoiceType.MAN
    inner: Inner = field(default_factory=Inner)


def test_values_take_their_declared_types():
    table = {"rate": 2, "threshold": 1, "folder": "a b", "span": [1, 2], "voice": "FEM"}
    outer = from_table(Outer, table | {"inner": {"size": 3}})
    assert outer == Outer(
        rate=2, threshold=1, folder=Path("a b"), span=(1, 2), voice=VoiceType.WOMAN, inner=Inner(3)
    )
    assert type(outer.rate) is float
    assert from_table(Outer, to_table(outer)) == outer
    assert from_table(Outer, to_table(Outer())) == Outer()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"inner": {"sise": 2}}, "unknown key 'inner.sise'; did you mean 'size'"),
        ({"inner": {"zzz": 2}}, "choose from: size"),
        ({"inner": {"size": 2.5}}, "'inner.size' is 2.5; expected int"),
        ({"inner": {"size": True}}, "expected int, got bool"),
        ({"inner": {"size": 0}}, r"\[inner\] size is below 1"),
        ({"inner": 3}, "expected object"),
        ({"flag": "false"}, "expected bool"),
        ({"rate": float("nan")}, "give a number"),
        ({"kind": "diag"}, "did you mean 'diagonal'"),
        ({"threshold": "calibrate"}, "did you mean 'calibrated'"),
        ({"names": "one"}, "expected array"),
        ({"span": [1]}, "expected array of length 2"),
    ],
)
def test_faults_name_the_key_and_the_remedy(table, message):
    with pytest.raises(ValueError, match=message):
        from_table(Outer, table)


def test_kaldi_options(tmp_path):
    conf = tmp_path / "mfcc.conf"
    conf.write_bytes(
        b"\xef\xbb\xbf# wide band\r\n--num-ceps=24  # why\r\n\r\n--dither=.5\r\n"
        b"--snip-edges=False\r\n--use-energy\r\n--window-type=povey"
    )
    assert read_kaldi_options(conf) == {
        "num_ceps": 24,
        "dither": 0.5,
        "snip_edges": False,
        "use_energy": True,
        "window_type": "povey",
    }
    conf.write_text("--dither=0\nnum_ceps = 24\n")
    with pytest.raises(InputError, match=r"mfcc.conf:2: .*--name=value"):
        read_kaldi_options(conf)
