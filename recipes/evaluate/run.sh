#!/usr/bin/env bash
# Measure whether gvts helps a model that you have trained, on your own data. It trains nothing.
# Run it from the directory that the paths in your wav.scp start from. Your directories are only read.
#
# Usage: run.sh evaluate --model DIR --test DIR [options; see run.sh --help]
#   --model DIR       a Kaldi GMM, nnet3 or chain model's directory, or a Vosk model's
#   --test DIR        a Kaldi data directory with transcripts
#   --cer true        score characters, not words
#   --lm-weights W    one weight; by default 12 for a GMM, and otherwise 10
#   --skip-bad true   leave out unreadable recordings and impossible segments, by name
#   --graph DIR, --extractor DIR, --feature-config FILE   only if they are not found
# shellcheck source=local/stages.sh
source "$(dirname "$0")/../../local/stages.sh"

experiment=$root/conf/evaluate.yaml model='' test='' graph='' extractor='' skip_bad=false lm_weights='' error_plots=()
start_recipe evaluate "model test graph extractor cer skip_bad" "$@"
export skip_bad
require_directories model test
[[ $back_end$lda_mllt$cmvn$test_set$beam$max_active == gmmfalsemean ]] ||
  die "--back-end, --lda-mllt, --cmvn, --test-set, --beam and --max-active are not for this recipe"
! tunes_lm_weight || die "--lm-weights takes one weight here, as there is no development set"
system=$work/system

import_directories() {
  rm -rf "$work/data" "$system"
  gvts recipe prepare own "--corpus=$test" "$work/data/test"
  gvts recipe import-system "--graph=$graph" "--extractor=$extractor" "--feature-config=$feature_config" \
    "--lm-weight=${lm_weights:-0}" "$model" "$system"
}

select_rows_for_system() {
  row_config=$system/features.conf lm_weights=$(<"$system/lm_weight")
  sed "s/\bmfcc\b/$(<"$system/feature_type")/g" "$experiment" >"$work/rows.yaml"
  if [[ -z $rows && $experiment == "$root/conf/evaluate.yaml" && -f $system/supports_gvts2 ]]; then rows=all; fi
  experiment=$work/rows.yaml
  row_list=$(gvts recipe list-rows "--rows=$rows" "$experiment")
}

make_test_features() { frozen=pretrained make_features; }

decode_with_system() {
  [[ $role == tested ]] || return 0
  echo "$lm_weights" >"$dir/lm_weight"
  run_step "$dir/decode_test" "$(compute_digest "$dir/test" "$system") $decode_code" \
    decode_pretrained.sh "$dir/test" "$system" "$dir/decode_test"
}

run_stage 1 "find the system's parts, and check the data" import_directories
select_rows_for_system
run_stage 2 "features" for_each_row make_test_features
run_stage 4 "i-vectors and decoding" for_each_row decode_with_system
run_stage 5 "tables and report" write_reports
