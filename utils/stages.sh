# shellcheck shell=bash
# What run.sh builds its stages from. It sets the variables that are used here.
# shellcheck disable=SC2154

# begin N TITLE: true unless stage N is past --stop-stage. Before --stage, scripts get --check.
begin() {
  (($1 <= stop_stage)) || return 1
  check=--check
  if (($1 >= stage)); then
    check=
    echo "== Stage $1: $2" >&2
  fi
}

# True if the regime trains a model of its own.
training() { [[ -z $given_model ]]; }

# begin_training N TITLE: like begin, for a stage that a regime with a trained model does without.
begin_training() { training && begin "$@"; }

step() { "steps/$1" --config "$config" ${check:+"$check"} "${@:2}"; }
parallel_step() { step "$1" --nj "$nj" --cmd "$cmd" "${@:2}"; }

# What is made from one corpus is shared by all regimes with the same settings for it.
augmented() { echo "$exp/shared/$1/augmented-$augment_key"; }
speech() { echo "$exp/shared/$1/speech-$speech_key"; }
train_features() { echo "$exp/shared/$1/mfcc-$mfcc_key"; }
augmented_features() { echo "$(augmented "$1")/mfcc-$mfcc_key"; }
test_features() { echo "$(speech "$1")/mfcc-$mfcc_key"; }

# combine_features OUT "CORPUS...": one data directory of the corpora and their augmented copies.
combine_features() {
  local set parts=()
  for set in $2; do
    parts+=("$(train_features "$set")")
    if [[ " $augment_sets " == *" $set "* ]]; then parts+=("$(augmented_features "$set")"); fi
  done
  utils/combine_data.py ${check:+"$check"} "$1" "${parts[@]}"
}
