#!/usr/bin/env bash
# Send a data directory's utterances through an external command, into a new data directory.
# It is run as `COMMAND ark:- ark,scp:X.ark,X.scp`; or, if it holds {in} and {out}, once for each utterance.
#
# Usage: run_outside.sh <data-dir> <output-dir> wav|feats COMMAND...
# $nj, $cmd and $skip_bad come from the environment.
set -euo pipefail
# shellcheck source=local/gvts-common.sh
source gvts-common.sh
data=$1 dir=$2 table=$3 command=("${@:4}")

# Kaldi's tools turn audio that is shorter than a frame into empty matrices, which its trainers refuse.
options=(--allow-empty --min-duration=0.05)
[[ ! -f $data/is_array ]] || options+=(--all-channels)
if [[ -f $data/segments ]]; then
  list=$data/segments audio=$data/wav.scp
  options+=("--segments=$dir/list.JOB")
else
  list=$data/wav.scp audio=$dir/list.JOB
fi
if [[ ${command[*]} == *"{in}"* ]]; then
  job=(gvts recipe copy-audio "${options[@]}" "--through=${command[*]}" "$(format_wav_rspecifier "$audio")")
else
  job=(gvts recipe copy-audio "${options[@]}" "$(format_wav_rspecifier "$audio")" ark:- \| "${command[@]}" ark:-)
fi

parts=$(split_list "$list" "${nj:-1}" "$dir/list") log=$dir/log/$table.JOB.log
run_jobs "$parts" "$log" "${job[@]}" "ark,scp:$dir/$table.JOB.ark,$dir/scp.JOB"
sort -k1,1 "$dir"/scp.* >"$dir/$table.scp"
check_all_processed "$list" "$dir/$table.scp" "$parts" "$log"
[[ -s $dir/$table.scp ]] || die "'${command[*]}' made nothing; see $log"
for list in text utt2spk spk2utt utt2condition; do
  if [[ -f $data/$list ]]; then cp "$data/$list" "$dir"; fi
done
rm "$dir"/{list,scp}.*
