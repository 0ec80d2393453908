#!/usr/bin/env bash
# Aurora-4, from your own copies of it and of WSJ0.
#
# Usage: ./run.sh aurora4 --corpus DIR --wsj0 DIR [options; see ./run.sh --help]
#   --lists DIR           the list files, if they are not under the corpus
#   --sample-rate HZ      16000 or 8000; needed for a copy without list files
#   --lm NAME             bcb05cnp (closed 5k bigram), bcb05onp or tcb05cnp
#   --byte-order little   for a byte-swapped copy (big)
#   --partial true        accept other file counts than the distribution's
#   --leaves N, --gaussians N, --passes N   the back end (2000, 15000, 30)
# shellcheck source=local/stages.sh
source "$(dirname "$0")/../../local/stages.sh"

experiment=$root/conf/aurora4.yaml feature_config=$root/conf/mfcc.conf
corpus='' wsj0='' lists='' sample_rate='' lm=bcb05cnp byte_order=big partial=false leaves=2000 gaussians=15000 passes=30
shared_start=true
start_recipe aurora4 "corpus wsj0 lists sample_rate lm byte_order partial leaves gaussians passes" "$@"
require_directories corpus wsj0
[[ $sample_rate != 8000 || $feature_config != "$root/conf/mfcc.conf" ]] || feature_config=$root/conf/mfcc_8k.conf
model_options=(--mono-gaussians $((gaussians / 15)) --leaves "$leaves" --gaussians "$gaussians" --passes "$passes")

run_stage 1 "check and convert the corpus; lexicon and LM" prepare_corpus "$(compute_listing_digest "$corpus" "$wsj0" ${lists:+"$lists"})" \
  aurora4 "--corpus=$corpus" "--wsj0=$wsj0" "--lists=$lists" "--lm=$lm" \
  "--sample-rate=$sample_rate" "--byte-order=$byte_order" "--partial=$partial"
check_experiment
run_stage 2 "clean-speech models and features" for_each_row make_features
run_stage 3 "acoustic models and graphs" for_each_row train_model
run_stage 4 "decoding" for_each_row decode
run_stage 5 "tables and report" write_reports
