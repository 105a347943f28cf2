#!/usr/bin/env bash
# The GPU tests, and the comparison with the peers, on a machine that needs no Rust.
#
#   benches/gpu.sh pack FILE   builds the binaries and compresses them
#   benches/gpu.sh run FILE    runs them; python3 must have torch, jax, optax and safetensors for CUDA
set -euo pipefail
archive="$(realpath "${2:?usage: gpu.sh pack|run FILE}")"
cd "$(dirname "$0")/.."
folder="$(mktemp -d)"
trap 'rm -rf "$folder"' EXIT

if [[ $1 == pack ]]; then
  cargo test --release --all-features --no-run --test library --test gpu_launches --bench step \
    --message-format json | grep -oE '"executable":"[^"]*/(library|gpu_launches|step)-[^"/]*"' |
    cut -d'"' -f4 |
    while read -r binary; do
      name="$(basename "$binary")"
      strip -o "$folder/${name%-*}" "$binary"
    done
  tar -C "$folder" -caf "$archive" .
  exit
fi

tar -C "$folder" -xf "$archive"
# Compiling takes the peers longer than all else, so they fill their caches during the tests.
export JAX_COMPILATION_CACHE_DIR="$folder/jax" XLA_PYTHON_CLIENT_PREALLOCATE=false
# PyTorch's concatenated forms are left out, for time.
peers=(jax jax-split torch-split torch-compile-split)
for workload in mesh molecules demo agent pairs large; do
  for peer in "${peers[@]}"; do
    python3 benches/peers/peers.py $workload --device cuda --peer "$peer" --seconds 0 >/dev/null &
  done
done
env -C crates/graphnets "$folder/library" --quiet
"$folder/gpu_launches" --quiet
"$folder/gpu_launches" --quiet --ignored
wait
python3 benches/peers/compare.py --device gpu --bench "$folder/step" --peer "${peers[@]}" \
  --mode train --rounds 0
echo "$SECONDS seconds"
