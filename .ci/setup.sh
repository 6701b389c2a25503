# shellcheck shell=bash
# The set-up that ./run, ./check and .ci/run share. It prints to standard error only, and nothing at all when
# there is nothing to do.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
build=${SIG_BUILD:-$root/build}
PATH=$PATH:/usr/local/cuda/bin

build_packages=(
  g++ meson ninja-build pkgconf libgstreamer1.0-dev gstreamer1.0-tools libcli11-dev fonts-dejavu-core libcairo2-dev
  libdlpack-dev libfast-float-dev libflac-dev libfmt-dev libhdf5-dev libhwy-dev libsndfile1-dev libspdlog-dev
  libtbb-dev libuchardet-dev nlohmann-json3-dev tzdata
  libbz2-dev libexpat1-dev liblz4-dev liblzma-dev libzstd-dev zlib1g-dev libgstreamer-plugins-base1.0-dev
)
test_packages=(
  libgmock-dev libgtest-dev gir1.2-gstreamer-1.0 gstreamer1.0-plugins-base gstreamer1.0-plugins-good python3-gi
  python3-dev python3-distributed python3-h5py python3-netcdf4 python3-openpyxl python3-pandas python3-xlsxwriter
  python3-gst-1.0 python3-numpy python3-pil python3-pytest python3-scipy flac lz4 man-db parallel rsync sox strace time zstd
  gstreamer1.0-plugins-bad # For gdppay.
  libflann-dev libgsl-dev libnanoflann-dev libsoxr-dev # The benchmark's peers.
)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_get() {
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" </dev/null >&2
}

# Installs those of the named packages that are missing. Without apt, meson will say what it cannot find.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local installed package missing=()
  installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    [[ $'\n'$installed$'\n' == *$'\n'"installed $package"$'\n'* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  # One stale source in the machine's list must not stop the rest.
  apt_get update || true
  apt_get install --yes --no-install-recommends "${missing[@]}"
}

# Installs what the product needs, and any further packages named.
install_build_packages() {
  install_packages "${build_packages[@]}" "$@"
  # Debian 13 keeps zones such as CET and US/Eastern apart.
  [[ -e /usr/share/zoneinfo/CET ]] || install_packages tzdata-legacy
}

# The same, with what the tests need.
install_test_packages() {
  install_build_packages "${test_packages[@]}" "$@"
  install_arrow
}

# Parquet and Arrow files need Apache Arrow, which Debian lacks. Without micromamba, the build goes on without it.
install_arrow() {
  local prefix=$root/.cache/conda/arrow
  [[ ! -e $prefix/lib/libparquet.so && ! -e $prefix.failed ]] && command -v micromamba >/dev/null || return 0
  echo "Installing Apache Arrow" >&2
  mkdir -p "$root/.cache/conda"
  if micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge 'libparquet=25=*cpu' </dev/null >&2; then
    touch "$root/formats/parquet/program/meson.build" # Meson then looks for it again.
  else
    rm -rf "$prefix"
    touch "$prefix.failed"
    echo "warning: Parquet and Arrow files are left out; delete $prefix.failed to try again" >&2
  fi
}

is_configured() {
  [[ -f $build/build.ninja ]]
}

# Sets meson options in build/, and makes it if need be.
configure() {
  if is_configured; then meson configure "$build" "$@"; else meson setup "$build" "$root" "$@"; fi </dev/null >&2
}

# Builds the named targets, or all.
compile() {
  [[ $(ninja -C "$build" -n "$@" 2>&1) == *"no work to do"* ]] || ninja -C "$build" "$@" </dev/null >&2
}
