# shellcheck shell=bash
# These tests use PostgreSQL 15 and 18, whatever --pg says.

programs_of() {
    set -e # A command substitution does not inherit it.
    [ "$1" = "$PG_VERSION" ] || export IDGEN_UNOPTIMISED=$1
    use_postgres "$1" >&2
    echo "$PG_BIN"
}

if can_fetch_postgres 15 && can_fetch_postgres 18; then
    IDGEN_OLD_BIN=$(programs_of 15)
    IDGEN_NEW_BIN=$(programs_of 18)
    export IDGEN_OLD_BIN IDGEN_NEW_BIN
fi
