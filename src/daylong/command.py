"""What every command shares: its common options, its logging, and errors as one line."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from daylong.collector import rare_collections
from daylong.errors import InputError, describe


def script_parser(doc: str | None) -> argparse.ArgumentParser:
    """Return a parser whose help is the script's docstring."""
    return argparse.ArgumentParser(
        description=doc, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def step_parser(doc: str | None, jobs: bool = True) -> argparse.ArgumentParser:
    """Return a parser with --config, --check and, for a stage that fans out, --nj and --cmd."""
    parser = script_parser(doc)
    parser.add_argument("--config", type=Path, metavar="FILE", help="the regime's TOML file")
    add_check_option(parser)
    if jobs:
        add_job_options(parser)
    return parser


class _Check(argparse.Action):
    def __call__(self, *_: object, **__: object) -> None:
        from daylong.runner.stage import CHECKING

        CHECKING.set(True)


def add_check_option(parser: argparse.ArgumentParser) -> None:
    purpose = "compute nothing, and fail if the output is there but outdated"
    parser.add_argument("--check", action=_Check, nargs=0, help=purpose)


def add_job_options(parser: argparse.ArgumentParser, nj: int = 1) -> None:
    parser.add_argument(
        "--nj", type=positive, default=nj, metavar="J", help="parallel jobs (default: %(default)s)"
    )
    parser.add_argument(
        "--cmd",
        default="local",
        help="what runs the jobs: local (default), slurm with options, or a Kaldi-style launcher",
    )


def positive(text: str) -> int:
    """An argparse type: a whole number from 1."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


@rare_collections()
def run(main: Callable[[], int | None]) -> NoReturn:
    """Call `main` with logging set up, and exit with its status."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("daylong").setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):  # On Windows, a pipe may not take every name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(main() or 0)
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (InputError, OSError, MemoryError) as error:
        print(f"error: {describe(error)}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        print("interrupted; the same command carries on from here", file=sys.stderr)
        sys.exit(130)
