#!/usr/bin/env bash
# Build the wheel, install it without extras in a new environment, and use it away from the source.
set -euo pipefail
cd "$(dirname "$0")/.."
. ./path.sh
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python -m pip wheel --quiet --no-deps --wheel-dir "$work" .
python -m venv --without-pip "$work/venv"
python -m pip --python "$work/venv/bin/python" install --quiet --no-compile \
  --constraint constraints.txt "$work"/daylong-*.whl
steps/prepare_data.py --config conf/demo.toml demo_test "$work/demo"
mkdir "$work/audio"
cp "$(head -n 1 "$work/demo/wav.scp" | cut -d ' ' -f 2-)" "$work/audio"

cd "$work"
PATH=$work/venv/bin:$PATH
daylong diarize audio --speech demo/ref.rttm --out given --format eaf
daylong diarize audio --out found
test -s given/*.rttm
test -s given/eaf/*.eaf
daylong score --ref given/eaf --hyp given
daylong measure given --out counts
daylong page given --out pages

# What a lab does next needs neither PyTorch nor the checkout.
daylong example --out lab
cd lab
echo 'extends = "fast.toml"' >ours.toml
daylong adapt recordings --annotations annotated --recordings lab.csv --config ours.toml --out model
daylong diarize recordings --recordings lab.csv --model model --out turns
daylong name turns --out naming
daylong estimate turns --ref validation --out results >/dev/null
test -s results/estimates.html
