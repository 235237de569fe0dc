# shellcheck shell=bash
# shellcheck source=scripts/lib/gateway.sh
source "$ROOT/scripts/lib/gateway.sh"

need_packages wrk nghttp2-client libbenchmark-dev uuid-dev
build_gateway release
build_cmake release gateway_empty -DIDGEN_BUILD_BENCHMARKS=ON -DCMAKE_BUILD_TYPE=Release
export IDGEN_GATEWAY_EMPTY=$WORK/build/release/bench/gateway_empty
build_gateway_python_stubs
