#!/usr/bin/env bash
# Run jobs as one Slurm job array and wait for them. It takes the arguments of Kaldi's slurm.pl.
# --mem (for each CPU), --num-threads, --gpu, --max-jobs-run and --config mean what they do there.
# The default config file is conf/slurm.conf, if it exists.
# Any other option goes to sbatch, unless the config file defines it.
#
# Usage:   gvts-slurm.sh [options] [JOB=1:N] LOG COMMAND...
# Example: ./run.sh an4 --nj 20 --cmd "gvts-slurm.sh --partition short --mem 2G"
set -euo pipefail
source "$(dirname "$(readlink -f "$0")")/gvts-common.sh"
parse_jobs "$@"

# From NAME=VALUE or NAME=* to the options of sbatch, in which $0 stands for the value.
# shellcheck disable=SC2016
declare -A rules=(['mem=*']='--mem-per-cpu $0' ['num_threads=*']='--cpus-per-task $0' ['gpu=*']='--gres=gpu:$0' ['gpu=0']='')
declare -A defaults=()
array=$first_job-$last_job sbatch_options=()

# read_config FILE: the `command`, `option` and `default` lines of Kaldi's conf/slurm.conf.
read_config() {
  local keyword setting expansion argv
  [[ -f $1 ]] || die "--config: no such file: $1"
  while read -r keyword setting expansion; do
    case $keyword in
      command) read -ra argv <<<"$expansion" && sbatch_options+=("${argv[@]}") ;;
      option) rules[$setting]=$expansion ;;
      default) defaults[${setting%%=*}]=${setting#*=} ;;
      *) [[ -z $keyword ]] || die "$1: expected command, option or default, found '$keyword'" ;;
    esac
  done < <(sed 's/^\xef\xbb\xbf//; s/[#\r].*//' "$1" && echo)
}

# apply_rule NAME VALUE: fails if no rule matches.
apply_rule() {
  local key=$1=$2 argv
  [[ -n ${rules[$key]+set} ]] || key="$1=*"
  [[ -n ${rules[$key]+set} ]] || return 1
  read -ra argv <<<"${rules[$key]//\$0/"$2"}"
  sbatch_options+=("${argv[@]}")
}

config=''
[[ ! -f conf/slurm.conf ]] || config=conf/slurm.conf
for ((i = 0; i < ${#job_options[@]}; i += 2)); do
  [[ ${job_options[i]} != --config ]] || config=${job_options[i + 1]}
done
[[ -z $config ]] || read_config "$config"
for ((i = 0; i < ${#job_options[@]}; i += 2)); do
  option=${job_options[i]} value=${job_options[i + 1]}
  name=${option#--} name=${name//-/_}
  unset 'defaults[$name]'
  case $option in
    --config) ;;
    --max-jobs-run) array+=%$value ;;
    --*) apply_rule "$name" "$value" || sbatch_options+=("$option${value:+=$value}") ;;
    *) sbatch_options+=("$option" ${value:+"$value"}) ;;
  esac
done
for name in "${!defaults[@]}"; do apply_rule "$name" "${defaults[$name]}" || true; done

# A job that Slurm never starts must not be judged by an earlier run's log.
for ((job = first_job; job <= last_job; job++)); do rm -f "${job_log//$job_name/$job}"; done
mkdir -p "$(dirname "$job_log")"

# shellcheck disable=SC2016
{
  echo '#!/usr/bin/env bash'
  declare -p job_name job_log job_command
  declare -f run_job
  echo 'run_job "$SLURM_ARRAY_TASK_ID"'
} | sbatch --wait --quiet --array "$array" --job-name gvts --export ALL \
  --output "$(dirname "$job_log")/slurm.out" --open-mode append "${sbatch_options[@]}" ||
  { check_jobs && die "sbatch failed"; }
# On success Slurm's exit status is enough: logs may reach this node late over a shared file system.
