#!/usr/bin/env bash
# Connected digits synthesised in many voices, with generated noise. It needs no corpus.
#
# Usage: ./run.sh demo [options; see ./run.sh --help]
# shellcheck source=local/stages.sh
source "$(dirname "$0")/../../local/stages.sh"

experiment=$root/conf/demo.yaml feature_config=$root/conf/mfcc.conf
model_options=(--mono-gaussians 200 --leaves 120 --gaussians 600 --passes 8)
decode_options=(--search-weight 20 --beam 11)
lm_weights="2 4 8 12 16 24 32 48 64 96"
example=auto
start_recipe demo "" "$@"

run_stage 1 "synthetic speech, noise, lexicon and LM" prepare_corpus "" demo
check_experiment
run_stage 2 "clean-speech models and features" for_each_row make_features
run_stage 3 "acoustic models and graphs" for_each_row train_model
run_stage 4 "decoding" for_each_row decode
run_stage 5 "tables and report" write_reports
