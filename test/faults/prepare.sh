# shellcheck shell=bash
need_packages libfaketime pgbouncer
g++ -std=c++20 -shared -fPIC -o "$WORK/slow_flush.so" "$ROOT/test/faults/slow_flush.cpp"
