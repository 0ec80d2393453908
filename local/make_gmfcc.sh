#!/usr/bin/env bash
# Make the features of a Kaldi data directory. It stands in for steps/make_mfcc.sh.
# It also makes cmvn.scp, in which the long pauses of enhanced features do not count.
# Without --method, --output, --model, --strength or --dereverberate, it makes plain gMFCCs.
#
# Usage:   make_gmfcc.sh [options] <data-dir> [<log-dir> [<feat-dir>]]
# Example: make_gmfcc.sh --method gvts2 --nj 8 --cmd run.pl data/test exp/make_mfcc/test mfcc
#   --method NAME         gvts1 or gvts2 (the paper's), hmm, network, or none for dereverberation alone
#   --dereverberate BOOL  remove late reverberation first; by default only for the network and none
#   --output KIND         gmfcc, or mfcc, fbank or plp, which read their options as Kaldi does
#   --model FILE          enhance with this model, not a shipped one
#   --strength S          of the network's gain, from 0 to 1; 1 suits an acoustic model that was trained on clean speech
#   --alpha A             the power law's exponent (0.05)
#   --mfcc-config FILE    feature options (conf/mfcc.conf, if it exists)
#   --fbank-config FILE, --plp-config FILE   the same for those outputs (conf/fbank.conf, conf/plp.conf)
#   --pitch-config FILE   append Kaldi's pitch features, as steps/make_mfcc_pitch.sh does
#   --pitch-postprocess-config FILE, --paste-length-tolerance N   likewise (2)
#   --enhance-pitch BOOL  take the pitch from enhanced audio (false)
#   --nj N                parallel jobs (4)
#   --cmd CMD             run.pl, queue.pl, slurm.pl or gvts-slurm.sh, with options (gvts-run.sh)
#   --compress BOOL       write compressed matrices (true)
#   --front-end "CMD"     another tool or more options, such as "gvts compensate --live"
#   --skip-bad BOOL       leave out unreadable recordings and impossible segments, by name (false)
#   --archive-name NAME   of the new directory in <feat-dir>; by default each run has its own
#   --write-utt2num-frames BOOL, --write-utt2dur BOOL   (true)
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
export LC_ALL=C PATH=$here:$PATH:$here/../.venv/bin
source gvts-common.sh
source_path_sh

nj=4 cmd=gvts-run.sh method='' alpha='' strength='' dereverberate='' output='' model='' mfcc_config='' fbank_config='' plp_config='' front_end=''
pitch_config='' pitch_postprocess_config='' paste_length_tolerance=2 enhance_pitch=false
compress=true skip_bad=false write_utt2num_frames=true write_utt2dur=true archive_name=''
parse_options 1 3 "$@"
output=${output,,}
[[ $method$alpha$strength =~ ^[[:alnum:]._-]*$ ]] || die "--method takes a name, and --alpha and --strength numbers"
[[ $output =~ ^(mfcc|fbank|plp|gmfcc|)$ ]] || die "--output takes mfcc, fbank, plp or gmfcc"
[[ $dereverberate =~ ^(true|false|)$ ]] || die "--dereverberate takes true or false"
[[ -n $pitch_config || $pitch_postprocess_config$enhance_pitch == false ]] || die "the pitch options need --pitch-config"
data=${arguments[0]} logs=${arguments[1]:-${arguments[0]}/log} feature_directory=${arguments[2]:-${arguments[0]}/data}
kind=mfcc config=$mfcc_config$fbank_config$plp_config
[[ $output != fbank && $output != plp ]] || kind=$output
[[ $config == "$mfcc_config" || $config == "$fbank_config" || $config == "$plp_config" ]] || die "give one config file"
[[ -n $config || ! -f conf/$kind.conf ]] || config=conf/$kind.conf
model_file=$model
[[ $model == *[/.]* ]] || model_file=''  # A bare word may be the name of a shipped model.
for file in "$data/wav.scp" ${model_file:+"$model_file"} ${config:+"$config"} ${pitch_config:+"$pitch_config"}; do
  [[ -f $file ]] || die "no such file: $file"
done
name=$(basename "$(realpath "$data")") feature_directory=$(realpath -m "$feature_directory")
require_plain_paths "$name" "$archive_name" "$data" "$logs" "$feature_directory" "$model" "$config" "$pitch_config" "$pitch_postprocess_config"
mkdir -p "$logs" "$feature_directory"

