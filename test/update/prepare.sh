# shellcheck shell=bash
# Builds the real release 1.0 from the history, for the same server.

need_packages git libfarmhash-dev
export IDGEN_RELEASE_1_0=$WORK/build/release-1.0-pg$PG_VERSION
if [ ! -e "$IDGEN_RELEASE_1_0/Makefile" ]; then
    git -C "$ROOT" cat-file -e "$RELEASE_1_0" || die "these tests need a clone with the whole history"
    mkdir -p "$IDGEN_RELEASE_1_0"
    git -C "$ROOT" archive "$RELEASE_1_0" | tar -x -C "$IDGEN_RELEASE_1_0"
fi
make -s -C "$IDGEN_RELEASE_1_0" -j "$JOBS" PG_CONFIG="$PG_BIN/pg_config" "${PG_MAKE_FLAGS[@]}" PROFILE=-g0
PYTHONPATH+=:$ROOT/test/upgrade
