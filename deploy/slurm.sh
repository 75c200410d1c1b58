#!/usr/bin/env bash
# Runs cases as a Slurm job array, and then merges the shards' reports:
#
#   deploy/slurm.sh SHARDS FOLDER [flags of opkiln test] PATH...
#
# FOLDER gets the logs, and report.json, .xml and .html. The script waits, and exits as the merge does.
# The nodes must see opkiln, the cases and FOLDER at the same paths. Ask for resources through sbatch's
# variables, as in SBATCH_PARTITION=gpu SBATCH_GRES=gpu:1 SBATCH_TIMELIMIT=30.
set -euo pipefail

if [[ $# -lt 3 || ! $1 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 SHARDS FOLDER [flags of opkiln test] PATH..." >&2
  exit 2
fi
shards=$1 folder=$2
shift 2
mkdir -p -- "$folder"
folder=$(cd -- "$folder" && pwd)
if compgen -G "$folder/shard-*.json" >/dev/null; then
  echo "$0: $folder has the shards of another run" >&2
  exit 2
fi
logs=${folder//%/%%} # sbatch expands % in the names of logs

array=$(
  sbatch --parsable --job-name=opkiln --array="0-$((shards - 1))" --output="$logs/shard-%a.log" /dev/stdin "$folder" "$@" <<'JOB'
#!/bin/sh
folder=$1
shift
exec opkiln test --quiet --shard auto --run-id "slurm-$SLURM_ARRAY_JOB_ID" --json "$folder/shard-$SLURM_ARRAY_TASK_ID.json" "$@"
JOB
)
array=${array%%;*} # without the cluster's name
echo "submitted job array $array"

# After any outcome: a shard with a failed case has a report too, and the merge names one that has none.
status=0
sbatch --quiet --wait --job-name=opkiln-merge --dependency="afterany:$array" --output="$logs/merge.log" /dev/stdin "$folder" <<'JOB' || status=$?
#!/bin/sh
exec opkiln report merge --quiet --json "$1/report.json" --junit "$1/report.xml" --html "$1/report.html" "$1"/shard-*.json
JOB
cat "$folder/merge.log"
exit "$status"
