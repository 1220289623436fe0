#!/usr/bin/env python3
"""Run numbered jobs as a Slurm array and wait for them, as Kaldi's slurm.pl does.

usage: utils/slurm.py [OPTIONS] [JOB=1:N] LOG COMMAND...

--num-threads T and --max-jobs-run K set each job's CPUs and cap the running
jobs. Any other --name value goes to sbatch, such as --mem, --time, --partition
and --account. LOG and COMMAND are read as utils/run.py reads them.
"""

from daylong.command import run
from daylong.runner.launchers.standalone import launch

if __name__ == "__main__":
    run(lambda: launch("slurm", __doc__))
