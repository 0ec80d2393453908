# shellcheck shell=bash
# Functions that reuse finished work, and never stale work.

# compute_digest PATH...: one checksum of the names and contents of all files there, logs and records aside.
compute_digest() {
  find -H "$@" \( -name log -o -name __pycache__ -o -name .made-from \) -prune -o -type f -print0 |
    sort -z | xargs -0 -r cksum | sha256sum
}

# The digest of the package, for the steps whose result gvts computes.
compute_package_digest() { (cd "$(get_root)" && compute_digest gvts); }

# compute_command_digest "COMMAND": the checksums of the files that it names, such as a script or --config=FILE.
compute_command_digest() {
  local argv argument
  read -ra argv <<<"$1"
  for argument in "${argv[@]}"; do
    if [[ -f ${argument##*[=:]} ]]; then cksum "${argument##*[=:]}"; fi
  done
}

# compute_listing_digest DIRECTORY...: like compute_digest, but from sizes and times, for corpora that are too large to read twice.
compute_listing_digest() { { find -L "$@" -type f -printf '%p %s %T@\n' 2>/dev/null || true; } | sort | sha256sum; }

# show_progress DIRECTORY: until standard input closes, say every 20 s how far the step there has come.
show_progress() {
  local started=$SECONDS state
  while read -r -t 20 || (($? > 128)); do
    if [[ -f $1/scp.1 && -f $1/log/decode.1.log ]]; then
      state=$(cat "$1"/log/decode.*.log | awk -v total="$(cat "$1"/scp.* | wc -l)" -v spent=$((SECONDS - started)) '
        /per frame for utterance/ { done++ }
        END { if (done) printf "%d of %d utterances, %d s left", done, total, spent * (total - done) / done }')
    else
      state=$(tail -qn 20 "$1"/log/*.log | grep -aE '^([a-zA-Z]+, )?([a-z]+ )?[0-9]+ (of [0-9]|utterances$)' | tail -n 1)
    fi || true
    echo "  making $1 ($((SECONDS - started)) s)${state:+: $state}"
  done
}

# run_step CHECK-ONLY DIRECTORY DEPENDS COMMAND...: have COMMAND fill DIRECTORY, unless it already did so with the same
# arguments, scripts, Kaldi and text DEPENDS. The record is written last, so a killed step starts again.
# A step that is redone with the same result leaves the steps after it alone.
run_step() {
  local directory=$2 log=$2/log/step.log start_time=$SECONDS record
  record=$(
    printf '%s\n' "${@:3}" | grep -v -e '^--nj=' -e '^--cmd=' -e '^--num-threads='
    grep -hv '^ *#' "$(get_root)"/local/{,lib/}*.sh | cksum
    command -v gmm-est
  )
  if [[ -f $directory/.made-from && $(<"$directory/.made-from") == "$record" ]]; then return; fi
  [[ $1 == false ]] || die "$directory is missing or out of date; start from an earlier --stage"
  rm -f "$directory/.made-from"
  rm -rf "$directory"
  mkdir -p "$directory/log"
  echo "  $(format_command "${@:4}")"
  if ! "${@:4}" 4>&1 >"$log" 2>&1 | show_progress "$directory"; then
    tail -n 3 "$log" >&2
    die "could not make $directory; see $log"
  fi
  grep -a '^warning:' "$log" >&2 || true
  echo "$record" >"$directory/.made-from"
  echo "  made $directory ($((SECONDS - start_time)) s)"
}
