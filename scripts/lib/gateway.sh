# shellcheck shell=bash
# Builds idgen-gateway, and installs what that needs.

# build_gateway [release]: exports IDGEN_GATEWAY, the program's path. Without "release" the program is not
# optimised, and shares its build of the library with the command line.
# shellcheck disable=SC2120
build_gateway() {
    local name=cli options=()
    if [ "${1:-}" = release ]; then
        name=release options=(-DCMAKE_BUILD_TYPE=Release)
    fi
    need_packages pkg-config libpq-dev libssl-dev libgrpc++-dev libprotobuf-dev protobuf-compiler \
        protobuf-compiler-grpc libboost-dev prometheus-cpp-dev nlohmann-json3-dev libcli11-dev curl
    say "Building idgen-gateway"
    build_cmake "$name" idgen-gateway -DIDGEN_BUILD_GATEWAY=ON "${options[@]}"
    export IDGEN_GATEWAY=$WORK/build/$name/idgen-gateway
}

# Puts Python modules for the gateway's service, gRPC's health checks and its reflection on PYTHONPATH.
build_gateway_python_stubs() {
    local directory=$WORK/build/gateway-python
    need_packages protobuf-compiler protobuf-compiler-grpc python3-grpcio python3-protobuf
    mkdir -p "$directory"
    protoc -I "$ROOT/src/gateway" -I "$ROOT/test/gateway" \
        --plugin="protoc-gen-grpc=$(command -v grpc_python_plugin)" \
        --python_out="$directory" --grpc_out="$directory" idgen.proto health.proto reflection.proto
    PYTHONPATH+=:$directory
}
