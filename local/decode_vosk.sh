#!/usr/bin/env bash
# Decode a data directory's audio with the `vosk` package, and write the words as hyp.own.
#
# Usage: decode_vosk.sh <data-dir> <model-dir> <decode-dir>
# $nj, $cmd and $skip_bad come from the environment.
set -euo pipefail
# shellcheck source=local/gvts-common.sh
source gvts-common.sh
data=$1 model=$2 dir=$3 log=$3/log/decode.JOB.log
require_plain_paths "$model"

options=(--allow-empty)
if [[ -f $data/segments ]]; then
  list=$data/segments audio=$data/wav.scp
  options+=("--segments=$dir/list.JOB")
else
  list=$data/wav.scp audio=$dir/list.JOB
fi
parts=$(split_list "$list" "${nj:-1}" "$dir/list")
run_jobs "$parts" "$log" gvts recipe decode-vosk "${options[@]}" "$model" "$(format_wav_rspecifier "$audio")" "$dir/words.JOB"
sort -k1,1 "$dir"/words.* >"$dir/hyp.own"
check_all_processed "$list" "$dir/hyp.own" "$parts" "$log"
rm "$dir"/{list,words}.*
