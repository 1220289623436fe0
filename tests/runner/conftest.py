import os
import shutil
import subprocess
from pathlib import Path

import pytest
from runner.toy import eventually


@pytest.fixture(scope="session")
def slurm(tmp_path_factory):
    """Start a real Slurm of our own. Return the words that put a command within its reach."""
    search = os.environ["PATH"] + ":/usr/sbin"
    tools = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "nsenter")
    installed = all(shutil.which(tool, path=search) for tool in tools)
    if not installed or subprocess.run(["unshare", "--net", "true"]).returncode:
        give_up = pytest.fail if os.environ.get("DAYLONG_REQUIRE_SLURM") else pytest.skip
        give_up(f"needs root and the programs {', '.join(tools)}")

    folder = tmp_path_factory.mktemp("slurm")
    with (folder / "script.log").open("w") as log:
        script = Path(__file__).with_name("private_slurm.sh")
        cluster = subprocess.Popen([script, folder], stdout=log, stderr=log)
    try:
        eventually(lambda: (folder / "ready").exists() or cluster.poll() is not None)
        assert cluster.poll() is None, (folder / "script.log").read_text()
        network = f"--net=/proc/{cluster.pid}/ns/net"
        yield ["nsenter", network, "env", f"SLURM_CONF={folder}/slurm.conf"]
    finally:
        cluster.kill()
        cluster.wait()
