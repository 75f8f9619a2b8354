#!/usr/bin/env bash
# A sweep through a real Slurm gives the bytes of a local run, with more shards than an array may have tasks,
# and with a shard that fails.
set -euo pipefail

if [ "${1:-}" != inside ]; then
    MAX_ARRAY_SIZE=3 exec scripts/with_slurm.sh bash "$0" inside
fi

cp tests/fixtures/experiments/sweep.toml "$SCRATCH/a sweep.toml"
cd "$SCRATCH"
on_slurm() { "$STRATOSIM" run "a sweep.toml" --executor slurm --shards 5 --out "it's 100%" "$@" >/dev/null 2>said; }
said() { grep -q -- "$1" said || { echo "expected \"$1\" in:" && cat said && exit 1; }; }
same_as_local() {
    "$STRATOSIM" run "a sweep.toml" --out local "$@" >/dev/null
    for file in local/*.csv local/report.html; do cmp "$file" "it's 100%/${file#local/}"; done
}

on_slurm --sbatch "--job-name=passed-on --time=5 --quiet"
said "Submitted 5 shards"
[ "$(squeue --noheader --array --states=all --name=passed-on | wc -l)" = 3 ]
same_as_local

# A folder in the place of a file makes shard 2 fail, however often it is tried.
obstacle="it's 100%/slurm/shard-2-of-5/runs.csv"
rm "$obstacle" && mkdir "$obstacle"
if on_slurm --replications 4; then echo "a failed shard went unnoticed" && exit 1; fi
said "1 shard failed; submitted again"
said "shard 2/5 failed"
rmdir "$obstacle"
on_slurm --replications 4
said "Submitted 1 shard "
same_as_local --replications 4

if on_slurm --replications 5 --sbatch=--partition=nowhere; then echo "a bad option went unnoticed" && exit 1; fi
said "Slurm refused the job"
