#!/usr/bin/env bash
# Run a one-node Slurm on loopback until terminated, and print "ready" once it takes jobs.
# It needs root and Debian's slurm-wlm. Usage: one_node_slurm.sh <empty-directory>
set -euo pipefail
dir=$1 node=$(hostname -s)
export SLURM_CONF=$dir/slurm.conf
mkdir -p "$dir"/{state,spool}
cat >"$SLURM_CONF" <<END
ClusterName=gvts
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$dir/munge.socket
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=2000
PartitionName=test Nodes=ALL Default=YES State=UP
END

trap 'jobs -p | xargs -r kill; wait' EXIT
mungekey --create --keyfile="$dir/munge.key"
munged --foreground --force --socket="$dir/munge.socket" --key-file="$dir/munge.key" \
  --pid-file="$dir/munge.pid" --seed-file="$dir/munge.seed" >"$dir/munged.log" 2>&1 &
sleep 1
slurmctld -D >"$dir/slurmctld.log" 2>&1 &
slurmd -D >"$dir/slurmd.log" 2>&1 &
for _ in {1..30}; do
  if [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; then
    echo ready
    wait
  fi
  sleep 1
done
tail "$dir"/*.log >&2
exit 1
