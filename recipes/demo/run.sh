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
compare_front_ends
