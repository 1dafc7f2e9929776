#!/bin/sh
# Checks hsdiff on this machine's GPU against its CPU, and times it beside PyTorch; gpu.md says more.
# PYTHON names an interpreter that has torch, numpy and safetensors.
set -eu
python=${PYTHON:-python3}
# PyTorch's wheels bring cuBLAS and cuDNN, so a machine without the CUDA toolkit can use those.
libraries=$("$python" -c '
import glob, os, numpy, safetensors, torch
print(":".join(glob.glob(os.path.dirname(torch.__file__) + "/../nvidia/*/lib")))')
export GOMLX_CUDA_LIB_DIR="${GOMLX_CUDA_LIB_DIR:-$libraries}"
exec "$python" "$(dirname "$0")/bench/gpu.py" "$@"
