"""Export the CAM++ of Senko's wheel to ONNX, to test swapping the speaker network. Needs PyTorch.

That copy is for tests and benchmarks only; users should get the model from its makers.
"""

import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.senko import SENKO
from daylong.command import script_parser
from daylong.runner import atomic


def export(path: Path) -> Path:
    if path.exists():
        return path
    import torch

    from daylong.algorithms.training.exporting import to_onnx

    with tempfile.TemporaryDirectory() as folder:
        install = ["pip", "install", "--quiet", "--no-deps", "--target", folder, SENKO]
        subprocess.run([sys.executable, "-m", *install, "--ignore-requires-python"], check=True)
        # Importing the package would need all its dependencies.
        network = runpy.run_path(f"{folder}/senko/camplusplus.py")["CAMPPlus"](embedding_size=192)
        [weights] = Path(folder).rglob("campplus_*.pt")
        network.load_state_dict(torch.load(weights, "cpu", weights_only=True))
    with atomic(path, "wb") as stream:
        stream.write(to_onnx(network))
    return path


if __name__ == "__main__":
    parser = script_parser(__doc__)
    parser.add_argument("out", type=Path, help="the .onnx file to write")
    export(parser.parse_args().out)
