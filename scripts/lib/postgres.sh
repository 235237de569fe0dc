# shellcheck shell=bash
# Makes private PostgreSQL installations with idgen in them, so that the system's is never written to.

# take_pg_option ARGUMENT...: sets `version` to the value of --pg, or to nothing, and `arguments` to the rest.
# shellcheck disable=SC2034
take_pg_option() {
    version='' arguments=()
    while [ $# -gt 0 ] && [ "$1" != -- ]; do
        if [ "$1" = --pg ]; then
            version=${2:?--pg needs a version}
            shift
        else
            arguments+=("$1")
        fi
        shift
    done
    arguments+=("$@")
}

# The major version that this system has installed, or else the one that it offers.
system_postgres_version() {
    local version
    version=$(find /usr/lib/postgresql/1[4-9]/bin/postgres 2>/dev/null | cut -d/ -f5 | sort -n | tail -1) || true
    if [ -z "$version" ]; then
        refresh_package_lists
        version=$(apt-cache depends postgresql | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p')
    fi
    [ -n "$version" ] || die "this system offers no PostgreSQL package"
    echo "$version"
}

system_offers_postgres() {
    [ "$1" = "$(system_postgres_version)" ] ||
        apt-cache show "postgresql-server-dev-$1" 2>/dev/null | grep '^Filename' >/dev/null
}

can_fetch_postgres() { system_offers_postgres "$1" || find_conda >/dev/null; }

# Debian's build finds its files relative to its programs, so a copy is an installation of its own.
copy_debian_postgres() {
    local version=$1 prefix=$2 original=/usr/lib/postgresql/$1/bin/postgres
    need_packages "postgresql-$version" "postgresql-server-dev-$version"
    if ! cmp -s "$original" "$prefix$original"; then
        rm -rf "$prefix"
        mkdir -p "$prefix/usr/include"
        (cd / && cp -RL --parents "usr/share/postgresql/$version" "usr/lib/postgresql/$version" "$prefix")
        ln -s /usr/include/postgresql "$prefix/usr/include/postgresql"
        find "$prefix" -name 'idgen*' -prune -exec rm -r {} +
    fi
    PG_BIN=$prefix/usr/lib/postgresql/$version/bin
    PG_MAKE_FLAGS=()
}

# conda-forge's build names compilers that it does not ship, and flags that older ones reject.
fetch_conda_postgres() {
    local version=$1 prefix=$2 flags='-O2 -g -fPIC -fno-strict-aliasing -fwrapv'
    if [ ! -e "$prefix/include/xlocale.h" ]; then
        conda_install "$prefix" "postgresql=$version"
        echo '#include <locale.h>' >"$prefix/include/xlocale.h" # Its headers include this without shipping it.
    fi
    PG_BIN=$prefix/bin
    PG_MAKE_FLAGS=(CC=gcc CXX=g++ "CFLAGS=$flags" "CXXFLAGS=$flags")
}

# place_postgres VERSION DIRECTORY: a copy of conda-forge's build would still use the original's files.
place_postgres() {
    if system_offers_postgres "$1"; then copy_debian_postgres "$@"; else fetch_conda_postgres "$@"; fi
}

MAKE_UNOPTIMISED='--eval=%.o: override CPPFLAGS += -O0 -g0 -U_FORTIFY_SOURCE'

# Runs the extension's Makefile outside the checkout, for the server that use_postgres chose. Only sources are
# looked up in the checkout: with VPATH, objects that were built there for another server would be used too.
# IDGEN_UNOPTIMISED lists the major versions for which a quick build matters more than quick code.
make_extension() {
    local directory=$WORK/build/pg$PG_VERSION
    if [[ " ${IDGEN_UNOPTIMISED:-} " == *" $PG_VERSION "* ]]; then
        directory+=-unoptimised
        set -- "$MAKE_UNOPTIMISED" "$@"
    fi
    mkdir -p "$directory"
    make -s -C "$directory" -f "$ROOT/Makefile" -j "$JOBS" \
        VPATH= srcdir="$ROOT" --eval="vpath %.control $ROOT" --eval="vpath sql/%.sql $ROOT" \
        PG_CONFIG="$PG_BIN/pg_config" WERROR=1 "${PG_MAKE_FLAGS[@]}" "$@"
}

# use_postgres [VERSION]: fetches that server, builds idgen into it, and exports PG_VERSION and PG_BIN.
use_postgres() {
    need_packages g++ make libpq-dev python3 python3-psycopg
    PG_VERSION=${1:-$(system_postgres_version)}
    case $PG_VERSION in
    1[4-9]) ;;
    *) die "idgen supports PostgreSQL 14 to 19, not \"$PG_VERSION\"" ;;
    esac
    place_postgres "$PG_VERSION" "$WORK/pg$PG_VERSION"
    export PG_VERSION PG_BIN
    say "Building idgen for PostgreSQL $PG_VERSION"
    make_extension install >&2
}
