"""The decorator that makes a function a stage: locked, recorded, resumed and never stale."""

import dataclasses
import inspect
import json
import os
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

from daylong import __version__
from daylong.errors import InputError
from daylong.runner.fingerprints import fingerprint
from daylong.runner.records import Record, change, read_record
from daylong.runner.updating import update

Arguments = ParamSpec("Arguments")

# Set for the stages that `--stage` passes over: they only say whether they are outdated.
CHECK_ONLY = "DAYLONG_CHECK_ONLY"


def stage(
    number: int, **makers: int
) -> Callable[[Callable[Arguments, None]], Callable[Arguments, None]]:
    """Run the function only if its directory `out` is not up to date.

    Every `Path` among its other arguments, however deeply held, is an input, and everything else
    but `jobs` is a setting. `makers` gives the number of the stage that makes each input.
    """

    def decorate(function: Callable[Arguments, None]) -> Callable[Arguments, None]:
        @wraps(function)
        def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
            call = inspect.signature(function).bind(*args, **kwargs)
            call.apply_defaults()
            given = {k: v for k, v in call.arguments.items() if k not in ("out", "jobs")}
            out = Path(call.arguments["out"]).resolve()
            checking = os.environ.get(CHECK_ONLY)
            found = read_record(out) if checking else None
            if checking and found is None:
                return
            settings, inputs = _describe(given, makers, found.inputs if found else {})
            wanted = Record(number, function.__name__, __version__, str(out), settings, inputs)
            if found is None:
                update(wanted, lambda: function(*args, **kwargs))
            elif found != wanted:
                raise InputError(f"outdated, as {change(found, wanted)}; rerun stage {number}", out)

        return run

    return decorate


def scratch(out: Path) -> Path:
    """Return a folder that outlives an interruption, and is removed when the stage ends."""
    folder = out.resolve() / "tmp"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _describe(
    given: dict[str, Any], makers: dict[str, int], may_be_deleted: dict[str, str]
) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the arguments as plain settings, and the fingerprints of the paths among them."""
    inputs: dict[str, str] = {}

    def plain(value: Any, maker: int | None) -> Any:
        if isinstance(value, Path):
            name = str(value.resolve())
            if not value.exists() and name not in may_be_deleted:
                remedy = "check the path" if maker is None else f"run stage {maker} first"
                raise InputError(f"not found; {remedy}", value)
            inputs[name] = fingerprint(value) if value.exists() else may_be_deleted[name]
            return f"input {list(inputs).index(name) + 1}"
        if dataclasses.is_dataclass(value):
            value = {f.name: getattr(value, f.name) for f in dataclasses.fields(value)}
        if isinstance(value, Mapping):
            return {str(key): plain(item, maker) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item, maker) for item in value]
        return value

    settings = {name: plain(value, makers.get(name)) for name, value in given.items()}
    return json.loads(json.dumps(settings)), inputs
