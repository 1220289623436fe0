#!/usr/bin/env bash
# Usage: tests/released/make_0.1.0.sh CHECKOUT
# Makes 0.1.0.tar.xz with a checkout of commit 0728ba7, whose `train` extra is installed.
# All the voices are synthetic. Stages record absolute paths, so the folder's place is fixed.
set -euo pipefail
archive=$(cd "$(dirname "$0")" && pwd)/0.1.0.tar.xz
cd "$1"
# shellcheck source=/dev/null
. ./path.sh
export PYTHONPATH=$PWD/src
kept=/tmp/daylong-0.1.0
mkdir "$kept"
cp conf/paper.toml conf/mfcc.conf "$kept"

cat >"$kept/paper_tiny.toml" <<END
extends = "paper.toml"
corpora.train = { prepare = "demo", options = { part = "train", speakers = 8, utterances = 2 } }
corpora.test = { prepare = "demo", options = { part = "test", families = 1, clips = 2, seconds = 10 } }
roles = { train = ["train"], test = ["test"] }
ubm = { components = 4, iterations = 1, sample_frames = 2000, subsample = 1 }
ivector = { rank = 4, iterations = 2 }
windows = { train_length = 1.0, train_shift = 0.5 }
pair_scores.target_energy = 1.0
ahc.threshold = 0.0
END
cat >"$kept/neural_tiny.toml" <<END
extends = "paper_tiny.toml"
speech = { detector = "activity", threshold = 0.3, reference = false }
speakers.drift = 0.1
activity = { steps = 30, width = 2 }
xvector = { steps = 10, width = 2 }
END
recipe() { ./run.sh --install false --nj 1 --data "$kept/data" --config "$kept/$1.toml" "${@:2}"; }
recipe paper_tiny --exp "$kept/exp" --stop-stage 6
recipe paper_tiny --exp "$kept/whole" --stop-stage 10
recipe neural_tiny --exp "$kept/whole" --stop-stage 7

cd "$kept"
cp -R whole/paper_tiny/model ivector_model
cp -R whole/neural_tiny/model neural_model
cp whole/paper_tiny/test/turns/rttm recipe.rttm
rm -r whole
audio=data/test/audio
first=$(head -n 1 data/test/wav.scp | cut -d ' ' -f 1)
printf 'recording,start,end\n%s,2,4\n' "$first" >naps.csv
daylong() { python -m daylong "$@"; }
daylong enrol $audio --annotations data/test/ref.rttm --exclude naps.csv --out voices.json
daylong diarize $audio --speech data/test/ref.rttm --exclude naps.csv --one-family --format eaf --out turns
daylong measure turns --out counts
for kind in ivector neural; do
  daylong diarize $audio --speech data/test/ref.rttm --model ${kind}_model --out by_$kind
done
tar --format=posix --owner=0 --group=0 -cJf "$archive" .
rm -r "$kept"
