# shellcheck shell=bash
# Functions that install what is missing, without root, and put it on the PATH.
source "$(dirname "${BASH_SOURCE[0]}")/../gvts-common.sh"

get_root() { readlink -f "$(dirname "${BASH_SOURCE[0]}")/../.."; }

# run_with_progress COMMAND...: print a line every 20 s while the command is silent.
run_with_progress() {
  local start_time=$SECONDS line
  "$@" | while IFS= read -r -t 20 line || { (($? > 128)) && line="  still installing ($((SECONDS - start_time)) s)"; }; do
    echo "$line"
  done
}

# find_interpreter VERSION COMMAND...: print the path of the first command that runs as that Python version.
# VERSION may be a prefix, such as 3.
find_interpreter() {
  local candidate probe='import ensurepip, sys; assert f"{sys.version_info[0]}.{sys.version_info[1]}.".startswith(sys.argv[1] + "."); print(sys.executable)'
  for candidate in "${@:2}"; do
    [[ $candidate != [!/]*/* ]] || candidate=$PWD/$candidate
    # Inside the checkout, a pyenv shim fails if .python-version names a version that pyenv lacks.
    (cd / && "$candidate" -c "$probe" "$1" 2>/dev/null) && return
  done
  return 1
}

# download_python VERSION PREFIX: install that version from conda-forge, using any other Python to do so.
download_python() (
  bootstrap=$(find_interpreter 3 ${PYTHON:+"$PYTHON"} python3 python3.15 python) || die "gvts needs Python 3 with venv"
  bootstrap_venv=$(mktemp -d)
  trap 'rm -rf "$bootstrap_venv"' EXIT
  echo "Installing Python $1 from conda-forge in $2"
  rm -rf "$2"
  "$bootstrap" -I -m venv "$bootstrap_venv"
  "$bootstrap_venv/bin/pip" install -qq --no-compile py-rattler
  run_with_progress "$bootstrap_venv/bin/python" "$(get_root)/local/install_conda.py" "$2" "python $1.*" "python_abi $1.* *_cp${1/./}"
)

# create_venv VERSION VENV: keep VENV if it runs that Python version with pip, and otherwise create it again.
create_venv() {
  local version=$1 venv=$2 python prefix
  if [[ -x $venv/bin/pip ]] && find_interpreter "$version" "$venv/bin/python" >/dev/null; then return; fi
  prefix=$(get_root)/.python/$version
  local candidates=(${PYTHON:+"$PYTHON"} "python$version" python3)
  [[ ! -f $prefix/.installed ]] || candidates+=("$prefix/bin/python")
  if ! python=$(find_interpreter "$version" "${candidates[@]}"); then
    download_python "$version" "$prefix"
    python=$prefix/bin/python
  fi
  "$python" -I -m venv --clear "$venv"
}

# set_environment ROOT: put our scripts, gvts and Kaldi on the PATH. A Kaldi that the user has comes before ours.
set_environment() {
  [[ -z ${KALDI_ROOT:-} ]] || PATH=$(printf '%s:' "$KALDI_ROOT"/src/*bin "$KALDI_ROOT/tools/openfst/bin")$PATH
  export PATH=$1/local:$1/.venv/bin:$PATH:$1/.kaldi/bin OPENBLAS_NUM_THREADS=1
  unset PYTHONDONTWRITEBYTECODE # A recipe starts gvts hundreds of times, and nothing was compiled at install time.
}

# set_up EXTRAS: install the package with those extras in .venv, and Kaldi, unless the user has one, in .kaldi.
set_up() {
  local root venv kaldi
  root=$(get_root) venv=$root/.venv
  create_venv "$(<"$root/.python-version")" "$venv"
  if ! cmp -s "$root/setup.cfg" "$venv/.installed-$1"; then
    echo "Installing the Python packages in $venv"
    run_with_progress "$venv/bin/pip" install -qq --no-compile --editable "${root}[$1]"
    # Every extra that is used here includes `recipes`.
    tee "$venv/.installed-$1" <"$root/setup.cfg" >"$venv/.installed-recipes"
  fi
  set_environment "$root"
  kaldi=$(command -v gmm-est || echo "$root/.kaldi/bin/gmm-est")
  if [[ $kaldi == "$root"/.kaldi/* ]]; then
    [[ -z ${KALDI_ROOT:-} ]] || die "KALDI_ROOT=$KALDI_ROOT holds no compiled Kaldi"
    [[ ! -f $root/.kaldi/.installed ]] || return 0
    echo "Installing Kaldi from conda-forge in $root/.kaldi"
    run_with_progress python "$root/local/install_conda.py" "$root/.kaldi" "kaldi ==5.5.1172 cpu*"
  fi
}
