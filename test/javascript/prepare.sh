# shellcheck shell=bash
# shellcheck source=scripts/lib/node.sh
source "$ROOT/scripts/lib/node.sh"

pack_npm_package
