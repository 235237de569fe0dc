# shellcheck shell=bash
# Builds the real releases from the history, for the same server, and without optimisation.

need_packages git libfarmhash-dev

# build_release VERSION COMMIT HEADERS: the headers are those to precompile.
build_release() {
    local directory=$WORK/build/release-$1-pg$PG_VERSION
    if [ ! -e "$directory/Makefile" ]; then
        git -C "$ROOT" cat-file -e "$2" || die "these tests need a clone with the whole history"
        mkdir -p "$directory"
        git -C "$ROOT" archive "$2" | tar -x -C "$directory"
    fi
    make -s -C "$directory" -f Makefile -f "$ROOT/test/update/precompiled.mk" -j "$JOBS" precompiled_headers="$3" \
        PG_CONFIG="$PG_BIN/pg_config" "${PG_MAKE_FLAGS[@]}" "$MAKE_UNOPTIMISED"
}
build_release 1.0 "$RELEASE_1_0" "core/formats.hpp pg/datum.hpp pg/errors.hpp"
build_release 1.1 "$RELEASE_1_1" "core/formats/formats.hpp pg/boundary/datum.hpp pg/boundary/errors.hpp"
PYTHONPATH+=:$ROOT/test/upgrade
