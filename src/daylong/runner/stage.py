"""The decorator that makes a function a stage: locked, recorded, resumed and never stale."""

import dataclasses
import inspect
import json
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

from daylong import __version__
from daylong.errors import InputError
from daylong.runner.compatibility import is_between, without_unused_additions
from daylong.runner.files import is_throwaway
from daylong.runner.fingerprints import fingerprint
from daylong.runner.records import Record, change, read_record
from daylong.runner.updating import update

Arguments = ParamSpec("Arguments")

# Set by `--check`: stages then compute nothing, and fail if they are outdated.
CHECKING = ContextVar("checking", default=False)


def stage(
    number: int, *, since: str = "0.1.0", **makers: int
) -> Callable[[Callable[Arguments, None]], Callable[Arguments, None]]:
    """Run the function only if its directory `out` is not up to date.

    Every `Path` among its other arguments, however deeply held, is an input, and everything else
    but `jobs` is a setting. `makers` gives the number of the stage that makes each input.
    `since` is the release in which the stage's results last changed; older ones are redone.
    """

    def decorate(function: Callable[Arguments, None]) -> Callable[Arguments, None]:
        @wraps(function)
        def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
            call = inspect.signature(function).bind(*args, **kwargs)
            call.apply_defaults()
            given = {k: v for k, v in call.arguments.items() if k not in ("out", "jobs")}
            out = Path(call.arguments["out"]).resolve()
            if is_throwaway(out):
                out.mkdir(parents=True, exist_ok=True)
                return function(*args, **kwargs)
            found, checking = read_record(out), CHECKING.get()
            if checking and found is None:
                return None
            version = __version__
            if found:
                given = without_unused_additions(given, found.settings)
                if is_between(found.version, since, __version__):
                    version = found.version
            description = _Description(found.inputs if found and checking else {})
            settings = {name: description.plain(given[name], makers.get(name)) for name in given}
            wanted = Record(
                number, function.__name__, version, str(out), settings, description.inputs
            )
            if found and checking:
                if found != wanted:
                    raise InputError(
                        f"outdated, as {change(found, wanted)}; rerun stage {number}", out
                    )
                return None
            return update(wanted, lambda: function(*args, **kwargs))

        return run

    return decorate


def scratch(out: Path) -> Path:
    """Return a folder that outlives an interruption, and is removed when the stage ends."""
    folder = out.resolve() / "tmp"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


class _Description:
    """Turns arguments into plain settings, and collects the fingerprints of their paths."""

    def __init__(self, may_be_deleted: dict[str, str]) -> None:
        self.inputs: dict[str, str] = {}
        self._may_be_deleted = may_be_deleted

    def plain(self, value: Any, maker: int | None) -> Any:
        """`maker` is the stage to name if a path in the value is missing."""
        if isinstance(value, Path):
            return self._input(value, maker)
        if dataclasses.is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, Mapping):
            return {str(k): self.plain(v, maker) for k, v in value.items()}
        if isinstance(value, list | tuple):
            return [self.plain(item, maker) for item in value]
        return json.loads(json.dumps(value))

    def _input(self, path: Path, maker: int | None) -> str:
        name = str(path.resolve())
        if not path.exists() and name not in self._may_be_deleted:
            remedy = "check the path" if maker is None else f"run stage {maker} first"
            raise InputError(f"not found; {remedy}", path)
        self.inputs[name] = fingerprint(path) if path.exists() else self._may_be_deleted[name]
        return f"input {list(self.inputs).index(name) + 1}"
