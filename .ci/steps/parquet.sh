#!/usr/bin/env bash
# pyarrow reads the Parquet logs, with the types and the values of the CSV ones.
set -euo pipefail

for format in csv parquet; do
    "$STRATOSIM" run tests/fixtures/experiments/sweep.toml --set "output.format=$format" --out "$SCRATCH/$format" >/dev/null
done
"$PYTHON" scripts/check_parquet.py "$SCRATCH/parquet" "$SCRATCH/csv"

# What pandas, Polars and DuckDB write gives the results of the CSV.
"$PYTHON" scripts/check_parquet_input.py "$STRATOSIM" "$SCRATCH"
