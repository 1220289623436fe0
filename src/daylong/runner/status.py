"""The file in which a job tells its run of warnings, a fault in the input, and success."""

import json
from pathlib import Path
from typing import Literal, NamedTuple


class Status(NamedTuple):
    warnings: list[str]
    fault: str | None
    finished: bool


def report(task_file: Path, event: Literal["warning", "fault", "finished"], text: str = "") -> None:
    """Add a line, so that what a job said before it was killed still counts."""
    if task_file.exists():  # Otherwise its run has ended.
        with task_file.with_suffix(".status").open("a", encoding="ascii") as stream:
            print(json.dumps([event, text]), file=stream)


def read_status(task_file: Path) -> Status:
    path = task_file.with_suffix(".status")
    whole_lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    events = [json.loads(line) for line in whole_lines]
    warnings = [text for event, text in events if event == "warning"]
    return Status(warnings, dict(events).get("fault"), "finished" in dict(events))
