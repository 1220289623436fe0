#!/usr/bin/env bash
# Run a one-node Slurm that nothing outside can reach, until this script is killed.
#
# usage (as root): tests/runner/private_slurm.sh DIR
# Once DIR/ready exists, use it with:
#   SLURM_CONF=DIR/slurm.conf nsenter --net=/proc/PID/ns/net sbatch ...
set -euo pipefail

if [[ $$ != 1 ]]; then
  # Its own network hides the daemons; its own process ids make them all die with this one.
  exec unshare --net --pid --fork --kill-child --mount-proc "$0" "$@"
fi

dir=$(realpath "$1")
node=$(hostname -s)
PATH=$PATH:/usr/sbin
mkdir -p "$dir/state" "$dir/spool"

ip link set lo up
ip address add 127.0.0.2/8 dev lo # Slurm resolves no name while 127.0.0.1 is the only address.

(umask 077 && head -c 128 /dev/urandom >"$dir/munge.key")
munged --force --key-file="$dir/munge.key" --socket="$dir/munge.sock" \
  --pid-file="$dir/munged.pid" --log-file="$dir/munged.log" --seed-file="$dir/munged.seed"

# Arrays are kept small, so that tests reach the limit. The node claims CPUs that it may lack.
cat >"$dir/slurm.conf" <<CONF
ClusterName=private
SlurmctldHost=$node(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$dir/munge.sock
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1000
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=1
JobAcctGatherParams=OverMemoryKill
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=5
KillWait=2
NodeName=$node NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=other Nodes=ALL State=UP
CONF

export SLURM_CONF=$dir/slurm.conf
slurmctld -D &
slurmd -D &
until [[ $(sinfo --noheader --format=%t) == idle ]]; do sleep 0.2; done
touch "$dir/ready"
wait
