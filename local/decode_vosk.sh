#!/usr/bin/env bash
# Decode a data directory's audio with the `vosk` package, and write the words as hyp.own.
#
# Usage: decode_vosk.sh [--skip-bad BOOL] [--nj N] [--cmd CMD] <data-dir> <model-dir> <decode-dir>
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
skip_bad=false nj=1 cmd=gvts-run.sh
start_program 3 3 "$@"
data=${arguments[0]} model=${arguments[1]} dir=${arguments[2]} log=$dir/log/decode.JOB.log
mkdir -p "$dir"
require_plain_paths "$model"

options=(--allow-empty)
list=$data/wav.scp audio=$dir/list.JOB
[[ ! -f $data/segments ]] || list=$data/segments audio=$data/wav.scp options+=("--segments=$dir/list.JOB")
parts=$(split_list "$list" "$nj" "$dir/list")
run_jobs "$cmd" "$parts" "$log" gvts recipe decode-vosk "${options[@]}" "$model" "$(format_wav_rspecifier "$skip_bad" "$audio")" "$dir/words.JOB"
sort -k1,1 "$dir"/words.* >"$dir/hyp.own"
check_all_processed "$list" "$dir/hyp.own" "$parts" "$log"
rm "$dir"/{list,words}.*
