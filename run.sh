#!/usr/bin/env bash
# Train a regime, diarize its test sets, score them and write exp/NAME/report.html.
# A stage that is up to date is skipped, and an interrupted one carries on. See docs/recipe.md.
#
#   --config FILE    the regime (conf/demo.toml); NAME is this file's name
#   --stage N        the first stage to run (0); earlier ones are only checked
#   --stop-stage M   the last stage to run (12)
#   --nj J           parallel jobs (2)
#   --cmd CMD        local, slurm with options, or a Kaldi-style launcher (from conf/cmd.sh)
#   --data DIR       where data directories go (data)
#   --exp DIR        where everything else goes (exp)
#   --install BOOL   install into .venv first (true)
#
# Paths start from the folder that holds this script.

# shellcheck disable=SC2154  # utils/read_regime.py sets the regime's variables.
set -euo pipefail
cd "$(dirname "$0")"

config=conf/demo.toml
stage=0
stop_stage=12
nj=2
data=data
exp=exp
install=true
. conf/cmd.sh
options="config stage stop_stage nj cmd data exp install"
. utils/parse_options.sh

if $install; then utils/install.sh; fi
. ./path.sh

regime=$(utils/read_regime.py "$config")
eval "$regime"
dir=$exp/$name
. utils/stages.sh

# The paper's system: i-vectors, PLDA and agglomerative clustering.
ivector_system() {
  local extractor=${given_model:-$dir/extractor} plda=${given_model:-$dir/plda}

  if begin_training 1 "augment"; then
    sounds=(--noises)
    for set in $noise_sets; do sounds+=("$data/$set"); done
    sounds+=(--rooms)
    for set in $room_sets; do sounds+=("$data/$set"); done
    for set in $augment_sets; do
      parallel_step augment_data.py "$data/$set" "$(augmented "$set")" "${sounds[@]}"
    done
  fi

  if begin 2 "find speech"; then
    for set in $dev_set $test_sets; do
      parallel_step find_speech.py "$data/$set" "$(speech "$set")"
    done
  fi

  if begin 3 "compute features"; then
    for set in $train_sets; do
      parallel_step make_mfcc.py "$data/$set" "$(train_features "$set")"
    done
    for set in $augment_sets; do
      parallel_step make_mfcc.py "$(augmented "$set")" "$(augmented_features "$set")"
    done
    for set in $dev_set $test_sets; do
      parallel_step make_mfcc.py "$(speech "$set")" "$(test_features "$set")"
    done
    if training; then
      combine_features "$dir/train/features" "$train_sets"
      combine_features "$dir/train/plda_features" "$plda_sets"
    fi
  fi

  if begin_training 4 "train the UBM"; then
    parallel_step train_ubm.py "$dir/train/features" "$dir/ubm"
  fi

  if begin_training 5 "train the T-matrix"; then
    parallel_step train_ivector_extractor.py "$dir/train/features" "$dir/ubm" "$extractor"
  fi

  if begin 6 "extract i-vectors"; then
    if training; then
      parallel_step extract_ivectors.py --training \
        "$dir/train/plda_features" "$extractor" "$dir/train/vectors"
    fi
    for set in $dev_set $test_sets; do
      parallel_step extract_ivectors.py "$(test_features "$set")" "$extractor" "$dir/$set/vectors"
    done
  fi

  if begin_training 7 "train the PLDA"; then
    step train_plda.py ${whitening_set:+--dev "$dir/$whitening_set/vectors"} \
      "$dir/train/vectors" "$plda"
  fi

  if begin 8 "score and calibrate"; then
    for set in $tuning_set $test_sets; do
      parallel_step score_pairs.py "$dir/$set/vectors" "$plda" "$dir/$set/scores"
    done
    for set in $tuning_set; do
      step tune_threshold.py "$dir/$set/scores" "$data/$set" "$dir/threshold"
    done
  fi

  # The portable model holds the threshold, so it is exported whenever that may have changed.
  if training && ((stage <= 9 && stop_stage >= 7 + (${#tuning_set} > 0))); then
    check='' step export_ivector_model.py ${tuning_set:+--tuned "$dir/threshold"} \
      "$extractor" "$plda" "$dir/model"
  fi

  if begin 9 "cluster"; then
    for set in $test_sets; do
      parallel_step cluster_ahc.py ${tuning_set:+--tuned "$dir/threshold"} \
        "$dir/$set/scores" "$dir/$set/labels"
    done
  fi

  if begin 10 "make turns"; then
    for set in $test_sets; do
      step make_rttm.py "$dir/$set/labels" "$dir/$set/turns"
    done
  fi
}

# The neural system. From 2 on, its stages have the numbers of their counterparts above.
neural_system() {
  local model=$dir/model unadapted=$dir/model${dev_set:+_unadapted}

  if begin 1 "restore the bass"; then
    for set in $dev_set $test_sets; do
      parallel_step restore_bass.py "$data/$set" "$dir/$set/audio"
    done
  fi

  if begin 1 "make the model"; then
    if training; then
      parallel_step train_network.py activity "$data" "$dir/activity"
      parallel_step train_network.py xvector "$data" "$dir/xvector"
      parallel_step train_voice_types.py "$data" "$dir/xvector" "$dir/voice_types"
      for set in $syllable_sets; do
        parallel_step label_syllables.py "$data/$set" "$dir/syllable_labels/$set"
      done
      if [[ -n $syllable_sets ]]; then
        parallel_step train_syllables.py "$data" "$dir/syllable_labels" "$dir/syllables"
      fi
      step export_neural_model.py --types "$dir/voice_types" \
        ${syllable_sets:+--syllables "$dir/syllables"} "$dir/activity" "$dir/xvector" "$unadapted"
    else
      step export_neural_model.py "$given_model" "$given_model" "$unadapted"
    fi
    for set in $dev_set; do
      parallel_step adapt_model.py "$dir/$set/audio" "$unadapted" "$model"
    done
  fi

  if begin 2 "find speech"; then
    for set in $test_sets; do
      parallel_step find_speech.py --model "$model" "$dir/$set/audio" "$dir/$set/speech"
    done
  fi

  if begin 6 "extract x-vectors"; then
    for set in $test_sets; do
      parallel_step extract_xvectors.py "$dir/$set/speech" "$model" "$dir/$set/vectors"
    done
  fi

  if begin 9 "cluster"; then
    for set in $test_sets; do
      parallel_step cluster_speakers.py --model "$model" "$dir/$set/vectors" "$dir/$set/labels"
    done
  fi

  if begin 10 "make turns"; then
    for set in $test_sets; do
      parallel_step refine_turns.py "$dir/$set/labels" "$data/$set" "$model" "$dir/$set/turns"
    done
  fi
}

if begin 0 "prepare the data"; then
  for set in $corpora; do
    parallel_step prepare_data.py "$set" "$data/$set"
  done
fi

"${kind}_system"

if begin 11 "score the turns"; then
  for set in $test_sets; do
    echo "$set:"
    step score.py "$data/$set" "$dir/$set/turns" "$dir/$set/der"
  done
fi

if begin 12 "analyse and report"; then
  step make_report.py --data "$data" "$dir"
fi
