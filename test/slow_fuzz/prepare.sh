# shellcheck shell=bash
need_packages clang libclang-rt-dev make libcsv-dev nlohmann-json3-dev
mkdir -p "$WORK/build/fuzz"
make -s -C "$WORK/build/fuzz" -f "$ROOT/test/slow_fuzz/Makefile" -j "$JOBS"