# Each run has its own archives, so that a backup of feats.scp still opens, and a failed run changes nothing.
# The name is never used again, as the jobs of a killed run may still write to it.
out=$feature_directory/${archive_name:-gmfcc_$name.$(make_run_number)}
mkdir -m "$(get_shared_mode "$data")" "$out" || die "cannot create $out"
tmp=$out/tmp
mkdir "$tmp"
storage_links=()
trap 'rm -rf "$out" "${storage_links[@]}" "$data"/.*.$$.partial' EXIT

default_tool=compute-gmfcc
[[ -z $method$model$output$strength${dereverberate/false/} ]] || default_tool=compensate
read -ra tool <<<"${front_end:-gvts $default_tool}"
options=(${config:+"--config=$config"} ${output:+"--output=$output"} ${method:+"--method=$method"}
  ${alpha:+"--alpha=$alpha"} ${strength:+"--strength=$strength"} --allow-empty
  "--write-frame-shift=$tmp/frame_shift.JOB"
  "--write-utt2dur=ark,t:$tmp/utt2dur.JOB")
[[ -z $dereverberate || ${tool[1]:-}$dereverberate == compute-*false ]] || options+=("--dereverberate=$dereverberate")
[[ ${output:-gmfcc} == gmfcc ]] || options+=(--inherit=false)
weights=()
if [[ ${tool[0]##*/} == gvts && ${tool[1]:-} == compensate ]]; then
  options+=("--write-cmvn-weights=ark,scp:$out/cmvn_weights.JOB.ark,$tmp/cmvn_weights.scp.JOB")
  weights=(cmvn_weights.scp)
fi
if [[ -f $data/spk2warp ]]; then
  options+=("--vtln-map=ark:$data/spk2warp" "--utt2spk=ark:$data/utt2spk")
elif [[ -f $data/utt2warp ]]; then
  options+=("--vtln-map=ark:$data/utt2warp")
fi
list=$data/wav.scp audio=$tmp/list.JOB segments=()
[[ ! -f $data/segments ]] || list=$data/segments audio=$data/wav.scp segments=("--segments=$tmp/list.JOB")

# find_option NAME: print the value that the tool will take from its arguments or the config file.
find_option() {
  { cat "${config:-/dev/null}" && printf '\n%s' "${tool[@]}"; } | tr '\r' '\n' |
    sed -n "s/#.*//; s/[[:space:]]*\$//; s/^[^-]*--${1//-/[-_]}=//Ip" | tail -n 1
}
kind=${tool[1]:-unknown}
[[ $kind != compensate ]] || kind=${output:-$(find_option output)}
kind=${kind#compute-}
case ${kind,,} in
  '' | gmfcc) echo "These gMFCCs suit only an acoustic model that was trained on gMFCCs. For a model of MFCCs, give --output mfcc." ;;
  mfcc | fbank | plp) echo "These features suit an acoustic model that was trained on Kaldi's ${kind^^} features with the same options." ;;
esac
spk2utt=$(find_option spk2utt)
parts=$(split_list "$list" "$nj" "$tmp/list" "${spk2utt#*:}")

# utils/create_split_dir.pl makes storage/1, storage/2... to spread the archives over several disks.
disks=0
while [[ -d $feature_directory/storage/$((disks + 1)) ]]; do ((++disks)); done
for ((job = 1; disks && job <= parts; job++)); do
  storage_links+=("$feature_directory/storage/$(((job - 1) % disks + 1))/${out##*/}.$job.ark")
  ln -s "${storage_links[-1]}" "$out/feats.$job.ark"
done

audio=$(format_wav_rspecifier "$skip_bad" "$audio")
write_options=("--compress=$compress" "--write-num-frames=ark,t:$tmp/utt2num_frames.JOB")
features=ark,scp:$out/feats.JOB.ark,$tmp/feats.scp.JOB
command=("${tool[@]}" "${options[@]}" "${segments[@]}")
# A job whose utterances were all skipped leaves its lists empty, as Kaldi's programs fail on no input.
if_any_features=(test ! -s "$tmp/base.JOB" \|\|)
if [[ -z $pitch_config ]]; then
  command+=("${write_options[@]}" ${model:+"$model"} "$audio" "$features")
else
  command+=(${model:+"$model"} "$audio" "ark:$tmp/base.JOB" \&\& touch "$tmp"/{raw_pitch.scp,feats.scp,utt2num_frames}.JOB \&\&
    \( "${if_any_features[@]}" gvts recipe copy-audio "${segments[@]}")
  for option in channel full-scale; do
    value=$(find_option $option)
    command+=(${value:+"--$option=$value"})
  done
  command+=("$audio" ark:- \|)
  [[ $enhance_pitch == false ]] || command+=(gvts enhance --max-reduction=inf ark:- ark:- \|)
  command+=(compute-kaldi-pitch-feats "--config=$pitch_config" ark:- "ark,scp:$tmp/raw_pitch.JOB,$tmp/raw_pitch.scp.JOB" \))
fi

log=$logs/make_gmfcc_$name.JOB.log
if ! run_jobs "$cmd" "$parts" "$log" "${command[@]}"; then
  print_job_logs "$parts" "$log" | grep -a '^warning: cannot use' >&2 || die "the jobs failed; see $log"
  die "fix the utterances above, or leave them out with --skip-bad true"
fi

if [[ -n $pitch_config ]] && sort -k1,1 "$tmp"/raw_pitch.scp.* >"$tmp/raw_pitch.scp" && [[ -s $tmp/raw_pitch.scp ]]; then
  # This draws random numbers in the order of its input, so one job takes all utterances.
  run_jobs "$cmd" 1 "$logs/process_pitch_$name.JOB.log" process-kaldi-pitch-feats \
    ${pitch_postprocess_config:+"--config=$pitch_postprocess_config"} "scp:$tmp/raw_pitch.scp" "ark,scp:$tmp/pitch.ark,$tmp/pitch.scp"
  run_jobs "$cmd" "$parts" "$logs/paste_pitch_$name.JOB.log" \( "${if_any_features[@]}" \
    paste-feats "--length-tolerance=$paste_length_tolerance" "ark:$tmp/base.JOB" "scp:$tmp/pitch.scp" ark:- \| \
    copy-feats "${write_options[@]}" ark:- "$features" \)
  for ((job = 1; job <= parts; job++)); do grep -a ^WARNING "$logs/paste_pitch_$name.$job.log" >>"${log//JOB/$job}" || true; done
fi

description=$(print_job_logs "$parts" "$log" | sed -n '/^Method /p' | sort -u)
[[ $description != *$'\n'* ]] || die "the jobs chose different models, as $data mixes sample rates; set --sample-frequency in the config file"
[[ -z $description ]] || echo "$description"
for table in feats.scp utt2num_frames utt2dur "${weights[@]}"; do sort -k1,1 "$tmp/$table".* >"$tmp/$table"; done
check_all_processed "$list" "$tmp/feats.scp" "$parts" "$log"
[[ -s $tmp/feats.scp ]] || die "no utterance of $data is usable and as long as a frame"
duplicate=$(awk '$1 "" == last { print $1; exit } { last = $1 "" }' "$tmp/feats.scp")
[[ -z $duplicate ]] || die "$list: duplicate id $duplicate"
mv "$tmp/frame_shift.1" "$tmp/frame_shift"
if [[ ${weights[*]} ]]; then
  # gvts/kaldi/cmvn.py finds the weights through this index of archive offsets.
  awk 'FILENAME == ARGV[1] { weights[$1] = $0; next } { print $0 "\t" weights[$1] }' "$tmp"/{cmvn_weights,feats}.scp |
    sed 's|[^\t]*/||g' >"$out/cmvn_weights.index"
fi
gvts compute-cmvn-stats "--data=$data" "scp:$tmp/feats.scp" "ark,scp:$out/cmvn.ark,$tmp/cmvn.scp" 2>&1 |
  tee "$logs/cmvn_$name.log" | sed -n '/^warning:\| error: /p' >&2
tables=(frame_shift cmvn.scp)
[[ $write_utt2num_frames == false ]] || tables+=(utt2num_frames)
[[ $write_utt2dur == false ]] || tables+=(utt2dur)
for table in "${tables[@]}" feats.scp; do cp "$tmp/$table" "$data/.$table.$$.partial"; done

trap 'rm -rf "$tmp" "$data"/.*.$$.partial' EXIT
[[ ! -f $data/feats.scp ]] || echo "The earlier feats.scp is in $data/.backup"
for table in "$data"/{feats,cmvn,cmvn_weights}.scp; do
  [[ ! -f $table ]] || { mkdir -p "$data/.backup" && mv --backup=numbered "$table" "$data/.backup/"; }
done
for table in "${tables[@]}" feats.scp; do mv "$data/.$table.$$.partial" "$data/$table"; done

echo "Made features for $(wc -l <"$data/feats.scp") utterances of $data"
