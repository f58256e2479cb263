#!/usr/bin/env bash
# A sweep as a Slurm job array: each task runs one shard, and a last job writes the report.
#
#   [TASKS=8] tools/sweep.sbatch DIR SWEEP-ARGUMENTS...
#       submits both jobs, with a GPU for each task if the cluster has any
#   sbatch --array=0-7 [--gres=gpu:1] tools/sweep.sbatch DIR SWEEP-ARGUMENTS...
#       submits the array alone; `swarmfloor report DIR` then merges it
#
# DIR must be on a file system that the nodes share. Submitting again finishes what is missing.
# SWARMFLOOR names the program, and sbatch's own variables, such as SBATCH_PARTITION,
# SBATCH_TIMELIMIT and SBATCH_GRES, say where it runs.
#SBATCH --job-name=swarmfloor
#SBATCH --ntasks=1
#SBATCH --requeue
set -euo pipefail

out=${1:?usage: sweep.sbatch DIR SWEEP-ARGUMENTS...}
shift
program=${SWARMFLOOR:-swarmfloor}

if [ -n "${SLURM_ARRAY_TASK_ID:-}" ]; then
  if [ -n "${SHARDS:-}" ]; then
    # Some tasks of an array, submitted again: SHARDS=8 sbatch --array=2,5 ...
    first=${FIRST_TASK:-0} step=1 shards=$SHARDS
  else
    # An array may count from 1, or in steps. A gap in it is a shard that is left for later.
    first=${SLURM_ARRAY_TASK_MIN:?} step=${SLURM_ARRAY_TASK_STEP:-1}
    span=$((${SLURM_ARRAY_TASK_MAX:-$first} - first))
    ((step > 0 && span % step == 0 && (SLURM_ARRAY_TASK_ID - first) % step == 0)) || step=1
    count=${SLURM_ARRAY_TASK_COUNT:?}
    shards=$((span / step + 1 > count ? span / step + 1 : count))
    ((shards == count)) ||
      echo "sweep.sbatch: the array has gaps, so its $count tasks run $count of $shards shards" >&2
  fi
  shard=$(((SLURM_ARRAY_TASK_ID - first) / step))
  if ((shard < 0 || shard >= shards)); then
    echo "sweep.sbatch: with SHARDS=$shards the tasks are $first to $((first + shards - 1))," \
      "not $SLURM_ARRAY_TASK_ID. If the array counted from 1, set FIRST_TASK=1" >&2
    exit 2
  fi
  export RAYON_NUM_THREADS=${SLURM_CPUS_ON_NODE:-1}
  exec "$program" sweep "$@" --out "$out" --shard "$shard/$shards"
fi

gpu=()
if [ -z "${SBATCH_GRES:-}" ]; then
  # The default partition's name ends in a star.
  resources=$(sinfo --noheader --format='%P %G' ${SBATCH_PARTITION:+"--partition=$SBATCH_PARTITION"})
  [ -n "${SBATCH_PARTITION:-}" ] || resources=$(grep '\* ' <<<"$resources" || true)
  [[ $resources != *gpu:* ]] || gpu=(--gres=gpu:1)
fi

mkdir -p "$out/logs"
# In the name of a log, % is Slurm's own.
logs=${out//%/%%}/logs
array=$(sbatch --parsable --array="0-$((${TASKS:-8} - 1))" --cpus-per-task="${CPUS:-1}" "${gpu[@]}" \
  --output="$logs/%A-%a.txt" "$0" "$out" "$@")
report=$(sbatch --parsable --job-name=swarmfloor-report --dependency="afterany:${array%%;*}" \
  --output="$logs/report.txt" /dev/stdin "$program" report "$out" <<<$'#!/bin/sh\nexec "$@"')
echo "Submitted the array as job ${array%%;*}, and $out/report.html as job ${report%%;*}."
