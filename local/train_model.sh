#!/usr/bin/env bash
# Train a GMM-HMM by Viterbi passes: monophones from a flat start, then triphones, then LDA+MLLT, then SAT.
#
# Usage: train_model.sh [options] <data-dir> <lang-dir> <model-dir>
#   --mono-gaussians N   in all monophones
#   --mono-utterances N  train the monophones on about N utterances, evenly spread; 0 takes all
#   --leaves N           triphone states; 0 stops after the monophones
#   --gaussians N        in all triphones
#   --per-state N        exactly N Gaussians a monophone state and 2N for silence, as Aurora-2 has
#   --passes N           for each model
#   --lda-mllt true      end with an LDA+MLLT model
#   --sat true           end with speaker-adaptive training by fMLLR, after LDA+MLLT
#   --cmvn MODE          mean, variance or speaker; see model_input.sh
#   --keep-alignments true   leave them in the model's directory
#   --start DIR          in place of monophones, use the alignments kept there, if the frames are the same
#   --nj N, --cmd CMD   as for make_gmfcc.sh
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
mono_gaussians=500 mono_utterances=0 leaves=400 gaussians=3000 per_state=0 passes=14 lda_mllt=false sat=false keep_alignments=false start='' cmvn=mean
nj=1 cmd=gvts-run.sh
start_program 3 3 "$@"
data=${arguments[0]} lang=${arguments[1]} dir=${arguments[2]}

tmp=$dir/tmp model=$dir/final.mdl transform=$dir/final.mat
mkdir -p "$tmp"
rm -f "$dir"/{cmvn,final.mat,final.alimdl} # Decoding would take them for this model's.
[[ $cmvn == mean ]] || echo "$cmvn" >"$dir/cmvn"
feats=ark,s,cs:$tmp/feats.JOB
silence=$(<"$lang/phones/silence.csl")
align_interval=$((passes > 16 ? passes / 3 : 4)) # For triphones. An alignment takes as long as ten passes.

# run_parallel NAME COMMAND...
run_parallel() { run_jobs "$cmd" "$parts" "$dir/log/$1.JOB.log" "${@:2}"; }

# The files that all jobs wrote under this name, as the array $files.
list_job_files() { mapfile -t files < <(seq -f "$tmp/$1.%g" "$parts"); }

get_model_size() { gmm-info "$model" | awk -v what="$1" '$3 == what { print $4 }'; }

write_features() { run_parallel features model_input.sh "$tmp/scp.JOB" "$1" "ark:$tmp/feats.JOB" "$cmvn" "$data"; }

# select_utterances STRIDE: split one in STRIDE utterances into jobs, and write their word ids and features.
select_utterances() {
  awk -v stride="$1" '(NR - 1) % stride == 0' "$data/feats.scp" >"$tmp/selected"
  parts=$(split_list "$tmp/selected" "$nj" "$tmp/scp")
  write_features deltas
  for ((job = 1; job <= parts; job++)); do
    awk -v unknown="$(<"$lang/oov.int")" '
      FILENAME == ARGV[1] { number[$1] = $2; next }
      FILENAME == ARGV[2] { selected[$1]; next }
      $1 in selected { for (i = 2; i <= NF; i++) $i = $i in number ? number[$i] : unknown; print }
    ' "$lang/words.txt" "$tmp/scp.$job" "$data/text" >"$tmp/text.$job"
  done
}

compile_graphs() {
  run_parallel graphs compile-train-graphs --read-disambig-syms="$lang/phones/disambig.int" \
    "$dir/tree" "$model" "$lang/L.fst" "ark:$tmp/text.JOB" "ark:$tmp/graphs.JOB"
}

align() {
  run_parallel "align.$1" gmm-align-compiled --transition-scale=1 --self-loop-scale=0.1 --acoustic-scale=0.1 \
    --beam=8 --retry-beam=40 "$model" "ark:$tmp/graphs.JOB" "$feats" "ark:$tmp/ali.JOB"
}

