#!/usr/bin/env bash
# Models from scikit-learn and XGBoost predict in Stratosim what they predict in Python.
set -euo pipefail

for python in "$PYTHON" "$OLD_PYTHON"; do
    OMP_NUM_THREADS=1 "$python" -B scripts/check_python_models.py "$STRATOSIM" "$SCRATCH"
done
