#!/usr/bin/env bash
# Runs slurm.sh on a Slurm of one node, which lives in a network namespace with nothing but loopback.
# Needs root, Go, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ $# -eq 0 ]]; then
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  go build -o "$work/bin/" ./cmd/opkiln
  unshare --net deploy/slurm_test.sh "$work"
  exit
fi

work=$1
export PATH=$work/bin:$PATH SLURM_CONF=$work/slurm.conf
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, getaddrinfo tells Slurm that there is no IPv4
node=$(hostname -s)
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
CONF

stop() {
  local status=$?
  jobs -p | xargs -r kill
  wait
  [[ $status -eq 0 ]] || tail -n 20 "$work"/*.log
}
trap stop EXIT
eventually() {
  local deadline=$((SECONDS + 30))
  until "$@"; do
    [[ $SECONDS -lt $deadline ]]
    sleep 0.2
  done
}
idle() { [[ $(sinfo --noheader --format=%t) == idle ]]; }

mungekey --create --keyfile="$work/munge.key"
chmod 755 "$work"
munged --foreground --key-file="$work/munge.key" --socket="$work/munge.socket" --pid-file="$work/munge.pid" --seed-file="$work/munge.seed" 2>"$work/munged.log" &
eventually test -S "$work/munge.socket"
slurmctld -D 2>"$work/slurmctld.log" &
slurmd -D 2>"$work/slurmd.log" &
eventually idle

# expect STATUS TEXT ARGUMENT... runs slurm.sh.
expect() {
  local status=0 output
  output=$(timeout 120 deploy/slurm.sh "${@:3}") || status=$?
  echo "$output"
  [[ $status -eq $1 && $output == *"$2"* ]]
}
examples=$(find examples -name '*.prototxt' | wc -l)
expect 0 "$examples passed in " 3 "$work/all good" examples
grep -q "name=\"AllTests\" tests=\"$examples\" failures=\"0\"" "$work/all good/report.xml"
echo nonsense >"$work/broken.prototxt"
expect 1 "$examples passed, 1 error in " 2 "$work/one bad" examples "$work/broken.prototxt"
echo ok
