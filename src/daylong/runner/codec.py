"""Arguments as JSON and back: paths, containers, enums, dataclasses and functions by name."""

import dataclasses
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

_maker = cache(resolve_name)


def encode(value: Any) -> Any:
    """Return JSON data from which `decode` rebuilds an equal value in another process."""
    if type(value) in (str, int, float, bool, type(None)):
        return value
    if isinstance(value, list):
        return [encode(item) for item in value]
    maker, arguments, keywords = _recipe(value)
    return {_name(maker): [encode(arguments), {k: encode(v) for k, v in keywords.items()}]}


def decode(data: Any) -> Any:
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    ((name, (arguments, keywords)),) = data.items()
    return _maker(name)(*decode(arguments), **{k: decode(v) for k, v in keywords.items()})


def _recipe(value: Any) -> tuple[Callable[..., Any], list[Any], dict[str, Any]]:
    """Return the call that makes the value."""
    if isinstance(value, Path):
        return Path, [str(value)], {}
    if isinstance(value, Enum):
        return type(value), [value.value], {}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value), list(value), {}
    if isinstance(value, tuple | set | frozenset):
        return type(value), [list(value)], {}
    if isinstance(value, Mapping):
        return dict, [[list(item) for item in value.items()]], {}
    if isinstance(value, partial):
        return partial, [value.func, *value.args], value.keywords
    if hasattr(value, "__qualname__"):
        return resolve_name, [_name(value)], {}
    if dataclasses.is_dataclass(value):
        fields = (field.name for field in dataclasses.fields(value) if field.init)
        return type(value), [], {name: getattr(value, name) for name in fields}
    if getattr(value, "shape", None) == ():  # a NumPy scalar
        return type(value.item()), [value.item()], {}
    raise TypeError(f"a {type(value).__name__} cannot be sent to a job; save it and send its path")


def _name(thing: Any) -> str:
    if "<" in thing.__qualname__ or thing.__module__ == "__main__":
        raise TypeError(f"{thing.__qualname__} must be defined at the top level of a module")
    return f"{thing.__module__}:{thing.__qualname__}"
