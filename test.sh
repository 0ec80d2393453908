#!/usr/bin/env bash
# Set up what is missing, then run the tests. Arguments go to pytest.
#
# GVTS_CORPORA=DIR     use real speech, and run the tests that need it: DIR holds an4/, fsdd/ and berlin_noise/
# GVTS_ARRAY_CLIPS=DIR also test the beamformer on the real clips that benchmarks/real_arrays.py names
# GVTS_KALDI_EGS=DIR   also launch jobs with the run.pl under Kaldi's egs directory
# GVTS_TEST_SLURM=1    also start a one-node Slurm; needs root and Debian's slurm-wlm
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")
source "$root/local/lib/setup.sh"

set_up test
cd "$root"
exec pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile --no-loadscope-reorder "$@"
