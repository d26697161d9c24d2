#!/usr/bin/env bash
# Runs tools/build with mock cards and Toolkits, on a project that only reports what cmake/ChooseCuda.cmake chose.
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset CUDAARCHS CUDACXX CUDAHOSTCXX CUDAToolkit_ROOT CUDA_PATH YASPS_CMAKE_FLAGS
mkdir tools bin
PATH=$work/bin:$PATH
cp "$root/tools/build" tools
ln -s "$(type -P true)" tools/install-packages
cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.22)
project(choice NONE)
include("$root/cmake/ChooseCuda.cmake")
yasps_list_nvcc("$work/cuda")
yasps_choose_cuda(\${compilers})
if(cuda_compiler)
  set(YASPS_WITH_CUDA ON CACHE INTERNAL "")
  file(WRITE "$work/choice" "\${cuda_compiler} [\${cuda_architectures}] \${cuda_notes}")
else()
  set(YASPS_WITH_CUDA OFF CACHE INTERNAL "")
  file(WRITE "$work/choice" "CPU: \${cuda_notes}")
endif()
END

script() {
  mkdir -p "$(dirname "$1")"
  printf '#!/bin/sh\n%s\n' "$2" >"$1"
  chmod +x "$1"
}
cards() { script bin/nvidia-smi "printf '%s\n' $*"; }
# toolkit FOLDER VERSION [WHAT-A-COMPILATION-DOES]
toolkit() {
  local -A known=([11.5]="35 50 61 70 75 80 86" [12.4]="50 61 70 75 80 86 89 90" [13.0]="75 80 86 89 90 100 110 103 120")
  script "$1/bin/nvcc" "case \$1 in
    --version) echo 'Cuda compilation tools, release $2, V$2.1' ;;
    --list-gpu-arch) printf 'compute_%s\n' ${known[$2]} ;;
    *) ${3:-true} ;;
  esac"
}
check() {
  grep -qF -- "$2" "$1" && return
  echo "line ${BASH_LINENO[-2]}: expected '$2' in:" && cat "$1"
  exit 1
}
expect() {
  tools/build >log 2>&1 || { cat log && exit 1; }
  for part; do check choice "$part"; done
}

toolkit . 13.0
script bin/nvidia-smi "echo 'NVIDIA-SMI has failed'; exit 9"
expect "[75-real;80-real;90-real;100-real;120]"
cards 8.9 7.5 8.9
expect "[75;89]"

# A V100, until a Toolkit that knows it is installed beside the other.
cards 7.0
expect "CPU: CUDA 13.0 cannot compile for the card of compute capability 7.0"
toolkit cuda-12.4 12.4
expect "cuda-12.4/bin/nvcc [70]"
rm -r cuda-12.4

# A GTX 1080, alone and beside a newer card.
toolkit . 12.4
cards 6.1
expect "CPU: the card of compute capability 6.1 is too old"
cards 6.1 8.6
expect "[86] the card of compute capability 6.1 is too old"

# An RTX 5090 before CUDA 12.8. A login node then leaves the build as it is.
cards 12.0
expect "[90]" "will finish PTX for compute_90"
script bin/nvidia-smi "exit 9"
expect "[90]"

# Ubuntu 22.04's own Toolkit, alone and in front of NVIDIA's.
toolkit . 11.5
cards 8.6
expect "CPU: $work/bin/nvcc is CUDA 11.5, and the kernels need 12.0"
toolkit cuda 12.4 "echo '#error -- unsupported GNU version' >&2; exit 1"
expect "CPU: " "unsupported GNU version" CUDAHOSTCXX
toolkit cuda 12.4
expect "$work/cuda/bin/nvcc [86]"

# A wrong architecture is refused, and forgotten.
if YASPS_CMAKE_FLAGS=-DCMAKE_CUDA_ARCHITECTURES=120 tools/build >log 2>&1; then exit 1; fi
check log "architecture 120"
expect "[86]"
if grep ^CMAKE_CUDA_ARCHITECTURES build/CMakeCache.txt; then exit 1; fi
YASPS_CMAKE_FLAGS=-DCMAKE_CUDA_ARCHITECTURES=80-real expect "[80-real]"
