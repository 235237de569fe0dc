# shellcheck shell=bash
# A Node.js that is already there is used, since Debian's can conflict with it.

command -v node >/dev/null || need_packages nodejs
