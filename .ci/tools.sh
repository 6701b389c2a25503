# shellcheck shell=bash
# Tools that only CI needs.

# shellcheck source=.ci/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

# Puts PROGRAM on the PATH, from the conda-forge packages named after it, if it is not there yet.
need_from_conda() {
  local program=$1 prefix=$root/.cache/conda/$1
  shift
  PATH=$PATH:$prefix/bin
  command -v "$program" >/dev/null && return
  if ! command -v micromamba >/dev/null; then
    echo "error: install $program, or micromamba so that this script can" >&2
    return 1
  fi
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" </dev/null >&2
}

# clang_tool NAME VERSION prints the name of that version wherever apt has it, else that of apt's own.
clang_tool() {
  command -v "$1-$2" >/dev/null || install_packages "$1-$2" || install_packages "$1"
  command -v "$1-$2" || command -v "$1"
}

# Sets clang_format and clang_tidy, and puts the other linters in reach.
# shellcheck disable=SC2034
install_linters() {
  install_packages git mypy python3-numpy shellcheck
  need_from_conda ruff ruff=0.16
  clang_format=$(clang_tool clang-format 16)
  clang_tidy=$(clang_tool clang-tidy 22) # It passes over system headers, so it takes a third of the time of 16.
}