# reestimate NAME GAUSSIANS
reestimate() {
  last_log=$dir/log/stats.$1.JOB.log
  run_parallel "stats.$1" gmm-acc-stats-ali "$model" "$feats" "ark:$tmp/ali.JOB" "$tmp/stats.JOB"
  list_job_files stats
  gmm-sum-accs "$tmp/stats" "${files[@]}"
  if ((per_state)); then
    gmm-est --remove-low-count-gaussians=false "$model" "$tmp/stats" "$model"
    # Kaldi shares out Gaussians by occupancy, so state an occupancy. Silence has the first three states.
    awk -v states="$(get_model_size pdfs)" \
      'BEGIN { printf "[ 2000 2000 2000"; while (states-- > 3) printf " 1000"; print " ]" }' >"$tmp/occupancies"
    gmm-mixup --mix-up="$2" --power=1 "$model" "$tmp/occupancies" "$model"
  else
    gmm-est --mix-up="$2" --power=0.25 --min-gaussian-occupancy=5 "$model" "$tmp/stats" "$model"
  fi
}

# Silence would dominate the statistics of a transform.
compute_speech_posteriors() {
  run_parallel posteriors ali-to-post "ark:$tmp/ali.JOB" ark:- \| \
    weight-silence-post 0 "$silence" "$model" ark:- "ark:$tmp/post.JOB"
}

update_mllt() {
  compute_speech_posteriors
  run_parallel "mllt.$1" gmm-acc-mllt --rand-prune=4 "$model" "$feats" "ark:$tmp/post.JOB" "$tmp/mllt.JOB"
  list_job_files mllt
  est-mllt "$tmp/rotation" "${files[@]}"
  gmm-transform-means "$tmp/rotation" "$model" "$model"
  compose-transforms "$tmp/rotation" "$transform" "$transform"
  write_features "$transform"
}

# A speaker's utterances may lie in several jobs, so one process estimates all transforms.
update_fmllr() {
  compute_speech_posteriors
  list_job_files post
  cat "${files[@]}" >"$tmp/posteriors"
  list_job_files unadapted
  cat "${files[@]}" |
    gmm-est-fmllr "--spk2utt=ark:$tmp/spk2utt" "$model" ark:- "ark:$tmp/posteriors" "ark:$tmp/transforms"
  run_parallel "fmllr.$1" transform-feats "--utt2spk=ark:$tmp/utt2spk" "ark:$tmp/transforms" "ark:$tmp/unadapted.JOB" \
    "ark:$tmp/feats.JOB"
}

# train NAME GAUSSIANS ALIGN-EVERY: the mixtures grow over the first three quarters of the passes.
train() {
  local first pass growing=$((passes * 3 / 4))
  first=$(get_model_size gaussians)
  for ((pass = 1; pass <= passes; pass++)); do
    echo "$1, pass $pass of $passes"
    if ((pass > 1 && pass % $3 == 0)); then align "$1.$pass"; fi
    if [[ $1 == lda ]] && ((pass % 2 == 0 && pass <= 8)); then update_mllt "$pass"; fi
    if [[ $1 == sat ]] && ((pass % 2 == 0 && pass <= 8)); then update_fmllr "$pass"; fi
    reestimate "$1.$pass" $((first + ($2 - first) * (pass < growing ? pass : growing) / growing))
  done
}

# Cluster triphone states from the alignments, and move the model and the alignments to them.
grow_tree() {
  run_parallel tree acc-tree-stats --ci-phones="$silence" "$model" "$feats" "ark:$tmp/ali.JOB" "$tmp/tree.JOB"
  list_job_files tree
  sum-tree-stats "$tmp/tree" "${files[@]}"
  cluster-phones "$tmp/tree" "$lang/phones/sets.int" "$tmp/questions"
  if [[ -f $lang/phones/extra_questions.int ]]; then cat "$lang/phones/extra_questions.int" >>"$tmp/questions"; fi
  compile-questions "$lang/topo" "$tmp/questions" "$tmp/questions.bin"
  build-tree --max-leaves="$leaves" "$tmp/tree" "$lang/phones/roots.int" "$tmp/questions.bin" "$lang/topo" "$dir/tree"
  mv "$model" "$tmp/previous.mdl"
  gmm-init-model "$dir/tree" "$tmp/tree" "$lang/topo" "$model"
  run_parallel convert convert-ali "$tmp/previous.mdl" "$model" "$dir/tree" "ark:$tmp/ali.JOB" "ark:$tmp/new.JOB" \
    \&\& mv "$tmp/new.JOB" "$tmp/ali.JOB"
  compile_graphs
}

