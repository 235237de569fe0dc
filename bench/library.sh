# shellcheck shell=bash
need_packages libbenchmark-dev uuid-dev
build_cmake release library_bench -DIDGEN_BUILD_BENCHMARKS=ON -DCMAKE_BUILD_TYPE=Release
