# shellcheck shell=bash
# The drivers. A Java that is already there is used, since Debian's can conflict with it.
# shellcheck source=scripts/lib/node.sh
source "$ROOT/scripts/lib/node.sh"

need_packages libpostgresql-jdbc-java
command -v javac >/dev/null || need_packages default-jdk-headless
need_node_modules
export NODE_PATH=$ROOT/clients/js/node_modules
