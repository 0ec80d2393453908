#!/usr/bin/env bash
# Decode as steps/decode.sh or steps/nnet3/decode.sh would, and write the best words as hyp.<LM weight>.
# The system is from `gvts recipe import-system`. Its i-vectors are computed from the features that are decoded.
#
# Usage: decode_pretrained.sh [--nj N] [--cmd CMD] <data-dir> <system-dir> <decode-dir>
set -euo pipefail
source "$(dirname "$0")/lib/steps.sh"
nj=1 cmd=gvts-run.sh
start_program 3 3 "$@"
data=${arguments[0]} system=${arguments[1]} dir=${arguments[2]} log=$dir/log/decode.JOB.log
mkdir -p "$dir"

# A speaker's utterances share CMVN and i-vector statistics, so they stay in one job.
awk 'FILENAME == ARGV[1] { has_features[$1]; next }
  $1 in has_features { utterances[$2] = utterances[$2] " " $1 }
  END { for (speaker in utterances) print speaker utterances[speaker] }' "$data"/{feats.scp,utt2spk} | sort >"$dir/speakers"
parts=$(split_list "$dir/speakers" "$nj" "$dir/spk2utt")
for ((job = 1; job <= parts; job++)); do
  awk 'FILENAME == ARGV[1] { for (i = 2; i <= NF; i++) selected[$i]; next } $1 in selected' \
    "$dir/spk2utt.$job" "$data/feats.scp" >"$dir/scp.$job"
done

if [[ -f $system/global_cmvn.stats ]]; then
  input=(apply-cmvn-online "--config=$system/cmvn.conf" "--spk2utt=ark:$dir/spk2utt.JOB" "$system/global_cmvn.stats")
else
  input=(apply-cmvn "--config=$system/cmvn.conf" "--utt2spk=ark:$data/utt2spk" "scp:$data/cmvn.scp")
fi
input+=("scp:$dir/scp.JOB" ark:-)
if [[ -f $system/final.mat ]]; then
  input+=(\| splice-feats "--config=$system/splice.conf" ark:- ark:- \| transform-feats "$system/final.mat" ark:- ark:-)
elif [[ -f $system/deltas.conf ]]; then
  input+=(\| add-deltas "--config=$system/deltas.conf" ark:- ark:-)
fi

decoder=("$(<"$system/decoder")-latgen-faster" "--config=$system/search.conf")
if [[ -f $system/ivector.conf ]]; then
  # Kaldi's script compresses them, which changes a few words.
  run_jobs "$cmd" "$parts" "$dir/log/ivectors.JOB.log" ivector-extract-online2 "--config=$system/ivector.conf" \
    "ark:$dir/spk2utt.JOB" "scp:$dir/scp.JOB" ark:- \| \
    copy-feats --compress=true ark:- "ark,scp:$dir/ivectors.JOB.ark,$dir/ivectors.JOB.scp"
  decoder+=("--online-ivectors=scp:$dir/ivectors.JOB.scp" --online-ivector-period=10)
fi
# These are the steps of Kaldi's scoring. With other rounding, ties between homophones would go another way.
run_jobs "$cmd" "$parts" "$log" "${input[@]}" \| "${decoder[@]}" "$system"/{final.mdl,HCLG.fst} ark:- ark:- \| \
  lattice-scale "--acoustic-scale=$(<"$system/lattice_scale")" ark:- ark:- \| \
  lattice-scale "--inv-acoustic-scale=$(<"$system/lm_weight")" ark:- ark:- \| lattice-best-path ark:- "ark,t:$dir/best.JOB"

hypotheses=$dir/hyp.$(<"$system/lm_weight")
convert_to_words "$system/words.txt" "$dir"/best.* >"$hypotheses"
check_all_processed "$data/feats.scp" "$hypotheses" "$parts" "$log"
rm "$dir"/{scp,best,spk2utt}.* "$dir/speakers"