train_monophones() {
  local stride=$((mono_utterances ? ($(wc -l <"$data/feats.scp") - 1) / mono_utterances + 1 : 1))
  select_utterances "$stride"
  subset-feats --n=50 "ark:$tmp/feats.1" "ark:$tmp/sample"
  gmm-init-mono --shared-phones="$lang/phones/sets.int" --train-feats="ark:$tmp/sample" "$lang/topo" \
    "$(feat-to-dim "ark:$tmp/sample" -)" "$model" "$dir/tree"
  compile_graphs
  run_parallel align.flat align-equal-compiled "ark:$tmp/graphs.JOB" "$feats" "ark:$tmp/ali.JOB"
  if ((per_state)); then mono_gaussians=$((per_state * ($(get_model_size pdfs) + 3))); fi
  train mono "$mono_gaussians" 1
  ((stride > 1)) || return 0
  select_utterances 1
  compile_graphs
  align all
  reestimate all "$mono_gaussians"
}

copy_alignments() {
  select_utterances 1
  cp "$start/final.mdl" "$model"
  for ((job = 1; job <= parts; job++)); do
    awk 'FILENAME == ARGV[1] { selected[$1]; next } $1 in selected' "$tmp/scp.$job" "$start/alignments" >"$tmp/ali.$job"
  done
}

feat-to-len "scp:$data/feats.scp" "ark,t:$dir/frames"
if ((leaves)) && [[ -n $start ]] && cmp -s "$dir/frames" "$start/frames"; then
  copy_alignments
else
  train_monophones
fi

if ((leaves)); then
  grow_tree
  train tri "$gaussians" "$align_interval"
fi

if [[ $lda_mllt == true || $sat == true ]]; then
  compute_speech_posteriors
  write_features splice
  echo "--left-context=3 --right-context=3" >"$dir/splice_opts" # As in model_input.sh, for `./run.sh evaluate`
  run_parallel lda acc-lda --rand-prune=4 "$model" "$feats" "ark:$tmp/post.JOB" "$tmp/lda.JOB"
  list_job_files lda
  est-lda --dim=40 "$transform" "${files[@]}"
  write_features "$transform"
  grow_tree
  train lda "$gaussians" "$align_interval"
fi

if [[ $sat == true ]]; then
  write_adaptation_speakers "$data" "$tmp"
  run_parallel unadapted cp "$tmp/feats.JOB" "$tmp/unadapted.JOB"
  update_fmllr 0
  grow_tree
  train sat "$gaussians" "$align_interval"
  # The first pass of decoding needs the same Gaussians for features that are not adapted.
  run_parallel alimdl ali-to-post "ark:$tmp/ali.JOB" ark:- \| \
    gmm-acc-stats-twofeats "$model" "$feats" "ark:$tmp/unadapted.JOB" ark:- "$tmp/stats.JOB"
  list_job_files stats
  gmm-sum-accs "$tmp/stats" "${files[@]}"
  gmm-est --remove-low-count-gaussians=false "$model" "$tmp/stats" "$dir/final.alimdl"
  echo "$silence" >"$dir/silence.csl"
fi

list_alignments() {
  for ((job = 1; job <= parts; job++)); do copy-int-vector "ark:$tmp/ali.$job" ark,t:-; done
}
list_alignments >"$tmp/aligned"
check_all_processed "$data/feats.scp" "$tmp/aligned" "$parts" "$last_log"
if [[ $keep_alignments == true ]]; then
  ((leaves == 0)) || align last
  list_alignments >"$dir/alignments"
fi
rm -r "$tmp"
