#!/usr/bin/env bash
# The open benchmark: AN4 with real noise, in the design of Aurora-4.
#
# Usage: ./run.sh an4 [options; see ./run.sh --help]
#   --corpora DIR         holds an4/ and berlin_noise/; by default they are downloaded
#   --unseen-noises DIR   also test on these recordings, through three further microphones, at 0-20 dB;
#                         `generated` stands for five synthetic noises
# shellcheck source=local/stages.sh
source "$(dirname "$0")/../../local/stages.sh"

experiment=$root/conf/an4.yaml feature_config=$root/conf/mfcc.conf corpora='' unseen_noises=''
decode_options=(--search-weight 13 --beam 11)
example=auto
start_recipe an4 "corpora unseen_noises" "$@"
[[ -z $unseen_noises ]] || test_sets+=(unseen)

prepare_an4() {
  find_corpora an4 berlin_noise
  prepare_corpus "$(compute_listing_digest "$corpora"/{an4,berlin_noise} ${unseen_noises:+"$unseen_noises"})" \
    an4 "--corpus=$corpora" "--unseen-noises=$unseen_noises"
}

run_stage 1 "speech, noise, lexicon and LM" prepare_an4
check_experiment
run_stage 2 "clean-speech models and features" for_each_row make_features
run_stage 3 "acoustic models and graphs" for_each_row train_model
run_stage 4 "decoding" for_each_row decode
run_stage 5 "tables and report" write_reports
