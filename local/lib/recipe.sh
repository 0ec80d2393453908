# shellcheck shell=bash
# Functions for the recipes' run.sh.
source "$(dirname "${BASH_SOURCE[0]}")/steps.sh"

# require_directory OPTION VALUE
require_directory() { [[ -d $2 ]] || die "$1 must name a directory; see --help"; }

# check_back_end BACK-END LDA-MLLT CMVN "TDNN-OPTIONS" "LM-WEIGHTS"
check_back_end() {
  [[ $1 =~ ^(gmm|sat|tdnn)$ ]] || die "--back-end takes gmm, sat or tdnn"
  [[ $3 =~ ^(mean|variance|speaker)$ ]] || die "--cmvn takes mean, variance or speaker"
  [[ $1 != tdnn || $2$3 == falsemean ]] || die "--lda-mllt and --cmvn are not for --back-end tdnn"
  [[ $1 == tdnn || -z $4 ]] || die "the --tdnn- options need --back-end tdnn"
  [[ $5 =~ ^[1-9][0-9.]*(\ [1-9][0-9.]*)*$ ]] || die '--lm-weights takes numbers, as in "10 12 14"'
}

# start_recipe DRY-RUN BACK-END WORK SOURCE...: install what is missing, and keep other recipes out of WORK.
start_recipe() {
  if [[ $2 == tdnn ]]; then set_up train,recipes; else set_up recipes; fi >&2
  [[ $1 == false ]] || return 0
  open_work "${@:3}"
  exec 9>"$3/.gvts-work"
  flock -n 9 || die "another recipe is running in $3"
}

# format_recipe_command RECIPE "$@": the command that the report names.
format_recipe_command() { quote_arguments ./run.sh "$@" | sed -E 's/ --dry[-_]run[ =](true|false)//'; }

# run_stage FIRST LAST DRY-RUN STAGE PROGRAM ARGUMENT...: print the command and run it, without options that have no value.
# Before stage FIRST, our scripts only check that their output is current, as stale work must never be reported.
run_stage() {
  local argument argv=("$5")
  (($4 <= $2)) || return 0
  if (($4 < $1)); then
    [[ $5 == *.sh ]] || return 0
    argv+=(--check-only=true)
  fi
  for argument in "${@:6}"; do [[ $argument =~ ^--[a-z0-9-]+=$ ]] || argv+=("$argument"); done
  echo "$(format_command "${argv[@]}")  # Stage $4"
  [[ $3 == true ]] || "${argv[@]}"
}
