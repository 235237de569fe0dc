# shellcheck shell=bash
# A Node.js that is already there is used, since Debian's can conflict with it.

need_packages libfaketime pgbouncer
command -v node >/dev/null || need_packages nodejs
command -v npm >/dev/null || need_packages npm

pglite_version=0.6.4
export PGLITE_MODULES=$WORK/pglite-$pglite_version/node_modules
if [ ! -e "$PGLITE_MODULES/.package-lock.json" ]; then
    say "Installing PGlite $pglite_version from npm"
    npm install --prefix "${PGLITE_MODULES%/*}" --silent --no-audit --no-fund --ignore-scripts "@electric-sql/pglite@$pglite_version"
fi
