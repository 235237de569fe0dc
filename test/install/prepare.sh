# shellcheck shell=bash
# These tests build for the system's PostgreSQL, whatever --pg says, and install into copies of it.

need_packages git ccache cmake ninja-build build-essential debhelper lintian postgresql-server-dev-all pgxnclient \
    libfaketime libssl-dev libcsv-dev nlohmann-json3-dev pkgconf
if [ ! -x "$WORK/actionlint/bin/actionlint" ] && find_conda >/dev/null; then
    conda_install "$WORK/actionlint" actionlint
fi

build_cmake cli idgen-cli

IDGEN_SYSTEM_PG=$(system_postgres_version)
export IDGEN_SYSTEM_PG
(copy_debian_postgres "$IDGEN_SYSTEM_PG" "$WORK/pg-without-idgen")
