# shellcheck shell=bash
# shellcheck source=scripts/lib/node.sh
source "$ROOT/scripts/lib/node.sh"

need_packages libfaketime pgbouncer
need_node_modules # PGlite is among them.
export NODE_PATH=$ROOT/clients/js/node_modules
