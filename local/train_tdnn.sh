#!/usr/bin/env bash
# Train a hybrid TDNN on the states of a GMM-HMM. A noisy utterance takes the alignment of its clean source.
#
# Usage: train_tdnn.sh [--steps N] [--width N] [--cmd CMD] <data-dir> <features-dir> <clean-data-dir> <gmm-dir> <model-dir>
# <gmm-dir> holds the alignments of <clean-data-dir>.
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
steps=1200 width=384 cmd=gvts-run.sh
start_program 5 5 "$@"
data=${arguments[0]} features=${arguments[1]} clean=${arguments[2]} gmm=${arguments[3]} dir=${arguments[4]} log=$dir/log/train.JOB.log

copy_lists "$gmm" "$dir" final.mdl tree
ali-to-pdf "$gmm/final.mdl" "ark:$gmm/alignments" ark,t:- | awk '
  FNR == 1 { file++ }
  file == 1 { source[$1] = $2 }
  file == 2 { key = $1; $1 = ""; states[source[key]] = $0 }
  file == 3 && $2 in states { print $1 states[$2] }
' "$clean/utt2condition" - "$data/utt2condition" >"$dir/states"

run_jobs "$cmd" 1 "$log" gvts recipe train-tdnn "--num-steps=$steps" "--width=$width" \
  "--num-states=$(gmm-info "$gmm/final.mdl" | awk '$3 == "pdfs" { print $4 }')" \
  "scp:$features/feats.scp" "ark:$dir/states" "$dir/final.tdnn"
check_all_processed "$features/feats.scp" "$dir/states" 1 "$log"
rm "$dir/states"
