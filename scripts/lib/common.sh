# shellcheck shell=bash
# Sourced by every script: where things are, and how to get missing packages.

set -euo pipefail
umask 022

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Builds and private PostgreSQL installations live outside the checkout, because a server does not run as
# root and may be unable to read it.
WORK=${IDGEN_WORK:-/var/tmp/idgen-$(id -u)-$(printf %s "$ROOT" | cksum | cut -d' ' -f1)}
JOBS=${JOBS:-$(nproc)}

# The system's interpreter is the one that sees the system's python3-* packages.
PYTHON=/usr/bin/python3
PYTHONPATH=$ROOT/scripts/lib
export ROOT WORK JOBS PYTHON PYTHONPATH PYTHONDONTWRITEBYTECODE=1

# The commits of the releases, which the tests of updates build.
export RELEASE_1_0=a67c3e1c3a29d66eb430d06f64fe1383ce919fe5
export RELEASE_1_1=8189174eca097cc6a777888e2e5b90f3a99bbd62

say() { printf '\n== %s\n' "$*" >&2; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Waits while another program installs packages. apt's own wait does not cover the lock on its lists and downloads.
apt_get() {
    local errors
    for _ in {1..200}; do
        errors=$(as_root env LC_ALL=C DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" 2>&1 >/dev/null) && return
        [[ $errors == *"Could not get lock"* ]] || break
        sleep 3
    done
    die "$errors"
}

refresh_package_lists() {
    command -v apt-get >/dev/null || die "this script needs Debian or Ubuntu; see docs/install.md"
    [ -n "${IDGEN_LISTS_FRESH:-}" ] || apt_get update
    export IDGEN_LISTS_FRESH=1
}

# Installs those of the named Debian packages that are missing.
need_packages() {
    local package missing=()
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "Installing ${missing[*]}"
    refresh_package_lists
    apt_get install -y --no-install-recommends --no-upgrade "${missing[@]}"
}

find_conda() { command -v micromamba || command -v mamba || command -v conda; }

# conda_install DIRECTORY PACKAGE...: makes an environment of conda-forge's packages.
conda_install() {
    local conda directory=$1
    shift
    conda=$(find_conda) || die "$* comes from conda-forge: install micromamba, mamba or conda first"
    say "Installing $* from conda-forge"
    rm -rf "$directory"
    "$conda" create -q -y -p "$directory" --override-channels -c conda-forge "$@" >/dev/null
}

# build_cmake NAME TARGET [OPTION...]: builds a CMake target in $WORK/build/NAME. Unless an option asks for the build
# type Release, it is not optimised, and each library's files are compiled as one, in a tenth of the time.
build_cmake() {
    local directory=$WORK/build/$1 target=$2
    shift 2
    [[ $* == *=Release* ]] || set -- -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 "$@"
    need_packages g++ cmake ninja-build libssl-dev libcsv-dev nlohmann-json3-dev
    mkdir -p "$directory"
    (
        flock 9 # The linters and the tests can want one build at the same time.
        cmake -S "$ROOT" -B "$directory" -G Ninja --log-level=WARNING -DIDGEN_WERROR=ON "$@" >/dev/null
        cmake --build "$directory" --target "$target" -j "$JOBS" >"$directory/build.log" 2>&1 || {
            cat "$directory/build.log" >&2
            exit 1
        }
    ) 9>"$directory/lock"
}

mkdir -p "$WORK"
[ -O "$WORK" ] || die "$WORK belongs to another user; set IDGEN_WORK to a directory of your own"
