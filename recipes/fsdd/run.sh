#!/usr/bin/env bash
# Digit strings joined from FSDD, with real noise, written in Aurora-2's form and run as Aurora-2 is.
#
# Usage: ./run.sh fsdd [options; see ./run.sh --help]
#   --corpora DIR   holds fsdd/ and berlin_noise/; by default they are downloaded
#   --strings N     strings in each test directory (50); there are ten times as many for training
# shellcheck source=local/stages.sh
source "$(dirname "$0")/../../local/stages.sh"
# shellcheck source=recipes/aurora2/settings.sh
source "$root/recipes/aurora2/settings.sh"

experiment=$root/conf/fsdd.yaml corpora='' strings=50
example=auto
start_recipe fsdd "corpora strings" "$@"

prepare_fsdd() {
  find_corpora fsdd berlin_noise
  run_step "$work/corpus" "$(compute_listing_digest "$corpora"/{fsdd,berlin_noise}) $data_code" \
    gvts recipe prepare fsdd "--corpus=$corpora" "--strings=$strings" "$work/corpus"
  prepare_corpus "$(compute_digest "$work/corpus")" aurora2 "--corpus=$work/corpus" --partial=true
}

run_stage 1 "join the digits, add noise, and read them as Aurora-2" prepare_fsdd
check_experiment
run_stage 2 "clean-speech models and features" for_each_row make_features
run_stage 3 "acoustic models and graphs" for_each_row train_model
run_stage 4 "decoding" for_each_row decode
run_stage 5 "tables and report" write_reports
