"""The decorator that makes a function a stage: locked, recorded, resumed and never stale."""

import dataclasses
import inspect
import json
import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

from daylong import __version__
from daylong.errors import InputError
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
            description = _Description(found.inputs if found and checking else {})
            stored = found.settings if found else {}
            settings = {
                name: description.plain(value, makers.get(name), stored.get(name))
                for name, value in given.items()
                if value is not None or not found or name in stored  # Later releases add some.
            }
            version = found.version if found and _serves(found.version, since) else __version__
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


def _serves(version: str, since: str) -> bool:
    """Say whether the results of that release are those that this one would make."""
    oldest, own, newest = (re.findall(r"\d+", text) for text in (since, version, __version__))
    return [*map(int, oldest)] <= [*map(int, own)] <= [*map(int, newest)]


class _Description:
    """Turns arguments into plain settings, and collects the fingerprints of their paths."""

    def __init__(self, may_be_deleted: dict[str, str]) -> None:
        self.inputs: dict[str, str] = {}
        self._may_be_deleted = may_be_deleted

    def plain(self, value: Any, maker: int | None, stored: Any = None) -> Any:
        """`stored` is the same setting in the directory's present record."""
        if isinstance(value, Path):
            return self._input(value, maker)
        stored = stored if isinstance(stored, dict) else {}
        if dataclasses.is_dataclass(value):
            # A key that a later release added changes nothing while it has its default.
            value = {
                field.name: getattr(value, field.name)
                for field in dataclasses.fields(value)
                if not stored or field.name in stored or getattr(value, field.name) != field.default
            }
        if isinstance(value, Mapping):
            return {str(k): self.plain(v, maker, stored.get(k)) for k, v in value.items()}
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
