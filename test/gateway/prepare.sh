# shellcheck shell=bash
# shellcheck source=scripts/lib/gateway.sh
source "$ROOT/scripts/lib/gateway.sh"

build_gateway
build_gateway_python_stubs
need_packages libfaketime openssl python3-jsonschema python3-prometheus-client python3-yaml

export IDGEN_GRPCURL=$WORK/grpcurl/bin/grpcurl
if [ ! -x "$IDGEN_GRPCURL" ] && find_conda >/dev/null; then
    conda_install "$WORK/grpcurl" grpcurl
fi
