#!/usr/bin/env bash
# Usage: utils/install.sh [EXTRA...]
# Makes .venv (or $DAYLONG_VENV) and installs the project, with the named extras, at the versions
# in constraints.txt. Does nothing if that is done already. $PYTHON chooses the interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${DAYLONG_VENV:-$PWD/.venv}

stamps=$venv/installed-$({ pwd; cat pyproject.toml constraints.txt; } | cksum | cut -d ' ' -f 1)
missing=false
for part in daylong "$@"; do
  [[ -e $stamps/$part ]] || missing=true
done
$missing || exit 0

# ONNX Runtime has no build for a newer Python yet.
version=$(<.python-version)
is_suitable() { [[ $("$1" --version 2>&1) == "Python $version."* ]]; }

if [[ ! -x $venv/bin/pip ]]; then
  python=${PYTHON:-$(command -v "python$version" || echo python3)}
  if ! is_suitable "$python"; then
    echo "error: $python is not Python $version; name that with PYTHON=/path/to/python" >&2
    exit 1
  fi
  "$python" -m venv "$venv"
elif ! is_suitable "$venv/bin/python"; then
  echo "error: $venv does not have Python $version; delete it, and run this again" >&2
  exit 1
fi

echo "Installing into $venv" >&2
[[ -d $stamps ]] || rm -rf "$venv"/installed-*
extras=$(IFS=,; echo "$*")
# Compiling every module of every package would double the time; Python compiles what it imports.
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile \
  --constraint constraints.txt --editable ".${extras:+[$extras]}" >&2
mkdir -p "$stamps"
cd "$stamps"
touch daylong "$@"
