#!/usr/bin/env bash
# Make a row's input for the recogniser in <work-dir>/system, as the row's recommended command would, and decode it.
#
# Usage: evaluate_row.sh [options] <experiment> <row> <work-dir> <test-dir>
#   --decode false         stop at the input
#   --decode-command CMD, --model DIR, --pitch-config FILE   as for `./run.sh evaluate`
#   --skip-bad BOOL, --nj N, --cmd CMD   as for make_gmfcc.sh
#   --check-only true      fail if the output is not current
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
decode=true decode_command='' model='' pitch_config='' skip_bad=false nj=1 cmd=gvts-run.sh check_only=false
start_program 4 4 "$@"
row=${arguments[1]} work=$(realpath "${arguments[2]}") test=${arguments[3]}
fields=$(gvts recipe show-row "--root=$(get_root)" "${arguments[0]}" "$row")
IFS=$'\037' read -r _ front_end _ audio _ <<<"$fields"
open_work "$work" "$work/data"
system=$work/system data=$work/data/test dir=$work/rows/$row output=$work/rows/$row/decode_test
job_options=(--skip-bad="$skip_bad" --nj="$nj" --cmd="$cmd")
copy_lists "$test" "$data" spk2warp utt2warp
copy_lists "$system" "$dir" lm_weight

if [[ -n $audio ]]; then
  read -ra argv <<<"$audio"
  depends="$(compute_package_digest) $(compute_digest "$data") $(compute_command_digest "$audio")"
  if [[ $audio == "gvts enhance"* ]]; then
    argv+=("--skip-bad=$skip_bad" "--num-threads=$nj" "$data" "$dir/audio_test/data") data=$dir/audio_test/data
  else
    argv=(run_external_command.sh "${job_options[@]}" "$data" "$dir/audio_test" wav -- "${argv[@]}") data=$dir/audio_test
  fi
  run_step "$check_only" "$dir/audio_test" "$depends" "${argv[@]}"
fi
if [[ -f $system/features.conf ]]; then
  if [[ $row == plain && -f $system/uses_stored_features ]]; then
    stored=("$test/feats.scp")
    [[ ! -f $test/cmvn.scp ]] || stored+=("$test/cmvn.scp")
    run_step "$check_only" "$dir/test" "$(compute_digest "$data") $(compute_listing_digest "${stored[@]}")" cp "$data"/* "${stored[@]}" "$dir/test"
  else
    run_feature_step "$check_only" "$data" "$dir/test" "$system/features.conf" "$front_end" "" \
      "${job_options[@]}" --compress=true --pitch-config="$pitch_config"
  fi
  data=$dir/test
  [[ -f $data/cmvn.scp ]] || gvts compute-cmvn-stats "--data=$data" "scp:$data/feats.scp" "ark,scp:$data/cmvn.ark,$data/cmvn.scp" 2>/dev/null
fi
[[ $decode == true ]] || exit 0

case $(<"$system/decoder") in
  command)
    # What the user's script depends on is unknown, so it always runs.
    [[ $check_only == true ]] || rm -rf "$output"
    run_step "$check_only" "$output" "$(compute_digest "$work/data/test")" bash -c "$decode_command"' "$@"' decode-command "$data" "$output/hyp.own"
    awk 'FILENAME == ARGV[1] { ids[$1]; next } $1 in ids { found = 1 } END { exit !found }' "$data/text" "$output/hyp.own" ||
      die "--decode-command wrote no line of the form 'utterance-id words' to $output/hyp.own"
    ;;
  vosk)
    python -I -c "import vosk" 2>/dev/null || set_up recipes,vosk
    run_step "$check_only" "$output" "$(compute_package_digest) $(compute_digest "$data") $(compute_listing_digest "$model")" \
      decode_vosk.sh "${job_options[@]}" "$data" "$model" "$output"
    ;;
  *) run_step "$check_only" "$output" "$(compute_digest "$data" "$system")" decode_pretrained.sh --nj="$nj" --cmd="$cmd" "$data" "$system" "$output" ;;
esac
