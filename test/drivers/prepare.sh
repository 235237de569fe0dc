# shellcheck shell=bash
# The drivers. A Java or a Node.js that is already there is used, since Debian's can conflict with it.

need_packages libpostgresql-jdbc-java
command -v javac >/dev/null || need_packages default-jdk-headless
command -v node >/dev/null || need_packages nodejs
command -v npm >/dev/null || need_packages npm

node_pg_version=8.16.3
export NODE_PATH=$WORK/node-pg-$node_pg_version/node_modules
if [ ! -e "$NODE_PATH/.package-lock.json" ]; then
    say "Installing pg $node_pg_version from npm"
    npm install --prefix "${NODE_PATH%/*}" --silent --no-audit --no-fund --ignore-scripts "pg@$node_pg_version"
fi
