# shellcheck shell=bash
# The stages that all recipes share. A recipe sets the variables below, calls `start_recipe`, then the stages.
#
#   experiment      the YAML file of rows
#   feature_config  Kaldi-style options for all front ends
#   model_options   (array) for train_model.sh
#   shared_start    true: rows start from the alignments of one set of MFCC monophones
#   decode_options  (array) for decode.sh
#   lm_weights      those to try on the set `dev`; with only one, no such set is needed
#   test_sets       (array) the data directories to report on
#   extras          of the Python package, to install
#
# Work lies in $work: data/, lang/, shared/, rows/<name>/ and report/<set>/. Another back end's last two are in sat/ or tdnn/.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# shellcheck source=local/gvts-common.sh
source "$root/local/gvts-common.sh"
# shellcheck source=local/step_cache.sh
source "$root/local/step_cache.sh"
# shellcheck source=local/setup.sh
source "$root/local/setup.sh"
# shellcheck source=local/rows.sh
source "$root/local/rows.sh"

stage=1 stop_stage=99 rows='' nj='' cmd=gvts-run.sh is_new_work=false
model_options=() decode_options=() test_sets=(test) error_plots=(alpha snr) shared_start=false
lm_weights="6 8 10 12 14 16 18 20 24 28 32 40 50"
experiment='' feature_config='' work='' test_set='' lda_mllt=false cmvn=mean extras=recipes example=none cer=false
beam='' max_active='' back_end=gmm tdnn_config=$root/conf/tdnn.conf tdnn_steps=1200 tdnn_width=384

