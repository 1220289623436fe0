"""Turn tables of plain values, from TOML, JSON or a Kaldi conf, into typed dataclasses."""

import dataclasses
import difflib
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from enum import EnumType
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec

from daylong.errors import InputError

_field_types: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def from_table[T](kind: type[T], table: Mapping[str, Any], name: str = "") -> T:
    """Build the dataclass `kind`. Raises ValueError, naming the key, for any fault."""
    types = _field_types(kind)
    prefix = f"{name}." if name else ""
    for key in table.keys() - types.keys():
        raise ValueError(f"unknown key '{prefix}{key}'; {suggest(key, types)}")
    values = {key: _convert(value, types[key], prefix + key) for key, value in table.items()}
    try:
        return kind(**values)
    except (TypeError, ValueError) as error:
        raise ValueError(f"[{name}] {error}" if name else error) from error


def to_table(settings: Any) -> dict[str, Any]:
    """Return a dataclass as values that JSON can hold and `from_table` can read."""
    return json.loads(json.dumps(dataclasses.asdict(settings), default=str))


def digest(settings: Any) -> str:
    """Return a short name for plain values and dataclasses, which changes whenever they do."""
    text = json.dumps(settings, sort_keys=True, default=vars)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return the remedy for a misspelt word."""
    known = sorted(choices)
    nearest = difflib.get_close_matches(word, known, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"choose from: {', '.join(known)}"


def read_kaldi_options(path: Path) -> dict[str, Any]:
    """Read lines such as `--num-ceps=24  # why` as {"num_ceps": 24}."""
    options = {}
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        option = line.partition("#")[0].strip()
        if not option:
            continue
        if not option.startswith("--"):
            raise InputError(f"cannot read {option!r}; write --name=value", path, number)
        key, equals, text = option[2:].partition("=")
        options[key.strip().replace("-", "_")] = _kaldi_value(text.strip()) if equals else True
    return options


def _kaldi_value(text: str) -> Any:
    for parse in (json.loads, float):
        try:
            return parse(text.lower())
        except ValueError:
            continue
    return text


def _convert(value: Any, kind: Any, key: str) -> Any:
    """Go down into tables here, so that unknown keys are caught; leave the values to msgspec."""
    if isinstance(value, dict) and dataclasses.is_dataclass(kind):
        return from_table(kind, value, key)  # type: ignore[arg-type]
    if isinstance(value, dict) and get_origin(kind) in (dict, Mapping):
        item_kind = get_args(kind)[1]
        return {name: _convert(item, item_kind, f"{key}.{name}") for name, item in value.items()}
    if value != value:
        raise ValueError(f"'{key}' is nan; give a number")
    try:
        return msgspec.convert(value, kind, dec_hook=lambda _, text: Path(text).expanduser())
    except msgspec.ValidationError as error:
        choices = _choices(kind) if isinstance(value, str) else []
        remedy = suggest(value, choices) if choices else str(error).lower().replace("`", "")
        raise ValueError(f"'{key}' is {value!r}; {remedy}") from None


def _choices(kind: Any) -> list[str]:
    if get_origin(kind) is Literal or isinstance(kind, EnumType):
        return [str(choice) for choice in get_args(kind) or kind]
    return [choice for part in get_args(kind) for choice in _choices(part)]
