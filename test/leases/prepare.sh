# shellcheck shell=bash
need_packages libfaketime libnss-wrapper
g++ -shared -fPIC -o "$WORK/build/real_select.so" "$ROOT/test/leases/real_select.cpp" -ldl
build_cmake cli idgen-cli
if [ "$WORK/build/lessee" -ot "$WORK/build/cli/src/library/libidgen_core.a" ] ||
    [ "$WORK/build/lessee" -ot "$ROOT/test/leases/lessee.cpp" ]; then
    g++ -std=c++20 -I"$ROOT/src" -o "$WORK/build/lessee" "$ROOT/test/leases/lessee.cpp" \
        "$WORK/build/cli/src/library/libidgen_core.a" -lcrypto -ldl -pthread
fi
