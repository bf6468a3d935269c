# shellcheck shell=bash
# Sourced by the other scripts. Whatever is missing is fetched into .tools/, which git ignores.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/.tools
# shellcheck disable=SC2034 # The scripts that source this one use it.
target=${CARGO_TARGET_DIR:-$root/target}

say() { printf '%s\n' "$*" >&2; }

fail() {
  say "error: $*"
  exit 1
}

has() { command -v "$1" >/dev/null; }

has cargo || fail "Rust is needed; see https://rustup.rs"

has_gpu() { has nvidia-smi && nvidia-smi -L 2>/dev/null | grep -q '^GPU'; }

# Installs conda-forge packages into .tools/$1, unless it has exactly those already.
conda_install() {
  local prefix=$tools/$1 mamba
  shift
  [[ $(cat "$prefix/.installed" 2>/dev/null) == "$*" ]] && return
  mamba=$(command -v micromamba || echo "$tools/bin/micromamba")
  if [[ ! -x $mamba ]]; then
    say "fetching micromamba into $tools"
    mkdir -p "$tools"
    curl -fsSL "https://micro.mamba.pm/api/micromamba/linux-$(uname -m | sed s/x86_//)/latest" |
      tar -xj -C "$tools" bin/micromamba || fail "cannot fetch micromamba; install it and try again"
  fi
  say "fetching $* from conda-forge into $prefix"
  rm -rf "$prefix"
  MAMBA_ROOT_PREFIX=$tools/mamba "$mamba" create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2 ||
    fail "cannot fetch $*"
  echo "$*" >"$prefix/.installed"
}

# The standard library's source, from which `core` is built for the GPU.
need_rust_source() {
  [[ -n ${SWINGLETREE_RUST_SRC:-} || -d $(rustc --print sysroot)/lib/rustlib/src/rust/library/core ]] && return
  if has rustup; then
    say "fetching rust-src with rustup"
    rustup component add rust-src >&2 && return
  fi
  conda_install rust-src --no-deps "rust-src=$(rustc --version | cut -d' ' -f2)"
  export SWINGLETREE_RUST_SRC=$tools/rust-src/lib/rustlib/src/rust/library
}

# From here on, Rust is the newest stable release that conda-forge had when this first ran.
use_newest_rust() {
  local host
  host=$(rustc --print host-tuple)
  # Without conda's C compiler, which the system's libraries would not suit.
  conda_install newest-rust --no-deps rust "rust-std-$host" rust-src
  unset SWINGLETREE_RUST_SRC
  export PATH=$tools/newest-rust/bin:$PATH
  say "using $(rustc --version)"
}

# Everything that `--features cuda` needs to build. It needs no GPU.
need_cuda() {
  need_rust_source
  conda_install cuda cuda-nvcc-impl=13.0 cuda-nvdisasm=13.0 cuda-driver-dev=13.0 cuda-cudart-static=13.0
  export CUDA_LIBRARY_PATH=$tools/cuda
  if has_gpu && [[ -z ${SWINGLETREE_ARCHS+given} ]]; then
    SWINGLETREE_ARCHS=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | tr -d . | awk '$1 >= 75' | sort -u | paste -sd,)
    export SWINGLETREE_ARCHS
  fi
}

# From here on, debug builds are unoptimised, and have a folder of their own.
build_quickly() {
  export CARGO_TARGET_DIR=${target%/quick}/quick CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=0
  # CaDiCaL's build script optimises in every profile, unless this says otherwise.
  export CXXFLAGS=${CXXFLAGS--O0}
}

# False, with a note, unless the command after $1 succeeds. $1 lists the Debian packages that make it so.
# These scripts install no system packages. `.ci/run` does, and there nothing may be skipped.
system_has() {
  local packages=$1
  shift
  "$@" &>/dev/null && return
  [[ -z ${CI:-} ]] || fail "not installed: $packages"
  say "skipped: the tests that need these system packages: $packages"
  return 1
}

# Everything that `--features mpi` needs. Debian has `mpicc` in one package and its headers in another.
has_mpi() { has mpirun && has clang && mpicc -E -x c - <<<'#include <mpi.h>'; }
