#!/usr/bin/env bash
# Compare the front ends on your own Kaldi data and lang directories, which are only read.
# Run it from the directory that the paths in your wav.scp start from.
#
# Usage: run.sh own --train DIR --dev DIR --test DIR --lang DIR [options; see run.sh --help]
#   --train DIR   clean speech
#   --dev DIR     to choose the LM weight; or leave it out and give one, as in --lm-weights 12
#   --lang DIR    with G.fst
#   --skip-bad true   leave out unreadable recordings and impossible segments, by name
#   --leaves N, --gaussians N, --passes N   the back end (2000, 10000, 20)
# shellcheck source=local/stages.sh
source "$(dirname "$0")/../../local/stages.sh"

experiment=$root/conf/own.yaml feature_config=$root/conf/mfcc.conf
train='' dev='' test='' lang='' skip_bad=false leaves=2000 gaussians=10000 passes=20
start_recipe own "train dev test lang skip_bad leaves gaussians passes" "$@"
export skip_bad
require_directories train test lang
if tunes_lm_weight; then require_directories dev; fi
model_options=(--mono-gaussians $((gaussians / 10)) --leaves "$leaves" --gaussians "$gaussians" --passes "$passes")

import_directories() {
  for file in G.fst L.fst L_disambig.fst words.txt topo oov.int phones/{sets.int,roots.int,disambig.int,silence.csl}; do
    [[ -f $lang/$file ]] || die "$lang has no $file"
  done
  # Copying lists is cheap, and only so is changed audio noticed.
  rm -rf "$work/data" "$work/lang"
  cp -RL "$lang" "$work/lang"
  gvts recipe prepare own "--corpus=$train" "$work/data/train_clean"
  gvts recipe prepare own "--corpus=$test" "$work/data/test"
  [[ -z $dev ]] || gvts recipe prepare own "--corpus=$dev" "$work/data/dev"
}

run_stage 1 "copy and check the lists" import_directories
check_experiment
run_stage 2 "clean-speech models and features" for_each_row make_features
run_stage 3 "acoustic models and graphs" for_each_row train_model
run_stage 4 "decoding" for_each_row decode
run_stage 5 "tables and report" write_reports
