"""The body of each script in local/: a preparer's options as a command line."""

import dataclasses
import typing
from pathlib import Path

from daylong.command import add_job_options, script_parser
from daylong.config import Corpus
from daylong.corpora import preparer
from daylong.runner.jobs import make_jobs
from daylong.stages.common.prepare import prepare_data


def prepare_from_arguments(name: str) -> None:
    module = preparer(name)
    parser = script_parser(f"Make a data directory; see docs/corpora.md.\n\n{module.__doc__}")
    parser.add_argument("out", type=Path, help="data directory to write")
    if name != "demo":
        is_open = hasattr(module, "downloads")
        otherwise = " (default: download it to downloads/, beside out)" if is_open else ""
        explanation = f"the corpus's folder{otherwise}"
        parser.add_argument("--source", type=Path, required=not is_open, help=explanation)
        parser.add_argument("--channel", type=int, metavar="K", help="channel to use, from 0")
    fields = dataclasses.fields(module.Options)
    for field in fields:
        flag, explanation = f"--{field.name.replace('_', '-')}", f"default: {field.default}"
        parser.add_argument(flag, default=field.default, help=explanation, **_parsing(field.type))
    add_job_options(parser)
    given = vars(parser.parse_args())
    options = {
        field.name: given[field.name] for field in fields if given[field.name] != field.default
    }
    corpus = Corpus(
        prepare=name, source=given.get("source"), channel=given.get("channel"), options=options
    )
    prepare_data(corpus, given["out"], make_jobs(given["cmd"], given["nj"]))


def _parsing(kind: typing.Any) -> dict[str, typing.Any]:
    if typing.get_origin(kind) is typing.Literal:
        return {"choices": typing.get_args(kind)}
    if typing.get_origin(kind) is tuple:
        return {"nargs": "+", "type": typing.get_args(kind)[0]}
    return {"type": kind}
