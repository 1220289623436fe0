"""Training loops that resume after their last finished pass."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from daylong.runner.files import check_permit, publish, remove
from daylong.runner.stage import scratch


class Pass(NamedTuple):
    number: int  # from 1
    name: str  # for `Jobs.map`, whose files are then removed when the pass ends
    before: Path  # the model to read
    after: Path  # the model to write


def iterate(
    out: Path, name: str, count: int, start: Callable[[Path], None], improve: Callable[[Pass], None]
) -> Path:
    """Write a model with `start`, `improve` it `count` times, and return its path in scratch.

    Neither write need be atomic. Random numbers must be seeded within each call.
    """
    models = [scratch(out) / f"{name}.model{number}.npz" for number in range(count + 1)]
    # A loop inside a job may outlive its run. It stops once a later one has removed its permit.
    for earlier in list(scratch(out).glob(f"{name}.draft-*")):
        remove(earlier)
    permit = scratch(out) / f"{name}.draft-{os.urandom(6).hex()}"
    permit.touch()
    draft = permit.with_name(f"{permit.name}-model.npz")
    finished = max((number for number, path in enumerate(models) if path.exists()), default=0)
    if not models[finished].exists():
        start(draft)
        check_permit(permit)
        publish(draft, models[0])
    for number in range(finished + 1, count + 1):
        step = Pass(number, f"{name}.{number}", models[number - 1], draft)
        improve(step)
        check_permit(permit)
        publish(draft, models[number])
        remove(step.before)
        remove(scratch(out) / step.name)
    return models[-1]
