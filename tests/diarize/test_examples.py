"""The commands on recordings, consent and enrolling run as they are written."""

import re
import shlex
from pathlib import Path

import pytest

from daylong.formats.annotations import write_rttm


@pytest.mark.parametrize(
    ("page", "heading"),
    [("recordings", "The table"), ("recordings", "Excluding"), ("people", "Enrolling")],
)
def test_a_sections_commands_run(project, root, page, heading):
    def examples(name, heading, language):
        sections = (root / f"docs/{name}.md").read_text("utf-8").split("\n## ")
        [text] = [section for section in sections if section.startswith(heading)]
        return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)

    homes = enumerate(["ana", "ben"])
    truth = {f"{name}_day": project.record(f"recordings/{name}/day.wav", n) for n, name in homes}
    write_rttm(Path("named.rttm"), truth)
    project.write("lab.csv", examples("recordings", "The table", "text")[0])
    project.write("naps.csv", examples("recordings", "Excluding", "text")[0])
    for command in "".join(examples(page, heading, "bash")).splitlines():
        words = shlex.split(command)[1:]
        quick = ["--config", "quick.toml", "--nj", 1] if words[0] == "diarize" else []
        project.succeed(*words, *quick)
    assert Path("turns/ana_day.rttm").read_text()
