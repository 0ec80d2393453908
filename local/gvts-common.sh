# shellcheck shell=bash
# Functions for errors, options and jobs. They are installed with the package, for the drop-in scripts.

die() {
  echo "${0##*/}: error: $*" >&2
  exit 1
}

# The comment at the top of the running script is its help.
print_usage() { awk 'NR > 1 && !/^#/ { exit } NR > 1 && !/^# shellcheck/ { print substr($0, 3) }' "$0"; }

# parse_options [--pass-unknown] MIN MAX "$@": as in Kaldi, --some-name VALUE sets $some_name, if that has a default.
# If the default is a Boolean or a number, the value must be one too. From MIN to MAX other arguments go to the
# array $arguments, and those after -- to $passed_options. With --pass-unknown, unknown options go there too.
# shellcheck disable=SC2034
parse_options() {
  local _passes_unknown=false _min _max _option _name _value _default
  local -A _defaults=()
  [[ $1 != --pass-unknown ]] || { _passes_unknown=true && shift; }
  _min=$1 _max=$2 && shift 2
  arguments=() passed_options=()
  while (($#)); do
    case $1 in
      -h | --help) print_usage && exit 0 ;;
      --) passed_options+=("${@:2}") && break ;;
      --*=*) _option=${1%%=*} _value=${1#*=} ;;
      --*)
        (($# > 1)) || die "$1 needs a value"
        _option=$1 _value=$2
        shift
        ;;
      *) arguments+=("$1") && shift && continue ;;
    esac
    shift
    _name=${_option#--} _name=${_name//-/_}
    if [[ ! $_name =~ ^[a-z][a-z0-9_]*$ || ! -v $_name ]]; then
      [[ $_passes_unknown == true ]] || die "unknown option $_option; see --help"
      passed_options+=("$_option=$_value") && continue
    fi
    _default=${_defaults[$_name]=${!_name}}
    # An exported variable may be the user's, and no option of this script.
    [[ $_passes_unknown == false || ${!_name@a} != *x* ]] || passed_options+=("$_option=$_value")
    [[ ! $_default =~ ^(true|false)$ || $_value =~ ^(true|false)$ ]] || die "$_option takes true or false, not '$_value'"
    [[ ! $_default =~ ^[0-9]+$ || $_value =~ ^[0-9]+(\.[0-9]+)?$ ]] || die "$_option takes a number, not '$_value'"
    printf -v "$_name" %s "$_value"
  done
  ((${#arguments[@]} <= _max)) || die "unexpected argument '${arguments[_max]}'; see --help"
  ((${#arguments[@]} >= _min)) || die "expected at least $_min arguments, got ${#arguments[@]}; see --help"
}

# A Kaldi recipe's path.sh finds run.pl and Kaldi. Few are written for strict shells, and some replace the PATH.
source_path_sh() {
  [[ -f path.sh ]] || return 0
  local original_path=$PATH
  set +euo pipefail
  # shellcheck source=/dev/null
  source ./path.sh
  set -euo pipefail
  export LC_ALL=C PATH=${original_path%%:*}:$PATH:$original_path
}

require_count() { [[ $2 =~ ^[1-9][0-9]{0,4}$ ]] || die "$1 must be a whole number from 1, not '$2'"; }

# Kaldi's launchers paste paths into shell commands, and its table specifiers split them at commas.
require_plain_paths() {
  local path
  for path; do
    [[ $path != *[][\'\"\`\$\\\;\&\|\<\>\(\)\{\}*?,[:cntrl:]]* && $path != *JOB* ]] ||
      die "cannot use '$path': a path may not hold quotes, commas, shell operators or the word JOB"
  done
}

# get_shared_mode DIRECTORY: the mode for data derived from it, no more open than it or the umask is.
get_shared_mode() { printf %o $((0$(stat -Lc %a "$1") & 0777 & ~$(umask) | 0700)); }

# The time in microseconds, so that no later run has the same number.
make_run_number() { date +%Y%m%d%H%M%S%6N; }

# split_list FILE N PREFIX [SPK2UTT]: write up to N parts as PREFIX.1 and so on, none empty; print how many.
# The lines of a speaker in SPK2UTT go to one part.
split_list() {
  local lines
  require_count --nj "$2"
  lines=$(grep -ac '[^[:space:]]' "$1") || die "$1 is empty"
  prefix=$3 spk2utt=${4:-/dev/null} awk -v parts="$2" -v lines="$lines" '
    function split_ids(line) { gsub(/\357\273\277|\r/, " ", line); return split(line, ids, " ") }
    BEGIN {
      while ((getline line <ENVIRON["spk2utt"]) > 0)
        for (i = split_ids(line); i > 1; i--) { speaker[ids[i]] = " " ids[1]; size[" " ids[1]]++ }
    }
    split_ids($0) {
      group = ids[1] in speaker ? speaker[ids[1]] : NR
      if (!(group in part)) {
        if (assigned >= lines * count / parts && count < parts) printf "" >(ENVIRON["prefix"] "." ++count)
        part[group] = count
        assigned += group in size ? size[group] : 1
      }
      file = ENVIRON["prefix"] "." part[group]
      if (file != last) { close(last); close(file) }
      print >>(last = file)
    }
    END { print count }' "$1"
}

# format_wav_rspecifier SKIP-BAD FILE: how to read that list of audio. If SKIP-BAD is true, bad utterances are skipped by name.
format_wav_rspecifier() { if [[ $1 == true ]]; then echo "scp,p:$2"; else echo "scp:$2"; fi; }

# run_jobs "LAUNCHER" N LOG COMMAND...: run the command with JOB standing for 1 to N.
# Each job creates a marker file, since a launcher that misreads its arguments may succeed without running them all.
# The next call with this LOG deletes the markers' directory, so that the queued jobs of a killed run do nothing.
run_jobs() {
  local launcher job markers delay
  read -ra launcher <<<"$1"
  shift
  rm -rf "${2//JOB/all}".jobs.*
  for ((job = 1; job <= $1; job++)); do rm -f "${2//JOB/$job}"; done
  markers=${2//JOB/all}.jobs.$(make_run_number)
  mkdir -p "$markers"
  # queue.pl sources path.sh in each job, which may replace the PATH.
  # shellcheck disable=SC2016
  "${launcher[@]}" "JOB=1:$1" "$2" test -d "$markers" \&\& \
    export "GVTS_PATH=$PATH" \&\& export 'PATH=$PATH:$GVTS_PATH' \&\& "${@:3}" \&\& touch "$markers/JOB" || return
  for ((job = 1; job <= $1; job++)); do
    # NFS may show a file late. A change to the directory refreshes the client's cache of it.
    for delay in 0.1 0.2 0.5 1 2 4 8; do
      [[ ! -f $markers/$job ]] || break
      sleep $delay && touch "$markers/refresh.$job.$delay"
    done
    [[ -f $markers/$job ]] || die "'${launcher[*]}' succeeded, but did not finish the job of ${2//JOB/$job}"
  done
  rm -r "$markers"
}

# print_job_logs N LOG: print those logs, if they exist.
print_job_logs() {
  local job
  for ((job = 1; job <= $1; job++)); do cat "${2//JOB/$job}" 2>/dev/null || true; done
}

# check_all_processed LIST TABLE N LOG: fail unless each id of LIST is in TABLE, or the jobs warned that they skipped it.
# Their warnings are repeated here: all skips, and the first few of the rest.
check_all_processed() {
  print_job_logs "$3" "$4" | list=$1 table=$2 logs=$4 awk '
    function id(line, words) { gsub(/\357\273\277|\032|\r/, " ", line); split(line, words, " "); return words[1] }
    /^warning: skipped / { reported[substr($3, 1, length($3) - 1)]; print; next }
    /^warning:/ && ++others <= 10
    /^WARNING/ { for (i = 3; i <= NF; i++) kaldi[$i] = $0 }
    END {
      if (others > 10) print "warning: " others - 10 " more warnings are in " ENVIRON["logs"]
      while ((getline line <ENVIRON["table"]) > 0) reported[id(line)]
      while ((getline line <ENVIRON["list"]) > 0) {
        if ((key = id(line)) == "" || key in reported) continue
        if (key in kaldi) print "warning: skipped " key ": " kaldi[key]
        else if (!lost++) first = key
      }
      if (lost) print "error: " lost " utterances were neither written nor skipped, such as " first
      exit lost > 0
    }' >&2 || die "utterances of $1 went missing; see $4"
}

# parse_jobs "$@": read a launcher's arguments, [options] [JOB=1:N] LOG COMMAND..., as Kaldi defines them.
# Sets $job_options (pairs of name and value), $job_name, $first_job, $last_job, $job_log and $job_command.
# shellcheck disable=SC2034
parse_jobs() {
  job_options=() job_name=JOB first_job=1 last_job=1 job_command=
  while [[ ${1:-} == -* || ${1:-} =~ ^[A-Za-z_]+=[0-9]+(:[0-9]+)?$ ]]; do
    if [[ $1 == -h || $1 == --help ]]; then
      print_usage && exit 0
    elif [[ $1 == --*=* ]]; then
      job_options+=("${1%%=*}" "${1#*=}")
    elif [[ $1 == -pe ]]; then # Grid Engine's request for threads has two values.
      job_options+=(--num-threads "${3:-}")
      shift 2
    elif [[ $1 == -V || ($1 == -* && (${2:--} == -* || $2 =~ ^JOB=)) ]]; then
      job_options+=("$1" "")
    elif [[ $1 == -* ]]; then
      job_options+=("$1" "$2")
      shift
    else
      IFS='=:' read -r job_name first_job last_job <<<"$1"
      last_job=${last_job:-$first_job}
    fi
    shift
  done
  (($# >= 2 && first_job <= last_job)) || die "expected [JOB=1:N] LOG COMMAND..."
  job_log=$1
  local word
  for word in "${@:2}"; do
    # A word without spaces is passed to the shell unquoted, so that an escaped | or > works.
    [[ -n $word && $word != *[[:space:]]* ]] || printf -v word %q "$word"
    job_command+="$word "
  done
}

# run_job N: run one job of those that parse_jobs read. Its log ends with its status.
run_job() {
  local log=${job_log//$job_name/$1} command=${job_command//$job_name/$1} status=0
  mkdir -p "$(dirname "$log")"
  echo "# $command" >"$log"
  bash -o pipefail -c "$command" >>"$log" 2>&1 || status=$?
  echo "# ended with status $status" >>"$log"
  return $status
}

# Fail, naming the first bad log and the cause in it, unless every job ended well.
check_jobs() {
  local job log failed=()
  for ((job = first_job; job <= last_job; job++)); do
    log=${job_log//$job_name/$job}
    [[ -f $log && $(tail -n 1 "$log") == *"# ended with status 0" ]] || failed+=("$log")
  done
  ((${#failed[@]})) || return 0
  grep -ais -m 1 'error[: ]' "${failed[0]}" >&2 || true
  die "${#failed[@]} of $((last_job - first_job + 1)) jobs failed; see ${failed[0]}"
}
