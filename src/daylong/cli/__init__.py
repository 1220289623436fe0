"""The `daylong` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from daylong import __version__, command

SUBCOMMANDS = {
    "diarize": "find who speaks when in recordings",
    "score": "compare turns with a reference: DER, JER and voice-type F-scores",
    "convert": "convert annotations from one format to another",
    "measure": "count speech time, vocalizations and conversational turns",
    "page": "make a page on which to browse and hear a day",
    "sample": "pick clips to annotate, as blank or pre-filled ELAN files",
    "enrol": "learn named people's voices from annotated turns",
    "withdraw": "remove stretches from an output folder and all that was made from it",
    "name": "make a page on which to name each family's voices by ear",
    "adapt": "teach a model from a lab's own annotations",
    "estimate": "correct the counts with annotated clips, with intervals",
    "example": "make a small, made-up lab to try the commands on",
}


def main(argv: Sequence[str] | None = None) -> NoReturn:
    command.run(lambda: _dispatch(sys.argv[1:] if argv is None else argv))


def _dispatch(argv: Sequence[str]) -> int | None:
    parser = argparse.ArgumentParser("daylong", description="Who spoke when in daylong audio.")
    parser.add_argument("--version", action="version", version=f"daylong {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in SUBCOMMANDS.items():
        subparser = subparsers.add_parser(
            name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if name in argv[:1]:  # Only the chosen subcommand pays for its imports.
            module = import_module(f"{__name__}.{name}")
            subparser.description = module.__doc__
            module.add_arguments(subparser)
    args = parser.parse_args(argv)
    return module.run(args)
