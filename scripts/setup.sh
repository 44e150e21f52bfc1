# shellcheck shell=bash
# What ./dev and the scripts beside this one share: getting tools, and running CMake.
# All that these print goes to standard error, so that `./dev run` has only the program's output.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export OLDFLAME_DEV_CACHE=${OLDFLAME_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/oldflame-dev}
tools=$OLDFLAME_DEV_CACHE/python-tools
materials=$OLDFLAME_DEV_CACHE/materials
declare -A current_lists=()

say() { echo "dev: $*" >&2; }

# in_turn FOLDER COMMAND... waits until no other command of ./dev works on that folder.
in_turn() {
  mkdir -p "$1"
  (
    flock 9
    "${@:2}" 9<&- # or a daemon that a package starts would keep the lock
  ) 9<"$1"
}

# Installs those of the Debian packages that are missing.
need_packages() { in_turn "$OLDFLAME_DEV_CACHE" install_packages "$@"; }

install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "this system has no apt; going on as if it had its own versions of: $*"
    return
  fi
  local installed missing=() package as_root=()
  installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  say "installing ${missing[*]}"
  [[ $EUID -eq 0 ]] || as_root=(sudo)
  # One unreachable source of the user's own must not stop the others from being used.
  "${as_root[@]}" apt-get -qq update </dev/null >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${missing[@]}" </dev/null >&2
}

need_native_toolchain() {
  need_packages g++ cmake ninja-build python3 python3-venv libarchive-dev libcli11-dev \
    libcurl4-openssl-dev libexpected-dev libfmt-dev libisal-dev liblz4-dev libre2-dev libssl-dev \
    libtomlplusplus-dev liburiparser-dev libutfcpp-dev libzstd-dev nlohmann-json3-dev
}

need_python_tools() {
  cmp -s "$root/requirements-dev.txt" "$tools/requirements.txt" && return
  need_packages python3 python3-venv
  say "installing the Python tools into $tools"
  python3 -m venv --clear "$tools"
  "$tools/bin/python" -m pip install --quiet --requirement "$root/requirements-dev.txt" >&2
  cp "$root/requirements-dev.txt" "$tools/requirements.txt"
}

# debian RELEASE APT_ARGUMENT... runs apt-get in the current folder with that release of Debian in
# view, non-free packages included. It uses the system's mirror, needs no rights, and changes none
# of the system's lists.
debian() {
  local release=$1 kind=deb mirror
  [[ $2 != source ]] || kind=deb-src
  local state=$OLDFLAME_DEV_CACHE/apt/$release-$kind
  local options=(-qq -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache"
    -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/none"
    -o Dir::State::status=/dev/null -o "APT::Sandbox::User=$(id -un)")
  if [[ -z ${current_lists[$state]:-} ]]; then
    mirror=${OLDFLAME_DEBIAN_MIRROR:-$(apt-get update --print-uris 2>/dev/null |
      awk -F"'|/dists/" '$2 ~ /\/debian$/ && !seen++ { print $2 }')}
    if [[ -z $mirror ]]; then
      say "this system has no Debian mirror set up; name one in OLDFLAME_DEBIAN_MIRROR"
      return 1
    fi
    need_packages debian-archive-keyring
    mkdir -p "$state"/{lists/partial,cache,none}
    echo "$kind [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main non-free" \
      >"$state/sources.list"
    apt-get "${options[@]}" update >&2 || return
    current_lists[$state]=yes
  fi
  apt-get "${options[@]}" "${@:2}" >&2
}

# debian_root RELEASE FOLDER PACKAGE... unpacks the packages, and all that they need, as a root.
debian_root() {
  local archives folder package
  archives=$(realpath -m "$2.archives")
  mkdir -p "$archives/partial"
  debian "$1" install --yes --download-only --no-install-recommends -o "Dir::Cache::archives=$archives" "${@:3}"
  for folder in bin lib lib64 sbin; do
    mkdir -p "$2/usr/$folder"
    ln -sfn "usr/$folder" "$2/$folder"
  done
  for package in "$archives"/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -C "$2" --keep-directory-symlink -xf -
  done
  rm -r "$archives"
}

# Unpacks, and does not install, NVIDIA's CUDA 11.8 tools and headers. The headers are from NVIDIA's
# wheels, which are a fiftieth of the size of Debian's package.
need_test_materials() {
  [[ -d $materials/nvidia ]] && return
  say "unpacking NVIDIA's tools into $materials"
  rm -rf "$materials" "$materials.part"
  mkdir -p "$materials.part"
  if (
    cd "$materials.part"
    debian bookworm download nvidia-cuda-toolkit || exit
    for package in ./*.deb; do
      dpkg-deb --extract "$package" . && rm "$package" || exit
    done
    "$tools/bin/python" -m pip install --quiet --no-deps --target . \
      nvidia-cuda-nvcc-cu11==11.8.89 nvidia-cuda-runtime-cu11==11.8.89 >&2
  ); then
    mv "$materials.part" "$materials"
  else
    say "they are out of reach, so the tests that need them will be skipped"
  fi
}

# configure_and_build FOLDER TARGET [CMAKE_OPTION]...
configure_and_build() { in_turn "$1" run_cmake "$@"; }

run_cmake() {
  local folder=$1 target=$2 errors=OFF static=OFF
  shift 2
  [[ -z ${CI:-} ]] || errors=ON
  [[ $folder != "$root/build" || ! -f /etc/debian_version ]] || static=ON
  if [[ $# -gt 0 || ! -f $folder/build.ninja ]]; then
    cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING \
      "-DOLDFLAME_WARNINGS_AS_ERRORS=$errors" "-DOLDFLAME_PREFER_STATIC=$static" "$@" >/dev/null
  fi
  # Say nothing when there is nothing to do.
  cmake --build "$folder" --target "$target" --parallel "$(nproc)" |
    { grep --line-buffered -vE 'no work to do|Re-checking globbed' || true; } >&2
}
