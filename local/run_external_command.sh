#!/usr/bin/env bash
# Send a data directory's utterances through an external command, into a new data directory.
# It is run as `COMMAND ark:- ark,scp:X.ark,X.scp`; or, if it holds {in} and {out}, once for each utterance.
#
# Usage: run_external_command.sh [--skip-bad BOOL] [--nj N] [--cmd CMD] <data-dir> <output-dir> wav|feats -- COMMAND...
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
skip_bad=false nj=1 cmd=gvts-run.sh
start_program 3 3 "$@"
data=${arguments[0]} dir=${arguments[1]} table=${arguments[2]} command=("${passed_options[@]}")
copy_lists "$data" "$dir" text utt2spk spk2utt utt2condition

# Kaldi's tools turn audio that is shorter than a frame into empty matrices, which its trainers refuse.
options=(--allow-empty --min-duration=0.05)
[[ ! -f $data/is_array ]] || options+=(--all-channels)
list=$data/wav.scp audio=$dir/list.JOB
[[ ! -f $data/segments ]] || list=$data/segments audio=$data/wav.scp options+=("--segments=$dir/list.JOB")
if [[ ${command[*]} == *"{in}"* ]]; then
  job=(gvts recipe copy-audio "${options[@]}" "--through=${command[*]}" "$(format_wav_rspecifier "$skip_bad" "$audio")")
else
  job=(gvts recipe copy-audio "${options[@]}" "$(format_wav_rspecifier "$skip_bad" "$audio")" ark:- \| "${command[@]}" ark:-)
fi

parts=$(split_list "$list" "$nj" "$dir/list") log=$dir/log/$table.JOB.log
run_jobs "$cmd" "$parts" "$log" "${job[@]}" "ark,scp:$dir/$table.JOB.ark,$dir/scp.JOB"
sort -k1,1 "$dir"/scp.* >"$dir/$table.scp"
check_all_processed "$list" "$dir/$table.scp" "$parts" "$log"
[[ -s $dir/$table.scp ]] || die "'${command[*]}' made nothing; see $log"
rm "$dir"/{list,scp}.*
