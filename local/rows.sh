# shellcheck shell=bash disable=SC2154
# What each stage does for one row of an experiment. stages.sh sets the variables that these read.

# for_each_row FUNCTION: call it with $dir and the columns of `gvts recipe list-rows` set.
for_each_row() {
  local name train front_end trainer audio frozen role dir lines=${row_list//\{root\}/$root}
  # Tabs that follow each other would count as one.
  while IFS=$'\037' read -r -u 3 name train front_end trainer audio frozen role; do
    dir=$results/rows/$name train=train_$train
    "$1"
  done 3<<<"${lines//$'\t'/$'\037'}"
}

tunes_lm_weight() { [[ $lm_weights == *" "* ]]; }

list_decoded_sets() { printf '%s\n' "${test_sets[@]}" "$(tunes_lm_weight && echo dev)" | awk 'NF && !seen[$0]++'; }

check_sets() {
  [[ $train != train_simulated || $back_end == tdnn ]] || die "$name has 'train: simulated', which needs --back-end tdnn"
  [[ -d $work/data/${train/%_simulated/_clean} ]] || die "$name needs the set $train, which this corpus lacks; choose other --rows"
  ! tunes_lm_weight || [[ -d $work/data/dev ]] || die "this corpus has no development set; give --lm-weights 15"
}

# A row's command may name files of its own, such as a script or --config=FILE.
checksum_named_files() {
  local word words
  read -ra words <<<"$1"
  for word in "${words[@]}"; do
    if [[ -f ${word##*[=:]} ]]; then cksum "${word##*[=:]}"; fi
  done
}

# Rows with the same trainer line share one model, to which each has a link.
train_clean_model() {
  local words clean=$work/data/train_clean shared
  shared=shared/clean-$(sha256sum <<<"$trainer" | cut -c 1-8)
  read -ra words <<<"$trainer"
  if [[ -f $clean/segments ]]; then words+=("--segments=$clean/segments"); fi
  run_step "$results/$shared" "$feature_code $trainer_code $(compute_digest "$row_config" "$clean") $(checksum_named_files "$trainer")" \
    run_jobs 1 "$results/$shared/log/train.JOB.log" \
    "${words[@]}" "--config=$row_config" "$(format_wav_rspecifier "$clean/wav.scp")" "$results/$shared/clean.gvts"
  mkdir -p "$dir"
  rm -rf "$dir/clean"
  ln -s "../../$shared" "$dir/clean"
}

# run_feature_step DATA DIRECTORY CONFIG COMMAND [MODEL]
run_feature_step() {
  run_step "$2" "$feature_code $feature_scripts $(compute_digest "$3" "$1" "${@:5}") $(checksum_named_files "$4 ${pitch_config:-}")" make_features.sh "$@"
}

# There are enough copies for the TDNN to see each only once.
make_simulated_features() {
  local clean=$work/data/train_clean mfcc=$work/shared/train_clean/mfcc copies clean_model=(${trainer:+"$dir/clean/clean.gvts"})
  [[ -z $audio ]] || die "$name: 'train: simulated' cannot go with 'audio'"
  run_feature_step "$clean" "$mfcc" "$feature_config" "gvts compute-mfcc"
  copies=$(awk -v steps="$tdnn_steps" '{ seconds += $2 } END { print int(steps * 77 / seconds) + 1 }' "$mfcc/utt2dur")
  run_step "$dir/$train" "$feature_code $trainer_code $feature_scripts $(compute_digest "$row_config" "$clean" "${clean_model[@]}") \
    $(checksum_named_files "$front_end")" simulate_features.sh "$copies" "$clean" "$dir/$train" "$row_config" "$front_end" "${clean_model[@]}"
}

make_features() {
  local set data words sets=()
  if [[ -z $frozen && $train != train_simulated ]]; then sets+=("$train"); fi
  if [[ $role == tested ]]; then mapfile -t -O "${#sets[@]}" sets < <(list_decoded_sets); fi
  if [[ -n $trainer ]]; then train_clean_model; fi
  if [[ -z $frozen && $train == train_simulated ]]; then make_simulated_features; fi
  for set in "${sets[@]}"; do
    data=$work/data/$set
    if [[ -n $audio ]]; then
      read -ra words <<<"$audio"
      run_step "$dir/audio_$set" "$audio_code $([[ $audio != gvts\ * ]] || echo "$feature_code") $(compute_digest "$data") $(checksum_named_files "$audio")" \
        run_outside.sh "$data" "$dir/audio_$set" wav "${words[@]}"
      data=$dir/audio_$set
    fi
    run_feature_step "$data" "$dir/$set" "$row_config" "$front_end" ${trainer:+"$dir/clean/clean.gvts"}
  done
}

# train_shared_monophones SET: MFCC monophones, whose alignments any front end can grow triphones from.
train_shared_monophones() {
  local first=$work/shared/$1
  run_feature_step "$work/data/$1" "$first/mfcc" "$feature_config" "gvts compute-mfcc"
  run_step "$first/monophones" "$(compute_digest "$first/mfcc" "$work/lang") $model_code" \
    train_model.sh "${model_options[@]}" --leaves 0 --keep-alignments true "$first/mfcc" "$work/lang" "$first/monophones"
}

# align_clean: the GMM-HMM on clean MFCCs whose alignments are a network's targets. It sets $aligned to its directory.
align_clean() {
  local first=$work/shared/train_clean
  aligned=$first/triphones
  train_shared_monophones train_clean
  run_step "$aligned" "$(compute_digest "$first"/{mfcc,monophones} "$work/lang") $model_code" train_model.sh "${model_options[@]}" \
    --keep-alignments true --start "$first"/{monophones,mfcc} "$work/lang" "$aligned"
}

train_tdnn() {
  local data=$work/data/$train
  [[ $train != train_simulated ]] || data=$dir/$train
  align_clean
  run_step "$dir/model" "$(compute_digest "$dir/$train" "$aligned" "$data") $tdnn_code" \
    train_tdnn.sh "$tdnn_steps" "$tdnn_width" "$data" "$dir/$train" "$work/data/train_clean" "$aligned" "$dir/model"
}

train_gmm() {
  local start=()
  if [[ $shared_start == true ]]; then
    train_shared_monophones "$train"
    start=("$work/shared/$train/monophones")
  fi
  run_step "$dir/model" "$(compute_digest "$dir/$train" "$work/lang" "${start[@]}") $model_code" train_model.sh \
    "${model_options[@]}" --lda-mllt "$lda_mllt" --cmvn "$cmvn" --start "${start[*]}" "$@" \
    "$dir/$train" "$work/lang" "$dir/model"
}

train_sat() { train_gmm --sat true; }

train_model() {
  [[ -z $frozen ]] || return 0
  "train_$back_end"
  run_step "$dir/graph" "$(compute_digest "$dir/model" "$work/lang") $graph_code" make_graph.sh "$work/lang" "$dir/model" "$dir/graph"
}

# decode_set SET "WEIGHT ..."
decode_set() {
  local trained=$results/rows/${frozen:-$name}
  run_step "$dir/decode_$1" "$(compute_digest "$dir/$1" "$trained/model" "$trained/graph") $decode_code" \
    decode.sh "${decode_options[@]}" --lm-weights "$2" "$dir/$1" "$trained/model" "$trained/graph" "$dir/decode_$1"
}

decode() {
  [[ $role == tested ]] || return 0
  local set weight=$lm_weights
  if tunes_lm_weight; then
    decode_set dev "$lm_weights"
    weight=$(gvts recipe best-weight "$experiment" "$work/data/dev" "$dir/decode_dev")
  fi
  echo "$weight" >"$dir/lm_weight"
  for set in "${test_sets[@]}"; do
    if [[ $set != dev ]] || ! tunes_lm_weight; then decode_set "$set" "$weight"; fi
  done
}
