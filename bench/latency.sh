# shellcheck shell=bash
g++ -std=c++20 -shared -fPIC -o "$WORK/slow_flush.so" "$ROOT/test/faults/slow_flush.cpp"
