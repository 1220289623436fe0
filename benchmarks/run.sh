#!/usr/bin/env bash
# Usage: benchmarks/run.sh NAME [OPTION...]
# Runs benchmarks/NAME.py, one thread a process. The last line is a JSON object of the figures.
set -euo pipefail
cd "$(dirname "$0")/.."

name=${1:-}
names=$(grep -l __main__ benchmarks/*.py | xargs basename -s .py | xargs)
if [[ " $names " != *" $name "* ]]; then
  echo "usage: benchmarks/run.sh NAME [OPTION...], where NAME is one of: $names" >&2
  exit 2
fi

extras=(benchmark)
if [[ $name =~ ^(accuracy|people|syllables|all)$ ]]; then extras+=(train); fi
utils/install.sh "${extras[@]}"
. ./path.sh
# These two would hold OpenBLAS to an old processor's kernels, for the peers and for us.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
exec python -m "benchmarks.$name" "${@:2}"
