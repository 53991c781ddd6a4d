#!/usr/bin/env bash
# Writes the lock files from pyproject.toml. It needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."
compile=(uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate)
"${compile[@]}" --output-file requirements/run.lock
# TrackEval asks for opencv-python, which would overwrite opencv-contrib-python.
"${compile[@]}" --extra cluster --extra deliver --extra evaluate --extra labels --group test --group lint \
  --constraints requirements/run.lock --no-emit-package opencv-python --output-file requirements/test.lock
