#!/usr/bin/env bash
# Write an acoustic model's input: CMVN, and then deltas, or splicing and a transform.
# The transform `splice` gives the spliced frames themselves, and a file that does not exist gives deltas.
#
# Usage: model_input.sh <feats.scp> <transform> <wspecifier> [mean|variance|speaker <data-dir>]
# `mean` and `variance` normalise each utterance. `speaker` subtracts the mean of each speaker of <data-dir>.
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
start_program 3 5 "$@"
feats=scp:${arguments[0]} transform=${arguments[1]} output=${arguments[2]} data=${arguments[4]:-}
stats_input=("$feats") cmvn_options=("ark,s,cs:-")
case ${arguments[3]:-mean} in
  variance) cmvn_options=(--norm-vars=true "ark,s,cs:-") ;;
  speaker) stats_input=("--data=$data" "scp:$data/feats.scp") cmvn_options=("--utt2spk=ark:$data/utt2spk" ark:-) ;;
esac

splice_frames() { splice-feats --left-context=3 --right-context=3 ark:- "$1"; }

gvts compute-cmvn-stats "${stats_input[@]}" ark:- | apply-cmvn "${cmvn_options[@]}" "$feats" ark:- |
  if [[ $transform == splice ]]; then
    splice_frames "$output"
  elif [[ -f $transform ]]; then
    splice_frames ark:- | transform-feats "$transform" ark:- "$output"
  else
    add-deltas ark:- "$output"
  fi
