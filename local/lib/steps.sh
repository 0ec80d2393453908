# shellcheck shell=bash
# Functions for the programs in local/.
shopt -s inherit_errexit
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"
source "$(dirname "${BASH_SOURCE[0]}")/step_cache.sh"

# start_program ARGUMENT...: find gvts and Kaldi, and call parse_options.
start_program() {
  export LC_ALL=C OMP_NUM_THREADS=1
  set_environment "$(get_root)"
  parse_options "$@"
}

# quote_arguments ARGUMENT...: print them as a user would type them.
quote_arguments() {
  local argument argv=()
  for argument; do
    if [[ $argument =~ ^[[:alnum:]_./,:=+-]+$ ]]; then argv+=("$argument"); else argv+=("${argument@Q}"); fi
  done
  echo "${argv[*]}"
}

# format_command PROGRAM ARGUMENT...: with the program's path, so that any shell can run it.
format_command() { quote_arguments "$(command -v "$1")" "${@:2}"; }

# open_work WORK SOURCE...: create the work directory if need be, and set the umask. It will hold copies of
# the transcripts or the audio, so what we write is no more open than any source directory. One that existed keeps its mode.
open_work() {
  local directory mode=$((0777 & ~$(umask)))
  require_plain_paths "$(get_root)" "$1"
  [[ $(get_root)$1 != *[[:space:]]* ]] || die "Kaldi cannot work in a directory whose path has a space: $(get_root), $1"
  # Steps delete what they remake, which must never be somebody's own data/ or lang/.
  [[ -e $1/.gvts-work || -z $(ls -A "$1" 2>/dev/null) ]] || die "--work $1 is neither empty nor a recipe's"
  for directory in "${@:2}"; do mode=$((mode & 0$(get_shared_mode "$directory"))); done
  mkdir -p "$(dirname "$1")"
  umask "$(printf %o $((0777 & ~mode)))"
  mkdir -p "$1"
  touch "$1/.gvts-work"
}

# get_results_directory WORK BACK-END: another back end's rows and reports lie beside those of the GMM-HMM.
get_results_directory() { if [[ $2 == gmm ]]; then echo "$1"; else echo "$1/$2"; fi; }

# has_training_set WORK SET: `gvts recipe check-rows` names the rows for which this fails.
has_training_set() { [[ $2 == train_clean || $2 == train_simulated || -d $1/data/$2 ]]; }

# run_feature_step CHECK-ONLY DATA DIRECTORY CONFIG "COMMAND" MODEL [OPTION...]: run make_features.sh as a step.
run_feature_step() {
  run_step "$1" "$3" "$(compute_package_digest) $(compute_digest "$2" "$4" ${6:+"$6"}) $(compute_command_digest "$5 ${*:7}")" \
    make_features.sh "${@:7}" ${6:+--model="$6"} "$2" "$3" "$4" "$5"
}

# convert_to_words WORDS FILE...: replace the word ids of those hypotheses by the words of that symbol table.
convert_to_words() {
  awk 'FILENAME == ARGV[1] { word[$2 + 0] = $1; next } { for (i = 2; i <= NF; i++) $i = word[$i]; print }' "$@"
}

# write_adaptation_speakers DATA DIRECTORY: write utt2spk and spk2utt for fMLLR, for the utterances with features.
# A speaker gets a transform for each test set and noise.
write_adaptation_speakers() {
  local conditions=$1/utt2condition
  [[ -f $conditions ]] || conditions=/dev/null
  awk 'FILENAME == ARGV[1] { speaker[$1] = $2; next } FILENAME == ARGV[2] { condition[$1] = $3 "-" $4; next }
    { print $1, speaker[$1] "-" condition[$1] }' "$1/utt2spk" "$conditions" "$1/feats.scp" >"$2/utt2spk"
  awk '{ keys[$2] = keys[$2] " " $1 } END { for (speaker in keys) print speaker keys[speaker] }' "$2/utt2spk" |
    sort >"$2/spk2utt"
}

# copy_lists SOURCE TARGET NAME...: copy those of the files that exist.
copy_lists() {
  local name
  mkdir -p "$2"
  for name in "${@:3}"; do [[ ! -f $1/$name ]] || cp "$1/$name" "$2"; done
}
