import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from daylong.config import load_config
from daylong.formats.annotations import Annotation, read_rttm, write_annotations, write_rttm
from daylong.turns import Turn

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ENVIRONMENT = os.environ | {
    "DAYLONG_VENV": sys.prefix,
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(examples(page, "(?:bash|sh)")).replace("\\\n", " ").splitlines()
    return [line.partition("  #")[0].strip() for line in lines]


def run(command, folder):
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@each_page
def test_links_and_scripts_exist(page):
    text = page.read_text("utf-8")
    links = [page.parent / link for link in re.findall(r"\]\(([^):#]+)[)#]", text)]
    files = re.findall(r"(?<![\w/])(?:steps|utils|local|conf)/[a-z_/\d]+\.(?:py|sh|conf)", text)
    assert [path for path in (*links, *(ROOT / file for file in files)) if not path.exists()] == []


@each_page
def test_linked_sections_exist(page):
    missing = []
    for name, anchor in re.findall(r"\]\(([\w./]*)#([^)]+)\)", page.read_text("utf-8")):
        text = (page.parent / name if name else page).read_text("utf-8")
        headings = re.findall(r"^#+ (.*)", text.lower(), re.M)
        if anchor not in {re.sub(r"[^\w -]", "", line).replace(" ", "-") for line in headings}:
            missing.append(f"{name}#{anchor}")
    assert missing == []


@each_page
def test_toml_examples_load(page, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    example = shutil.copytree(ROOT / "conf", tmp_path / "conf") / "example.toml"
    for text in examples(page, "toml"):
        example.write_text(text, "utf-8")
        load_config(example)


@each_page
def test_options_shown_exist(page, daylong):
    for command in commands(page):
        if shown := re.match(r"daylong (\w+)", command):
            unquoted = re.sub(r"""(["']).*?\1""", "", command)
            known = re.findall(r"--[\w-]+", daylong(shown[1], "--help").out)
            assert set(re.findall(r"--[\w-]+", unquoted)) <= set(known), command


def test_the_settings_page_is_current():
    printed = run([sys.executable, "utils/list_settings.py"], ROOT)
    assert printed == (ROOT / "docs/settings.md").read_text("utf-8"), "run utils/list_settings.py"


def test_the_readme_shows_only_what_the_tutorial_runs():
    shown = [line for line in commands(ROOT / "README.md") if line.startswith("daylong ")]
    assert shown
    assert {*shown} <= {*commands(ROOT / "docs/tutorial.md")}


def test_the_readme_lists_every_page():
    text = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text] == []


def test_the_examples_of_diarizing_run(recipe, tmp_path):
    name, clip = "docs/diarizing.md", "synthetic_test0_clip0"
    (tmp_path / "recordings").mkdir()
    shutil.copy(recipe.test_set / f"audio/{clip}.wav", tmp_path / "recordings/day.wav")
    write_rttm(tmp_path / "reference.rttm", {"day": read_rttm(recipe.test_set / "ref.rttm")[clip]})
    naps = examples(ROOT / "docs/recordings.md", "text")[1]
    (tmp_path / "naps.csv").write_text(naps.replace("ana_day", "day"))
    shown = [line for line in commands(ROOT / name) if line.startswith("daylong ")]
    run(["bash", "-ec", "\n".join(shown)], tmp_path)
    for code in examples(ROOT / name, "python"):
        run([sys.executable, "-c", code], tmp_path)
    assert (tmp_path / "turns/eaf/day.eaf").exists()


def test_the_examples_of_converting_and_scoring_run(daylong, shared_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    day = {"day": Annotation([Turn(1, 2, "FA1"), Turn(2, 4, "MA1")], stretches=[(0, 5)])}
    for path in (
        "day.rttm",
        "ref.rttm",
        "ref.uem",
        "coded.eaf",
        "results/day.rttm",
        "corrected/day.eaf",
    ):
        write_annotations(Path(path), day)
    shutil.copy(next(shared_data.glob("formats/lena/*.its")), "day.its")
    Path("recordings").mkdir()
    soundfile.write("recordings/day.wav", np.zeros(48000), 8000)
    shown = [line for line in commands(ROOT / "docs/formats.md") if line.startswith("daylong ")]
    assert shown
    for command in (line for line in shown if "DATASET" not in line):  # ChildProject's tests do.
        outcome = daylong(*shlex.split(command)[1:])
        assert outcome.status == 0, outcome.err


@pytest.fixture
def checkout(tmp_path):
    copy = tmp_path / "my checkout"
    for folder in ("conf", "steps", "utils"):
        shutil.copytree(ROOT / folder, copy / folder)
    for file in ("run.sh", "path.sh"):
        shutil.copy(ROOT / file, copy)
    (copy / "utils/install.sh").write_text("#!/bin/sh\n")  # It would alter this environment.
    return copy


def test_the_examples_of_types_and_households_run(recipe, checkout):
    page, reference = ROOT / "docs/people.md", read_rttm(recipe.test_set / "ref.rttm")
    clips = {"ana_day": "synthetic_test0_clip0", "ben_day": "synthetic_test1_clip0"}
    for name, clip in clips.items():
        audio = checkout / f"recordings/{name.replace('_', '/')}.wav"
        audio.parent.mkdir(parents=True)
        shutil.copy(recipe.test_set / f"audio/{clip}.wav", audio)
    truth = {name: reference[clip] for name, clip in clips.items()}
    write_rttm(checkout / "vtc.rttm", truth)
    (checkout / "lab.csv").write_text(examples(ROOT / "docs/recordings.md", "text")[0])
    types, household, *_ = examples(page, "bash")  # Naming and enrolling have their own tests.
    run(["bash", "-ec", types + household], checkout)
    typed = read_rttm(checkout / "within_types/ana_day.rttm")["ana_day"]
    assert {turn.voice_type for turn in typed} == {turn.voice_type for turn in truth["ana_day"]}
    assert read_rttm(checkout / "household/ben_day.rttm")["ben_day"]


def test_the_examples_of_the_recipe_run_in_a_path_with_spaces(checkout):
    printed = run(["bash", "-ec", "\n".join(commands(ROOT / "docs/recipe.md"))], checkout)
    assert printed.count("1-speaker DER") == 3
    assert (checkout / "exp/demo/report.html").exists()
