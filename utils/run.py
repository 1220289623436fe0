#!/usr/bin/env python3
"""Run numbered jobs on this machine, as Kaldi's run.pl does.

usage: utils/run.py [--max-jobs-run K] [JOB=1:N] LOG COMMAND...

Each job's number replaces JOB in LOG and COMMAND. No shell reads COMMAND, so
each argument arrives as it was given; for a pipeline, use bash -c.
"""

from daylong.command import run
from daylong.runner.launchers.standalone import launch

if __name__ == "__main__":
    run(lambda: launch("local", __doc__))
