import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[1] / "src" / "daylong"
LAYERS = [
    {"__main__", "cli", "command", "api"},
    {"adapt"},
    {"diarize"},
    {"stages"},
    {"corpora", "study", "lab"},
    {"recordings"},
    {"config"},
    {"formats"},
    {"runner"},
    {"algorithms"},
    {"turns", "errors", "filenames", "collector"},
    {"__init__", "__version__"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
HEAVY = {"scipy", "sklearn", "pandas", "pyannote", "matplotlib", "onnxruntime", "torch"}


def imports_of(path):
    """Yield the dotted name of everything imported, at the top or inside a function."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def imports_under(folder):
    for path in sorted((PACKAGE / folder).rglob("*.py")):
        for imported in imports_of(path):
            yield path.relative_to(PACKAGE).with_suffix("").parts, imported


def is_module(parts):
    path = PACKAGE.joinpath(*parts)
    return path.is_dir() or path.with_suffix(".py").exists()


def loaded_by(code):
    script = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_imports_go_downward():
    upward = [
        (module, imported)
        for module, imported in imports_under("")
        if imported[0] == "daylong" and DEPTH[imported[1]] < DEPTH[module[0]]
    ]
    assert upward == []


def test_imports_form_no_circle():
    imports = [
        (tuple(part for part in module if part != "__init__"), tuple(imported[1:]))
        for module, imported in imports_under("")
        if imported[0] == "daylong"
    ]
    needs = {module: set() for module, _ in imports}
    for module, imported in imports:
        needs[module].add(imported if is_module(imported) else imported[:-1])
    assert len(list(TopologicalSorter(needs).static_order())) > 100


def test_the_papers_system_imports_nothing_neural():
    for folder in ("algorithms/ivector", "stages/ivector"):
        assert [pair for pair in imports_under(folder) if "neural" in pair[1]] == []


def test_stages_do_not_import_each_other():
    sideways = [
        (module, imported)
        for module, imported in imports_under("stages")
        if imported[:2] == ["daylong", "stages"] and imported[2:4] != list(module[1:3])
    ]
    assert sideways == []


def test_algorithms_know_nothing_of_files_or_terminals():
    banned = {"argparse", "pathlib", "soundfile", "subprocess", "tqdm"}
    assert [pair for pair in imports_under("algorithms") if pair[1][0] in banned] == []


def test_nothing_is_unpickled_or_needs_unix():
    banned = {"pickle", "joblib", "fcntl", "resource", "pwd", "grp", "termios", "pty"}
    assert [pair for pair in imports_under("") if pair[1][0] in banned] == []


def test_help_imports_nothing_heavy():
    loaded = loaded_by("from daylong.cli import main; main(['--help'])")
    assert "daylong.cli" in loaded
    assert not loaded & {"numpy", *HEAVY}


@pytest.mark.parametrize("module", ["daylong.config", "daylong.cli.diarize"])
def test_start_up_imports_nothing_heavier_than_numpy(module):
    assert not loaded_by(f"import {module}") & HEAVY
