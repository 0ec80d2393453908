#!/usr/bin/env bash
# Aurora-2, from your own copy.
#
# Usage: ./run.sh aurora2 --corpus DIR [options; see ./run.sh --help]
#   --byte-order little   for a byte-swapped copy (big)
#   --partial true        accept other file counts than the distribution's
# shellcheck source=local/stages.sh
source "$(dirname "$0")/../../local/stages.sh"
# shellcheck source=recipes/aurora2/settings.sh
source "$root/recipes/aurora2/settings.sh"

experiment=$root/conf/aurora2.yaml corpus='' byte_order=big partial=false
start_recipe aurora2 "corpus byte_order partial" "$@"
require_directories corpus

run_stage 1 "check and convert the corpus" prepare_corpus "$(compute_listing_digest "$corpus")" \
  aurora2 "--corpus=$corpus" "--byte-order=$byte_order" "--partial=$partial"
check_experiment
run_stage 2 "clean-speech models and features" for_each_row make_features
run_stage 3 "acoustic models and graphs" for_each_row train_model
run_stage 4 "decoding" for_each_row decode
run_stage 5 "tables and report" write_reports