# start_recipe RECIPE "its own options" "$@"
start_recipe() {
  work=$root/work/$1
  command_line="./run.sh $1$( (($# > 2)) && printf ' %q' "${@:3}" || true)"
  parse_options "stage stop_stage rows nj cmd work experiment feature_config lm_weights test_set lda_mllt cmvn example beam max_active \
    back_end tdnn_config tdnn_steps tdnn_width $2" "${@:3}"
  ((${#arguments[@]} == 0)) || die "unexpected argument '${arguments[0]}'; see --help"
  require_count --nj "${nj:-1}"
  [[ $stage$stop_stage =~ ^[0-9]+$ ]] || die "--stage and --stop-stage take numbers"
  [[ $lm_weights =~ ^[1-9][0-9.]*(\ [1-9][0-9.]*)*$ || $command_line != *--lm-weights* ]] ||
    die '--lm-weights takes numbers, as in "10 12 14"'
  [[ $lda_mllt,$cer =~ ^(true|false),(true|false)$ ]] || die "--lda-mllt and --cer take true or false"
  [[ $back_end =~ ^(gmm|sat|tdnn)$ ]] || die "--back-end takes gmm, sat or tdnn"
  [[ $cmvn =~ ^(mean|variance|speaker)$ ]] || die "--cmvn takes mean, variance or speaker"
  [[ $back_end != tdnn || $lda_mllt$cmvn == falsemean ]] || die "--lda-mllt and --cmvn are not for --back-end tdnn"
  [[ $back_end == tdnn || $command_line != *' --tdnn-'* ]] || die "the --tdnn- options need --back-end tdnn"
  [[ $back_end != tdnn ]] || extras=train,recipes
  [[ $beam$max_active =~ ^[0-9.]*$ ]] || die "--beam and --max-active take numbers"
  decode_options+=(${beam:+--beam "$beam"} ${max_active:+--max-active "$max_active"})
  require_count --tdnn-steps "$tdnn_steps"
  local file
  for file in ${feature_config:+"$feature_config"} "$tdnn_config"; do [[ -f $file ]] || die "no such file: $file"; done
  work=$(realpath -m "$work")
  require_plain_paths "$root" "$work" "$feature_config"
  [[ $root$work != *[[:space:]]* ]] || die "Kaldi cannot work in a directory whose path has a space: $root, $work"
  # Steps delete what they remake, which must never be somebody's own data/ or lang/.
  [[ -e $work/.gvts-work || -z $(ls -A "$work" 2>/dev/null) ]] || die "--work $work is neither empty nor a recipe's"

  set_up "$root" "$extras"
  nj=${nj:-$(gvts --cpu-count)}
  export nj cmd
  [[ -z $experiment ]] || row_list=$(gvts recipe list-rows "--rows=$rows" "$experiment")
  read_code_digests
  [[ -d $work ]] || { mkdir -p "$work" && is_new_work=true; }
  exec 9>"$work/.gvts-work"
  flock -n 9 || die "another recipe is running in $work"
  results=$work row_config=$feature_config
  if [[ $back_end != gmm ]]; then use_other_back_end; fi
}

# A step is redone if the code that it runs has changed.
read_code_digests() {
  local kaldi digests cli=gvts/cli common="local/gvts-common.sh gvts/cli/main.py"
  kaldi=$(command -v gmm-est)
  digests=$(compute_code_digests "$cli/recipe/prepare.py" \
    "$common local/run_outside.sh $cli/recipe/copy_audio.py" \
    "$cli/compute.py $cli/compensate.py $cli/enhance/tool.py $cli/beamform/tool.py $cli/cmvn.py" \
    "$cli/train.py $cli/recipe/simulate.py" \
    "$common local/make_features.sh local/make_gmfcc.sh local/simulate_features.sh local/run_outside.sh $cli/recipe/copy_audio.py" \
    "$common local/train_model.sh local/model_input.sh $cli/cmvn.py" \
    "local/compile_lang.sh local/make_graph.sh" \
    "$common local/decode.sh local/decode_pretrained.sh local/decode_vosk.sh $cli/recipe/decode_vosk.py local/model_input.sh $cli/recipe/compute_likes.py $cli/cmvn.py" \
    "$common local/train_tdnn.sh $cli/recipe/train_tdnn.py")
  read -r data_code audio_code feature_code trainer_code feature_scripts model_code graph_code decode_code tdnn_code \
    <<<"${digests//$'\n'/ }"
  feature_code+=$(cd "$root/gvts" && compute_digest model/shipped_models)
  model_code+=$kaldi graph_code+=$kaldi decode_code+=$kaldi
}

# Its rows lie beside those of the GMM-HMM, and share their data and alignments.
use_other_back_end() {
  results=$work/$back_end
  mkdir -p "$results"
  ln -sfn ../data "$results/data"
  if [[ $back_end == tdnn ]]; then
    row_config=$results/features.conf
    awk 1 "$feature_config" "$tdnn_config" >"$row_config"
  fi
}

# run_stage N TITLE COMMAND...
run_stage() {
  (($1 <= stop_stage)) || return 0
  # Stages before --stage are only checked: to trust them blindly could report stale work.
  if (($1 < stage)); then only_check=$1; else only_check='' && echo "Stage $1: $2"; fi
  "${@:3}"
}

# require_directories OPTION...
require_directories() {
  local name
  for name; do
    [[ -d ${!name} ]] || die "--$name must name a directory; see --help"
    # The work directory will hold copies of the transcripts or the audio. One that existed keeps its mode.
    umask "$(printf %o $((0777 & ~0$(get_shared_mode "${!name}"))))"
    [[ $is_new_work == false ]] || chmod "$(umask -S)" "$work"
  done
}

# download_unless_given VARIABLE CORPUS: if VARIABLE is empty, download CORPUS and set VARIABLE to its directory.
download_unless_given() {
  [[ -z ${!1} ]] || return 0
  gvts recipe download "$root/work/corpora" "$2"
  printf -v "$1" %s "$root/work/corpora/$2"
}

# find_corpora NAME...: download them, unless --corpora says where they are.
find_corpora() {
  local name directory
  for name; do
    directory=${corpora:+$corpora/$name}
    download_unless_given directory "$name"
    [[ -d $directory ]] || die "--corpora $corpora has no directory $name"
  done
  corpora=${directory%/*}
}

# prepare_corpus DEPENDS CORPUS [options of `gvts recipe prepare`]
prepare_corpus() {
  run_step "$work/data" "$1 $data_code" gvts recipe prepare "${@:2}" "$work/data"
  run_step "$work/lang" "$(compute_digest "$work/data/lang") $graph_code" compile_lang.sh "$work/data/lang" "$work/lang"
}

select_example_model() { if [[ -n $trainer ]]; then example_model=${example_model:-$dir/clean/clean.gvts}; fi; }

write_reports() {
  local set plot_name directory example_model=''
  for_each_row select_example_model
  for set in "${test_sets[@]}"; do
    directory=$results/report/$set
    rm -rf "$directory"
    mkdir -p "$directory"
    if [[ -n $example_model ]]; then
      for plot_name in histograms channel phase; do
        gvts plot "--data=$work/data/train_clean" "--model=$example_model" "$plot_name" "$directory/$plot_name.png"
      done
    fi
    for plot_name in "${error_plots[@]}"; do
      gvts plot "--experiment=$experiment" "--work=$results" "--rows=$rows" "--set=$set" "$plot_name" "$directory/$plot_name.png"
    done
    gvts recipe report "--rows=$rows" "--set=$set" "--cer=$cer" "--example=$example" "--command=$command_line" \
      "$experiment" "$results" "$directory"
  done
}

print_experiment_size() {
  local set tests=0
  for set in $(list_decoded_sets); do
    ((tests += $(wc -l <"$work/data/$set/text")))
  done
  awk -F '\t' -v training="$(wc -l <"$work/data/train_clean/text")" -v tests="$tests" '
    $6 == "" { models++ }
    $7 == "tested" { rows++ }
    END { printf "Rows: %d, each decoding %d utterances. Acoustic models: %d, each on about %d utterances.\n",
      rows, tests, models, training }' <<<"$row_list"
}

# Between stages 1 and 2: stop if the rows need data that the corpus lacks.
check_experiment() {
  ((stop_stage > 1)) || return 0
  [[ -z $test_set ]] || test_sets=("$test_set")
  [[ -z $test_set || -f $work/data/$test_set/text ]] || die "--test-set: this corpus has no set '$test_set'"
  for_each_row check_sets
  print_experiment_size
}
