# shellcheck shell=bash

# shellcheck source=test/orms/prepare.sh
source "$ROOT/test/orms/prepare.sh"
need_packages debootstrap chromium
