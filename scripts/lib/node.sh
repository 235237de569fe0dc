# shellcheck shell=bash
# Node.js, and the npm package of clients/js.

# A Node.js that is already there is used, since Debian's can conflict with it.
need_node() {
    command -v node >/dev/null || need_packages nodejs
    command -v npm >/dev/null || need_packages npm
}

# Installs the tools and drivers of clients/js/package-lock.json.
need_node_modules() {
    need_node
    (
        flock 9 # The linters and the tests can want them at the same time.
        cd "$ROOT/clients/js" || exit
        [ ! node_modules/.package-lock.json -nt package-lock.json ] || exit 0
        say "Installing the packages of clients/js from npm"
        npm ci --loglevel=error --no-audit --no-fund --ignore-scripts >/dev/null
    ) 9>"$WORK/npm.lock"
}

# Builds the package, once for all suites, and names its archive in NPM_ARCHIVE.
pack_npm_package() {
    [ -z "${NPM_ARCHIVE:-}" ] || return 0
    need_node_modules
    NPM_ARCHIVE=$WORK/$(cd "$ROOT/clients/js" && npm pack --loglevel=error --pack-destination "$WORK" | tail -n 1)
    export NPM_ARCHIVE
}
